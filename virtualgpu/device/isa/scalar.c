// Scalar arithmetic: the instructions that compute one value for a whole wave.
#include "syntax.h"

// Sources arrive widened to 64 bits, with their sign if their type has one. So a carry is bit 32 of the result.
#define OPERATION(name, result)                                                                                        \
  static u64 name(u64 a, u64 b, u64 scc) {                                                                             \
    (void)a, (void)b, (void)scc;                                                                                       \
    return (result);                                                                                                   \
  }

// A field's start is in the low bits of its description, and its width in bits 16 to 22.
static u64 field_width(u64 description) { return description >> 16 & 127; }

OPERATION(move, a)
OPERATION(select_first, scc ? a : b)
OPERATION(select_second, scc ? b : a)
OPERATION(add, a + b)
OPERATION(add_with_carry, a + b + scc)
OPERATION(subtract, a - b)
OPERATION(subtract_with_borrow, a - b - scc)
OPERATION(multiply, (a * b))
OPERATION(multiply_high, (a * b) >> 32)
OPERATION(absolute, (i64)a < 0 ? -a : a)
OPERATION(distance, (i32)(a - b) < 0 ? b - a : a - b)
OPERATION(minimum, (i64)a < (i64)b ? a : b)
OPERATION(maximum, (i64)a > (i64)b ? a : b)
OPERATION(add_twice, 2 * a + b)
OPERATION(add_4_times, 4 * a + b)
OPERATION(add_8_times, 8 * a + b)
OPERATION(add_16_times, 16 * a + b)

OPERATION(invert, ~a)
OPERATION(bit_and, (a & b))
OPERATION(bit_or, a | b)
OPERATION(bit_xor, a ^ b)
OPERATION(bit_nand, ~(a & b))
OPERATION(bit_nor, ~(a | b))
OPERATION(bit_xnor, ~(a ^ b))
OPERATION(and_not_first, (~a & b))
OPERATION(and_not_second, (a & ~b))
OPERATION(or_not_first, ~a | b)
OPERATION(or_not_second, a | ~b)

OPERATION(shift_left_32, a << (b & 31))
OPERATION(shift_left_64, a << (b & 63))
OPERATION(shift_right_32, (i64)a >> (b & 31))
OPERATION(shift_right_u64, a >> (b & 63))
OPERATION(shift_right_i64, (i64)a >> (b & 63))
OPERATION(field_u32, a >> (b & 31) & low_bits(field_width(b)))
OPERATION(field_u64, a >> (b & 63) & low_bits(field_width(b)))
OPERATION(field_i32, sign_extended((i64)a >> (b & 31), field_width(b)))
OPERATION(field_i64, sign_extended((i64)a >> (b & 63), field_width(b)))
OPERATION(field_mask_32, low_bits(a & 31) << (b & 31))
OPERATION(field_mask_64, low_bits(a & 63) << (b & 63))
OPERATION(clear_bit_32, a & ~((u64)1 << (b & 31)))
OPERATION(clear_bit_64, a & ~((u64)1 << (b & 63)))
OPERATION(set_bit_32, a | (u64)1 << (b & 31))
OPERATION(set_bit_64, a | (u64)1 << (b & 63))
OPERATION(reverse_32, reversed(a))
OPERATION(reverse_64, (u64)reversed(a) << 32 | reversed(a >> 32))
OPERATION(extend_byte, sign_extended(a, 8))
OPERATION(count_ones, __builtin_popcountll(a))
OPERATION(count_zeros_32, 32 - __builtin_popcountll(a))
OPERATION(count_zeros_64, 64 - __builtin_popcountll(a))
OPERATION(lowest_one, trailing_zeros(a))
OPERATION(lowest_zero, trailing_zeros(~a))
OPERATION(highest_one_32, leading_zeros(a, 32))
OPERATION(highest_one_64, leading_zeros(a, 64))
OPERATION(sign_bits_32, leading_signs(a, 32))
OPERATION(sign_bits_64, leading_signs(a, 64))
OPERATION(pack_low_low, (a & 0xffff) | b << 16)
OPERATION(pack_low_high, (a & 0xffff) | (b & 0xffff0000))
OPERATION(pack_high_low, a >> 16 | b << 16)
OPERATION(pack_high_high, a >> 16 | (b & 0xffff0000))

OPERATION(equal, a == b)
OPERATION(unequal, a != b)
OPERATION(below, (i64)a < (i64)b)
OPERATION(at_most, (i64)a <= (i64)b)
OPERATION(above, (i64)a > (i64)b)
OPERATION(at_least, (i64)a >= (i64)b)
OPERATION(bit_is_clear_32, ~a >> (b & 31) & 1)
OPERATION(bit_is_clear_64, ~a >> (b & 63) & 1)
OPERATION(bit_is_set_32, a >> (b & 31) & 1)
OPERATION(bit_is_set_64, a >> (b & 63) & 1)

enum scc_rule { UNCHANGED, NOT_ZERO, CARRY, OVERFLOW, FIRST_CHOSEN };

enum form {
  PLAIN,
  IN_PLACE,   // The destination is also the first source.
  COMPARISON, // The destination is SCC.
  SAVES_EXEC, // EXEC is the second source and receives the result. The destination receives the old EXEC.
  SETS_EXEC,  // Likewise, but the destination receives the result too.
};

static const struct row {
  const char *names;
  u64 (*compute)(u64 a, u64 b, u64 scc);
  u8 to, from[2], scc_rule, form;
} rows[] = {
    {"s_mov_b32", move, U32, {U32}, UNCHANGED, PLAIN},
    {"s_mov_b64", move, U64, {U64}, UNCHANGED, PLAIN},
    {"s_movk_i32 s_sext_i32_i16", move, I32, {I16}, UNCHANGED, PLAIN},
    {"s_sext_i32_i8", extend_byte, I32, {U32}, UNCHANGED, PLAIN},
    {"s_cselect_b32", select_first, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_cselect_b64", select_first, U64, {U64, U64}, UNCHANGED, PLAIN},
    {"s_cmov_b32", select_second, U32, {U32, U32}, UNCHANGED, IN_PLACE},
    {"s_cmov_b64", select_second, U64, {U64, U64}, UNCHANGED, IN_PLACE},
    {"s_cmovk_i32", select_second, I32, {I32, I16}, UNCHANGED, IN_PLACE},

    {"s_add_u32 s_add_co_u32", add, U32, {U32, U32}, CARRY, PLAIN},
    {"s_add_i32 s_add_co_i32", add, I32, {I32, I32}, OVERFLOW, PLAIN},
    {"s_addk_i32 s_addk_co_i32", add, I32, {I32, I16}, OVERFLOW, IN_PLACE},
    {"s_addc_u32 s_add_co_ci_u32", add_with_carry, U32, {U32, U32}, CARRY, PLAIN},
    {"s_add_nc_u64", add, U64, {U64, U64}, UNCHANGED, PLAIN},
    {"s_sub_u32 s_sub_co_u32", subtract, U32, {U32, U32}, CARRY, PLAIN},
    {"s_sub_i32 s_sub_co_i32", subtract, I32, {I32, I32}, OVERFLOW, PLAIN},
    {"s_subb_u32 s_sub_co_ci_u32", subtract_with_borrow, U32, {U32, U32}, CARRY, PLAIN},
    {"s_sub_nc_u64", subtract, U64, {U64, U64}, UNCHANGED, PLAIN},
    {"s_mul_i32", multiply, I32, {I32, I32}, UNCHANGED, PLAIN},
    {"s_mulk_i32", multiply, I32, {I32, I16}, UNCHANGED, IN_PLACE},
    {"s_mul_u64", multiply, U64, {U64, U64}, UNCHANGED, PLAIN},
    {"s_mul_hi_u32", multiply_high, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_mul_hi_i32", multiply_high, I32, {I32, I32}, UNCHANGED, PLAIN},
    {"s_abs_i32", absolute, I32, {I32}, NOT_ZERO, PLAIN},
    {"s_absdiff_i32", distance, I32, {I32, I32}, NOT_ZERO, PLAIN},
    {"s_min_u32", minimum, U32, {U32, U32}, FIRST_CHOSEN, PLAIN},
    {"s_min_i32", minimum, I32, {I32, I32}, FIRST_CHOSEN, PLAIN},
    {"s_max_u32", maximum, U32, {U32, U32}, FIRST_CHOSEN, PLAIN},
    {"s_max_i32", maximum, I32, {I32, I32}, FIRST_CHOSEN, PLAIN},
    {"s_lshl1_add_u32", add_twice, U32, {U32, U32}, CARRY, PLAIN},
    {"s_lshl2_add_u32", add_4_times, U32, {U32, U32}, CARRY, PLAIN},
    {"s_lshl3_add_u32", add_8_times, U32, {U32, U32}, CARRY, PLAIN},
    {"s_lshl4_add_u32", add_16_times, U32, {U32, U32}, CARRY, PLAIN},

    {"s_not_b32", invert, U32, {U32}, NOT_ZERO, PLAIN},
    {"s_not_b64", invert, U64, {U64}, NOT_ZERO, PLAIN},
    {"s_and_b32", bit_and, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_and_b64", bit_and, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_or_b32", bit_or, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_or_b64", bit_or, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_xor_b32", bit_xor, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_xor_b64", bit_xor, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_nand_b32", bit_nand, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_nand_b64", bit_nand, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_nor_b32", bit_nor, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_nor_b64", bit_nor, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_xnor_b32", bit_xnor, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_xnor_b64", bit_xnor, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_andn2_b32 s_and_not1_b32", and_not_second, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_andn2_b64 s_and_not1_b64", and_not_second, U64, {U64, U64}, NOT_ZERO, PLAIN},
    {"s_orn2_b32 s_or_not1_b32", or_not_second, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_orn2_b64 s_or_not1_b64", or_not_second, U64, {U64, U64}, NOT_ZERO, PLAIN},

    {"s_and_saveexec_b32", bit_and, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_and_saveexec_b64", bit_and, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_or_saveexec_b32", bit_or, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_or_saveexec_b64", bit_or, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_xor_saveexec_b32", bit_xor, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_xor_saveexec_b64", bit_xor, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_andn1_saveexec_b32 s_and_not0_saveexec_b32", and_not_first, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_andn1_saveexec_b64 s_and_not0_saveexec_b64", and_not_first, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_andn2_saveexec_b32 s_and_not1_saveexec_b32", and_not_second, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_andn2_saveexec_b64 s_and_not1_saveexec_b64", and_not_second, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_orn1_saveexec_b32 s_or_not0_saveexec_b32", or_not_first, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_orn1_saveexec_b64 s_or_not0_saveexec_b64", or_not_first, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_orn2_saveexec_b32 s_or_not1_saveexec_b32", or_not_second, U32, {U32, U32}, NOT_ZERO, SAVES_EXEC},
    {"s_orn2_saveexec_b64 s_or_not1_saveexec_b64", or_not_second, U64, {U64, U64}, NOT_ZERO, SAVES_EXEC},
    {"s_andn2_wrexec_b32 s_and_not1_wrexec_b32", and_not_second, U32, {U32, U32}, NOT_ZERO, SETS_EXEC},
    {"s_andn2_wrexec_b64 s_and_not1_wrexec_b64", and_not_second, U64, {U64, U64}, NOT_ZERO, SETS_EXEC},

    {"s_lshl_b32", shift_left_32, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_lshl_b64", shift_left_64, U64, {U64, U32}, NOT_ZERO, PLAIN},
    {"s_lshr_b32", shift_right_32, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_lshr_b64", shift_right_u64, U64, {U64, U32}, NOT_ZERO, PLAIN},
    {"s_ashr_i32", shift_right_32, I32, {I32, U32}, NOT_ZERO, PLAIN},
    {"s_ashr_i64", shift_right_i64, I64, {I64, U32}, NOT_ZERO, PLAIN},
    {"s_bfe_u32", field_u32, U32, {U32, U32}, NOT_ZERO, PLAIN},
    {"s_bfe_u64", field_u64, U64, {U64, U32}, NOT_ZERO, PLAIN},
    {"s_bfe_i32", field_i32, I32, {I32, U32}, NOT_ZERO, PLAIN},
    {"s_bfe_i64", field_i64, I64, {I64, U32}, NOT_ZERO, PLAIN},
    {"s_bfm_b32", field_mask_32, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_bfm_b64", field_mask_64, U64, {U32, U32}, UNCHANGED, PLAIN},
    {"s_bitset0_b32", clear_bit_32, U32, {U32, U32}, UNCHANGED, IN_PLACE},
    {"s_bitset0_b64", clear_bit_64, U64, {U64, U32}, UNCHANGED, IN_PLACE},
    {"s_bitset1_b32", set_bit_32, U32, {U32, U32}, UNCHANGED, IN_PLACE},
    {"s_bitset1_b64", set_bit_64, U64, {U64, U32}, UNCHANGED, IN_PLACE},
    {"s_brev_b32", reverse_32, U32, {U32}, UNCHANGED, PLAIN},
    {"s_brev_b64", reverse_64, U64, {U64}, UNCHANGED, PLAIN},
    {"s_bcnt1_i32_b32", count_ones, I32, {U32}, NOT_ZERO, PLAIN},
    {"s_bcnt1_i32_b64", count_ones, I32, {U64}, NOT_ZERO, PLAIN},
    {"s_bcnt0_i32_b32", count_zeros_32, I32, {U32}, NOT_ZERO, PLAIN},
    {"s_bcnt0_i32_b64", count_zeros_64, I32, {U64}, NOT_ZERO, PLAIN},
    {"s_ff1_i32_b32 s_ctz_i32_b32", lowest_one, I32, {U32}, UNCHANGED, PLAIN},
    {"s_ff1_i32_b64 s_ctz_i32_b64", lowest_one, I32, {U64}, UNCHANGED, PLAIN},
    {"s_ff0_i32_b32", lowest_zero, I32, {I32}, UNCHANGED, PLAIN},
    {"s_ff0_i32_b64", lowest_zero, I32, {U64}, UNCHANGED, PLAIN},
    {"s_flbit_i32_b32 s_clz_i32_u32", highest_one_32, I32, {U32}, UNCHANGED, PLAIN},
    {"s_flbit_i32_b64 s_clz_i32_u64", highest_one_64, I32, {U64}, UNCHANGED, PLAIN},
    {"s_flbit_i32 s_cls_i32", sign_bits_32, I32, {I32}, UNCHANGED, PLAIN},
    {"s_flbit_i32_i64 s_cls_i32_i64", sign_bits_64, I32, {I64}, UNCHANGED, PLAIN},
    {"s_pack_ll_b32_b16", pack_low_low, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_pack_lh_b32_b16", pack_low_high, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_pack_hl_b32_b16", pack_high_low, U32, {U32, U32}, UNCHANGED, PLAIN},
    {"s_pack_hh_b32_b16", pack_high_high, U32, {U32, U32}, UNCHANGED, PLAIN},

    {"s_cmp_eq_u32 s_cmp_eq_i32", equal, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_lg_u32 s_cmp_lg_i32", unequal, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_eq_u64", equal, U32, {U64, U64}, UNCHANGED, COMPARISON},
    {"s_cmp_lg_u64", unequal, U32, {U64, U64}, UNCHANGED, COMPARISON},
    {"s_cmp_lt_u32", below, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_lt_i32", below, U32, {I32, I32}, UNCHANGED, COMPARISON},
    {"s_cmp_le_u32", at_most, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_le_i32", at_most, U32, {I32, I32}, UNCHANGED, COMPARISON},
    {"s_cmp_gt_u32", above, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_gt_i32", above, U32, {I32, I32}, UNCHANGED, COMPARISON},
    {"s_cmp_ge_u32", at_least, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_cmp_ge_i32", at_least, U32, {I32, I32}, UNCHANGED, COMPARISON},
    {"s_cmpk_eq_u32", equal, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_eq_i32", equal, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_cmpk_lg_u32", unequal, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_lg_i32", unequal, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_cmpk_lt_u32", below, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_lt_i32", below, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_cmpk_le_u32", at_most, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_le_i32", at_most, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_cmpk_gt_u32", above, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_gt_i32", above, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_cmpk_ge_u32", at_least, U32, {U32, U16}, UNCHANGED, COMPARISON},
    {"s_cmpk_ge_i32", at_least, U32, {I32, I16}, UNCHANGED, COMPARISON},
    {"s_bitcmp0_b32", bit_is_clear_32, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_bitcmp0_b64", bit_is_clear_64, U32, {U64, U32}, UNCHANGED, COMPARISON},
    {"s_bitcmp1_b32", bit_is_set_32, U32, {U32, U32}, UNCHANGED, COMPARISON},
    {"s_bitcmp1_b64", bit_is_set_64, U32, {U64, U32}, UNCHANGED, COMPARISON},
};

static inline u64 widened(const struct wave *wave, const struct operand *operand) {
  u64 value = uniform_value(wave, operand);
  if (operand->type == I32) return (i32)value;
  if (operand->type == I16) return (i16)value;
  return operand->type == U16 ? (u16)value : value;
}

static void run_scalar(struct wave *wave, struct instruction *instruction) {
  const struct scalar_instruction *scalar = &instruction->scalar;
  unsigned bits = bits_in(scalar->to.type);
  u64 a = widened(wave, &scalar->from[0]);
  u64 b = widened(wave, &scalar->from[1]);
  u64 result = scalar->compute(a, b, wave->scalar[SCC]);
  switch (scalar->scc_rule) {
  case NOT_ZERO: wave->scalar[SCC] = (result & low_bits(bits)) != 0; break;
  case CARRY: wave->scalar[SCC] = result > UINT32_MAX; break;
  case OVERFLOW: wave->scalar[SCC] = (i64)result != (i32)result; break;
  case FIRST_CHOSEN: wave->scalar[SCC] = result != b; break;
  }
  if (scalar->form >= SAVES_EXEC) set_scalar(wave, EXEC, bits, result);
  set_scalar(wave, scalar->to.index, bits, scalar->form == SAVES_EXEC ? b : result);
}

static enum role role_of(const struct row *row) {
  if (row->form == COMPARISON) return COMPARES;
  if (row->compute == add_with_carry || row->compute == subtract_with_borrow) return TAKES_CARRY;
  return row->scc_rule == CARRY ? MAKES_CARRY : NO_ROLE;
}

bool isa_decode_scalar(struct statement *statement, struct instruction *instruction) {
  if (!isa_after(statement->mnemonic, "s_")) return false;
  const struct row *row = rows;
  while (!isa_listed(row->names, statement->mnemonic)) {
    if (++row == rows + LENGTH(rows)) return false;
  }
  struct scalar_instruction *scalar = &instruction->scalar;
  *scalar = (struct scalar_instruction){.compute = row->compute, .scc_rule = row->scc_rule, .form = row->form};
  scalar->to = row->form == COMPARISON ? scalar_register(SCC, U32) : isa_take_destination(statement, row->to, SCALAR);
  scalar->from[0] = row->form == IN_PLACE ? scalar->to : isa_take(statement, row->from[0], UNIFORM);
  if (row->form >= SAVES_EXEC) {
    scalar->from[1] = scalar_register(EXEC, row->from[1]);
  } else if (row->from[1]) {
    scalar->from[1] = isa_take(statement, row->from[1], UNIFORM);
  }
  instruction->run = run_scalar;
  instruction->role = role_of(row);
  memcpy(instruction->watched, scalar->from, sizeof instruction->watched);
  return true;
}
