// Vector arithmetic on floats. Halves are computed as f32 and rounded again. That gives the correctly rounded half for
// everything but a fused multiply-add, which has an operation of its own.
#include "vector.h"

// fused_half rounds the sum to an odd f32 if it is not exact, so that only the rounding to a half shows.
static f32 fused_half(f32 a, f32 b, f32 c) {
  f64 sum = (f64)a * b + c;
  f32 rounded = (f32)sum;
  if (rounded == sum || isnan(sum)) return rounded;
  return f32_of((bits_of_f32(rounded) - (fabsf(rounded) > fabs(sum))) | 1);
}

static inline f32 flushed(f32 value) { return fabsf(value) < 0x1p-126f ? copysignf(0, value) : value; }

// These are IEEE 754's minimum and maximum, which pass a NaN on.
static f64 minimum(f64 a, f64 b) { return isnan(a) || isnan(b) ? a + b : lesser(a, b); }
static f64 maximum(f64 a, f64 b) { return isnan(a) || isnan(b) ? a + b : greater(a, b); }

static f64 median(f64 a, f64 b, f64 c) {
  if (isnan(a) || isnan(b) || isnan(c)) return lesser(lesser(a, b), c);
  return greater(lesser(a, b), lesser(greater(a, b), c));
}

// fraction stays below 1, at most at the largest value that its type has there.
static f64 fraction(f64 value, f64 largest) {
  f64 result = value - floor(value);
  return result > largest ? largest : result;
}

static int exponent_of(f64 value) {
  int exponent = 0;
  if (isfinite(value)) frexp(value, &exponent);
  return exponent;
}

// Hardware measures angles in whole turns. Folding them into the first quarter makes the zeros exact.
static f64 sine_of_turns(f64 turns) {
  if (turns == 0) return turns;
  f64 rest = turns - rint(turns);
  if (fabs(rest) > 0.25) rest = copysign(0.5, rest) - rest;
  return sin(2 * M_PI * rest);
}

static f64 cosine_of_turns(f64 turns) { return sine_of_turns(0.25 - fabs(turns - rint(turns))); }

// part_of_two_over_pi gives 53 bits of 2/pi, scaled to suit an angle, for reducing angles that are very large.
static f64 part_of_two_over_pi(f64 angle, u32 part) {
  enum { KNOWN_BITS = 1201 };
  static const u64 digits[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
  };
  int exponent = bits_of_f64(angle) >> 52 & 0x7ff;
  int first = 53 * (part & 31) + (exponent > 1077 ? exponent - 1077 : 0);
  u64 bits = 0;
  for (int place = first; place < first + 53; place++) {
    bits = 2 * bits + (place < KNOWN_BITS && (digits[place / 64] >> (63 - place % 64) & 1));
  }
  return ldexp((f64)bits, (exponent >= 1968 ? 128 : 0) - 53 - first);
}

HOT OPERATION(add_32, f32, a + b)
OPERATION(add_64, f64, a + b)
OPERATION(subtract_32, f32, a - b)
OPERATION(subtract_from_32, f32, b - a)
HOT OPERATION(multiply_32, f32, (a * b))
OPERATION(multiply_64, f64, (a * b))
OPERATION(multiply_zero_wins, f32, a == 0 || b == 0 ? 0 : a * b)
OPERATION(fused_16, f32, fused_half(a, b, c))
HOT_WITH("fma") OPERATION(fused_32, f32, fmaf(a, b, c))
HOT_WITH("fma") OPERATION(fused_64, f64, fma(a, b, c))
OPERATION(unfused_32, f32, flushed(a * b) + c)

OPERATION(min_32, f32, lesser(a, b))
OPERATION(min_64, f64, lesser(a, b))
OPERATION(max_32, f32, greater(a, b))
OPERATION(max_64, f64, greater(a, b))
OPERATION(min_3, f32, lesser(lesser(a, b), c))
OPERATION(max_3, f32, greater(greater(a, b), c))
OPERATION(median_3, f32, median(a, b, c))
OPERATION(min_max, f32, greater(lesser(a, b), c))
OPERATION(max_min, f32, lesser(greater(a, b), c))
OPERATION(minimum_32, f32, minimum(a, b))
OPERATION(minimum_64, f64, minimum(a, b))
OPERATION(maximum_32, f32, maximum(a, b))
OPERATION(maximum_64, f64, maximum(a, b))

OPERATION(floor_32, f32, floorf(a))
OPERATION(floor_64, f64, floor(a))
OPERATION(ceiling_32, f32, ceilf(a))
OPERATION(ceiling_64, f64, ceil(a))
OPERATION(truncate_32, f32, truncf(a))
OPERATION(truncate_64, f64, trunc(a))
OPERATION(nearest_32, f32, rintf(a))
OPERATION(nearest_64, f64, rint(a))
OPERATION(fraction_16, f32, fraction(a, 1 - 0x1p-11))
OPERATION(fraction_32, f32, fraction(a, 1 - 0x1p-24))
OPERATION(fraction_64, f64, fraction(a, 1 - 0x1p-53))
MIXED(scale_32, f32, f32, i32, u32, ldexpf(a, b))
MIXED(scale_64, f64, f64, i32, u32, ldexp(a, b))
OPERATION(mantissa_32, f32, ldexp(a, -exponent_of(a)))
OPERATION(mantissa_64, f64, ldexp(a, -exponent_of(a)))
MIXED(exponent_32, i32, f32, u32, u32, exponent_of(a))
MIXED(exponent_64, i32, f64, u32, u32, exponent_of(a))

OPERATION(reciprocal_32, f32, 1 / a)
OPERATION(reciprocal_64, f64, 1 / a)
OPERATION(root_32, f32, sqrtf(a))
OPERATION(root_64, f64, sqrt(a))
OPERATION(reciprocal_root_32, f32, 1 / sqrt(a))
OPERATION(reciprocal_root_64, f64, 1 / sqrt(a))
OPERATION(power_of_two, f32, exp2(a))
OPERATION(logarithm, f32, log2(a))
OPERATION(sine, f32, sine_of_turns(a))
OPERATION(cosine, f32, cosine_of_turns(a))
MIXED(two_over_pi, f64, f64, u32, u32, part_of_two_over_pi(a, b))

// A division is a sequence: v_div_scale on each operand, v_rcp, some refining, v_div_fmas and v_div_fixup. On hardware
// the whole gives the correctly rounded quotient. Here the last step divides, and the first scales nothing.
OPERATION(unscaled_32, f32, a)
OPERATION(unscaled_64, f64, a)
TEST(never, u32, u32, u32, false)
OPERATION(quotient_32, f32, c / b)
OPERATION(quotient_64, f64, c / b)

static void run_division_start(struct wave *wave, struct instruction *instruction) {
  u8 index = instruction->vector.parts[0].to.index;
  wave->scaled[index / 64] |= (u64)1 << index % 64;
  wave->divides = true;
  isa_run_vector(wave, instruction);
}

// A reciprocal is inexact unless it is a step of a division.
static void run_reciprocal(struct wave *wave, struct instruction *instruction) {
  const struct operand *source = &instruction->vector.parts[0].from[0];
  u8 index = source->index;
  if (source->kind == VECTOR && wave->scaled[index / 64] >> index % 64 & 1) {
    isa_run_vector(wave, instruction);
  } else {
    isa_run_inexact(wave, instruction);
  }
}

static void run_division_end(struct wave *wave, struct instruction *instruction) {
  if (!wave->divides) isa_refuse(wave, instruction);
  memset(wave->scaled, 0, sizeof wave->scaled);
  isa_run_vector(wave, instruction);
}

const struct vector_row isa_float_rows[] = {
    {"v_add_f16", add_32, F16, .from = {F16, F16}},
    {"v_add_f32", add_32, F32, .from = {F32, F32}},
    {"v_add_f64", add_64, F64, .from = {F64, F64}},
    {"v_sub_f16", subtract_32, F16, .from = {F16, F16}},
    {"v_sub_f32", subtract_32, F32, .from = {F32, F32}},
    {"v_subrev_f16", subtract_from_32, F16, .from = {F16, F16}},
    {"v_subrev_f32", subtract_from_32, F32, .from = {F32, F32}},
    {"v_mul_f16", multiply_32, F16, .from = {F16, F16}},
    {"v_mul_f32", multiply_32, F32, .from = {F32, F32}},
    {"v_mul_f64", multiply_64, F64, .from = {F64, F64}},
    {"v_mul_legacy_f32 v_mul_dx9_zero_f32", multiply_zero_wins, F32, .from = {F32, F32}},

    {"v_fma_f16 v_fmaak_f16 v_fmamk_f16", fused_16, F16, {F16, F16, F16}, .flags = KEEPS_HALF},
    {"v_fma_legacy_f16", fused_16, F16, .from = {F16, F16, F16}},
    {"v_fma_f32 v_fmaak_f32 v_fmamk_f32", fused_32, F32, .from = {F32, F32, F32}},
    {"v_fma_f64", fused_64, F64, .from = {F64, F64, F64}},
    {"v_fmac_f16", fused_16, F16, {F16, F16, F16}, .flags = ACCUMULATES},
    {"v_fmac_f32", fused_32, F32, {F32, F32, F32}, .flags = ACCUMULATES},
    {"v_fmac_f64", fused_64, F64, {F64, F64, F64}, .flags = ACCUMULATES},
    {"v_fma_mix_f32", fused_32, F32, {F32, F32, F32}, .flags = MIXES},
    {"v_fma_mixlo_f16", fused_32, F16, {F32, F32, F32}, .flags = MIXES | KEEPS_HALF},
    {"v_fma_mixhi_f16", fused_32, F16, {F32, F32, F32}, .flags = MIXES | KEEPS_HALF | TO_UPPER},
    {"v_mad_f32 v_madak_f32 v_madmk_f32", unfused_32, F32, {F32, F32, F32}, .flags = FLUSHES},
    {"v_mac_f32", unfused_32, F32, {F32, F32, F32}, .flags = FLUSHES | ACCUMULATES},

    {"v_pk_add_f16", add_32, F16, {F16, F16}, .flags = PACKED},
    {"v_pk_add_f32", add_32, F32, {F32, F32}, .flags = PACKED},
    {"v_pk_mul_f16", multiply_32, F16, {F16, F16}, .flags = PACKED},
    {"v_pk_mul_f32", multiply_32, F32, {F32, F32}, .flags = PACKED},
    {"v_pk_fma_f16", fused_16, F16, {F16, F16, F16}, .flags = PACKED},
    {"v_pk_fma_f32", fused_32, F32, {F32, F32, F32}, .flags = PACKED},
    {"v_pk_fmac_f16", fused_16, F16, {F16, F16, F16}, .flags = PACKED | ACCUMULATES},
    {"v_pk_min_f16 v_pk_min_num_f16", min_32, F16, {F16, F16}, .flags = PACKED},
    {"v_pk_max_f16 v_pk_max_num_f16", max_32, F16, {F16, F16}, .flags = PACKED},

    {"v_min_f16 v_min_num_f16", min_32, F16, .from = {F16, F16}},
    {"v_min_f32 v_min_num_f32", min_32, F32, .from = {F32, F32}},
    {"v_min_f64 v_min_num_f64", min_64, F64, .from = {F64, F64}},
    {"v_max_f16 v_max_num_f16", max_32, F16, .from = {F16, F16}},
    {"v_max_f32 v_max_num_f32", max_32, F32, .from = {F32, F32}},
    {"v_max_f64 v_max_num_f64", max_64, F64, .from = {F64, F64}},
    {"v_min3_f16 v_min3_num_f16", min_3, F16, {F16, F16, F16}, .flags = KEEPS_HALF},
    {"v_min3_f32 v_min3_num_f32", min_3, F32, .from = {F32, F32, F32}},
    {"v_max3_f16 v_max3_num_f16", max_3, F16, {F16, F16, F16}, .flags = KEEPS_HALF},
    {"v_max3_f32 v_max3_num_f32", max_3, F32, .from = {F32, F32, F32}},
    {"v_med3_f16 v_med3_num_f16", median_3, F16, {F16, F16, F16}, .flags = KEEPS_HALF},
    {"v_med3_f32 v_med3_num_f32", median_3, F32, .from = {F32, F32, F32}},
    {"v_minmax_f16 v_minmax_num_f16", min_max, F16, .from = {F16, F16, F16}},
    {"v_minmax_f32 v_minmax_num_f32", min_max, F32, .from = {F32, F32, F32}},
    {"v_maxmin_f16 v_maxmin_num_f16", max_min, F16, .from = {F16, F16, F16}},
    {"v_maxmin_f32 v_maxmin_num_f32", max_min, F32, .from = {F32, F32, F32}},
    {"v_minimum_f16", minimum_32, F16, .from = {F16, F16}},
    {"v_minimum_f32", minimum_32, F32, .from = {F32, F32}},
    {"v_minimum_f64", minimum_64, F64, .from = {F64, F64}},
    {"v_maximum_f16", maximum_32, F16, .from = {F16, F16}},
    {"v_maximum_f32", maximum_32, F32, .from = {F32, F32}},
    {"v_maximum_f64", maximum_64, F64, .from = {F64, F64}},

    {"v_floor_f16", floor_32, F16, .from = {F16}},
    {"v_floor_f32", floor_32, F32, .from = {F32}},
    {"v_floor_f64", floor_64, F64, .from = {F64}},
    {"v_ceil_f16", ceiling_32, F16, .from = {F16}},
    {"v_ceil_f32", ceiling_32, F32, .from = {F32}},
    {"v_ceil_f64", ceiling_64, F64, .from = {F64}},
    {"v_trunc_f16", truncate_32, F16, .from = {F16}},
    {"v_trunc_f32", truncate_32, F32, .from = {F32}},
    {"v_trunc_f64", truncate_64, F64, .from = {F64}},
    {"v_rndne_f16", nearest_32, F16, .from = {F16}},
    {"v_rndne_f32", nearest_32, F32, .from = {F32}},
    {"v_rndne_f64", nearest_64, F64, .from = {F64}},
    {"v_fract_f16", fraction_16, F16, .from = {F16}},
    {"v_fract_f32", fraction_32, F32, .from = {F32}},
    {"v_fract_f64", fraction_64, F64, .from = {F64}},
    {"v_ldexp_f16", scale_32, F16, .from = {F16, I16}},
    {"v_ldexp_f32", scale_32, F32, .from = {F32, I32}},
    {"v_ldexp_f64", scale_64, F64, .from = {F64, I32}},
    {"v_frexp_mant_f16", mantissa_32, F16, .from = {F16}},
    {"v_frexp_mant_f32", mantissa_32, F32, .from = {F32}},
    {"v_frexp_mant_f64", mantissa_64, F64, .from = {F64}},
    {"v_frexp_exp_i16_f16", exponent_32, I16, .from = {F16}},
    {"v_frexp_exp_i32_f32", exponent_32, I32, .from = {F32}},
    {"v_frexp_exp_i32_f64", exponent_64, I32, .from = {F64}},
    {"v_trig_preop_f64", two_over_pi, F64, .from = {F64, U32}},

    // Compilers use v_rcp_iflag_f32 only to divide integers, and correct its error.
    {"v_rcp_iflag_f32", reciprocal_32, F32, .from = {F32}},
    {"v_rcp_f16", reciprocal_32, F16, {F16}, .flags = INEXACT},
    {"v_rcp_f32", reciprocal_32, F32, {F32}, FLUSHES, .run = run_reciprocal},
    {"v_rcp_f64", reciprocal_64, F64, {F64}, .run = run_reciprocal},
    {"v_sqrt_f16", root_32, F16, {F16}, .flags = INEXACT},
    {"v_sqrt_f32", root_32, F32, {F32}, .flags = INEXACT | FLUSHES},
    {"v_sqrt_f64", root_64, F64, {F64}, .flags = INEXACT},
    {"v_rsq_f16", reciprocal_root_32, F16, {F16}, .flags = INEXACT},
    {"v_rsq_f32", reciprocal_root_32, F32, {F32}, .flags = INEXACT | FLUSHES},
    {"v_rsq_f64", reciprocal_root_64, F64, {F64}, .flags = INEXACT},
    {"v_exp_f16", power_of_two, F16, {F16}, .flags = INEXACT},
    {"v_exp_f32", power_of_two, F32, {F32}, .flags = INEXACT | FLUSHES},
    {"v_log_f16", logarithm, F16, {F16}, .flags = INEXACT},
    {"v_log_f32", logarithm, F32, {F32}, .flags = INEXACT | FLUSHES},
    {"v_sin_f16", sine, F16, {F16}, .flags = INEXACT},
    {"v_sin_f32", sine, F32, {F32}, .flags = INEXACT},
    {"v_cos_f16", cosine, F16, {F16}, .flags = INEXACT},
    {"v_cos_f32", cosine, F32, {F32}, .flags = INEXACT},

    {"v_div_scale_f32", unscaled_32, F32, {F32, F32, F32}, .carry = never, .run = run_division_start},
    {"v_div_scale_f64", unscaled_64, F64, {F64, F64, F64}, .carry = never, .run = run_division_start},
    {"v_div_fmas_f32", fused_32, F32, .from = {F32, F32, F32}},
    {"v_div_fmas_f64", fused_64, F64, .from = {F64, F64, F64}},
    {"v_div_fixup_f16", quotient_32, F16, {F16, F16, F16}, .flags = KEEPS_HALF},
    {"v_div_fixup_legacy_f16", quotient_32, F16, .from = {F16, F16, F16}},
    {"v_div_fixup_f32", quotient_32, F32, {F32, F32, F32}, .run = run_division_end},
    {"v_div_fixup_f64", quotient_64, F64, {F64, F64, F64}, .run = run_division_end},

    {"s_add_f16", add_32, F16, {F16, F16}, .flags = TO_SCALAR},
    {"s_add_f32", add_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_sub_f16", subtract_32, F16, {F16, F16}, .flags = TO_SCALAR},
    {"s_sub_f32", subtract_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_mul_f16", multiply_32, F16, {F16, F16}, .flags = TO_SCALAR},
    {"s_mul_f32", multiply_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_fmaak_f32 s_fmamk_f32", fused_32, F32, {F32, F32, F32}, .flags = TO_SCALAR},
    {"s_fmac_f16", fused_16, F16, {F16, F16, F16}, .flags = TO_SCALAR | ACCUMULATES},
    {"s_fmac_f32", fused_32, F32, {F32, F32, F32}, .flags = TO_SCALAR | ACCUMULATES},
    {"s_min_f16 s_min_num_f16", min_32, F16, {F16, F16}, .flags = TO_SCALAR},
    {"s_min_f32 s_min_num_f32", min_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_max_f16 s_max_num_f16", max_32, F16, {F16, F16}, .flags = TO_SCALAR},
    {"s_max_f32 s_max_num_f32", max_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_minimum_f32", minimum_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_maximum_f32", maximum_32, F32, {F32, F32}, .flags = TO_SCALAR},
    {"s_floor_f16", floor_32, F16, {F16}, .flags = TO_SCALAR},
    {"s_floor_f32", floor_32, F32, {F32}, .flags = TO_SCALAR},
    {"s_ceil_f16", ceiling_32, F16, {F16}, .flags = TO_SCALAR},
    {"s_ceil_f32", ceiling_32, F32, {F32}, .flags = TO_SCALAR},
    {"s_trunc_f16", truncate_32, F16, {F16}, .flags = TO_SCALAR},
    {"s_trunc_f32", truncate_32, F32, {F32}, .flags = TO_SCALAR},
    {"s_rndne_f16", nearest_32, F16, {F16}, .flags = TO_SCALAR},
    {"s_rndne_f32", nearest_32, F32, {F32}, .flags = TO_SCALAR},
    {"v_s_rcp_f16", reciprocal_32, F16, {F16}, .flags = TO_SCALAR | INEXACT},
    {"v_s_rcp_f32", reciprocal_32, F32, {F32}, .flags = TO_SCALAR | INEXACT | FLUSHES},
    {"v_s_sqrt_f16", root_32, F16, {F16}, .flags = TO_SCALAR | INEXACT},
    {"v_s_sqrt_f32", root_32, F32, {F32}, .flags = TO_SCALAR | INEXACT | FLUSHES},
    {"v_s_rsq_f16", reciprocal_root_32, F16, {F16}, .flags = TO_SCALAR | INEXACT},
    {"v_s_rsq_f32", reciprocal_root_32, F32, {F32}, .flags = TO_SCALAR | INEXACT | FLUSHES},
    {"v_s_exp_f16", power_of_two, F16, {F16}, .flags = TO_SCALAR | INEXACT},
    {"v_s_exp_f32", power_of_two, F32, {F32}, .flags = TO_SCALAR | INEXACT | FLUSHES},
    {"v_s_log_f16", logarithm, F16, {F16}, .flags = TO_SCALAR | INEXACT},
    {"v_s_log_f32", logarithm, F32, {F32}, .flags = TO_SCALAR | INEXACT | FLUSHES},
    {0},
};
