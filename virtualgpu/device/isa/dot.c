// Dot products of the small values that are packed into two registers, added to a third.
#include "vector.h"

enum { NONE_SIGNED, FIRST_SIGNED, SECOND_SIGNED, BOTH_SIGNED };

__attribute__((noinline)) static i64 dot(u32 a, u32 b, int width, int signs) {
  i64 sum = 0;
  for (int place = 0; place < 32; place += width) {
    i64 x = signs & FIRST_SIGNED ? sign_extended(a >> place, width) : (i64)(a >> place & low_bits(width));
    i64 y = signs & SECOND_SIGNED ? sign_extended(b >> place, width) : (i64)(b >> place & low_bits(width));
    sum += x * y;
  }
  return sum;
}

// Each of these defines an operation, and another that saturates.
#define UNSIGNED_DOT(name, width)                                                                                      \
  OPERATION(name, u32, dot(a, b, width, NONE_SIGNED) + c)                                                              \
  OPERATION(name##_within, u32, clamped(dot(a, b, width, NONE_SIGNED) + c, 0, UINT32_MAX))
#define SIGNED_DOT(name, width, signs)                                                                                 \
  OPERATION(name, i32, dot(a, b, width, signs) + c)                                                                    \
  OPERATION(name##_within, i32, clamped(dot(a, b, width, signs) + c, INT32_MIN, INT32_MAX))

UNSIGNED_DOT(dot_u16, 16)
UNSIGNED_DOT(dot_u8, 8)
UNSIGNED_DOT(dot_u4, 4)
SIGNED_DOT(dot_i16, 16, BOTH_SIGNED)
SIGNED_DOT(dot_i8, 8, BOTH_SIGNED)
SIGNED_DOT(dot_i8_u8, 8, FIRST_SIGNED)
SIGNED_DOT(dot_u8_i8, 8, SECOND_SIGNED)
SIGNED_DOT(dot_i4, 4, BOTH_SIGNED)
SIGNED_DOT(dot_i4_u4, 4, FIRST_SIGNED)
SIGNED_DOT(dot_u4_i4, 4, SECOND_SIGNED)

// AMD does not say how these round between their steps.
MIXED(dot_halves, f32, u32, u32, f32, (f64)from_half(a) * from_half(b) + from_half(a >> 16) * from_half(b >> 16) + c)
MIXED(dot_bfloats, f32, u32, u32, f32,
      (f64)from_bfloat(a) * from_bfloat(b) + (f64)from_bfloat(a >> 16) * from_bfloat(b >> 16) + c)

const struct vector_row isa_dot_rows[] = {
    {"v_dot2_u32_u16", dot_u16, U32, {U32, U32, U32}, DOT, .saturating = dot_u16_within},
    {"v_dot4_u32_u8", dot_u8, U32, {U32, U32, U32}, DOT, .saturating = dot_u8_within},
    {"v_dot8_u32_u4", dot_u4, U32, {U32, U32, U32}, DOT, .saturating = dot_u4_within},
    {"v_dot2_i32_i16", dot_i16, I32, {U32, U32, I32}, DOT, .saturating = dot_i16_within},
    {"v_dot4_i32_i8", dot_i8, I32, {U32, U32, I32}, DOT, .saturating = dot_i8_within},
    {"v_dot8_i32_i4", dot_i4, I32, {U32, U32, I32}, DOT, .saturating = dot_i4_within},
    {"v_dot2c_i32_i16", dot_i16, I32, {U32, U32, I32}, .flags = ACCUMULATES},
    {"v_dot4c_i32_i8", dot_i8, I32, {U32, U32, I32}, .flags = ACCUMULATES},
    {"v_dot8c_i32_i4", dot_i4, I32, {U32, U32, I32}, .flags = ACCUMULATES},
    {"v_dot2_f32_f16", dot_halves, F32, {HALF_PAIR, HALF_PAIR, F32}, .flags = DOT | INEXACT},
    {"v_dot2c_f32_f16 v_dot2acc_f32_f16", dot_halves, F32, {HALF_PAIR, HALF_PAIR, F32}, .flags = ACCUMULATES | INEXACT},
    {"v_dot2_f16_f16", dot_halves, F16, {HALF_PAIR, HALF_PAIR, F16}, .flags = INEXACT},
    {"v_dot2_f32_bf16", dot_bfloats, F32, {BFLOAT_PAIR, BFLOAT_PAIR, F32}, .flags = DOT | INEXACT},
    {0},
};

// In these two instructions, neg_lo says which sources are signed.
const struct vector_row *isa_mixed_sign_dot(struct statement *statement) {
  static const struct vector_row rows[][4] = {
      {
          {"v_dot4_i32_iu8", dot_u8, I32, {U32, U32, I32}, .flags = DOT},
          {"", dot_i8_u8, I32, {U32, U32, I32}, DOT, .saturating = dot_i8_u8_within},
          {"", dot_u8_i8, I32, {U32, U32, I32}, DOT, .saturating = dot_u8_i8_within},
          {"", dot_i8, I32, {U32, U32, I32}, DOT, .saturating = dot_i8_within},
      },
      {
          {"v_dot8_i32_iu4", dot_u4, I32, {U32, U32, I32}, .flags = DOT},
          {"", dot_i4_u4, I32, {U32, U32, I32}, DOT, .saturating = dot_i4_u4_within},
          {"", dot_u4_i4, I32, {U32, U32, I32}, DOT, .saturating = dot_u4_i4_within},
          {"", dot_i4, I32, {U32, U32, I32}, DOT, .saturating = dot_i4_within},
      },
  };
  for (size_t i = 0; i < LENGTH(rows); i++) {
    if (!isa_listed(rows[i][0].names, statement->mnemonic)) continue;
    unsigned signs = isa_take_bits(statement, "neg_lo", NONE_SIGNED);
    return signs <= BOTH_SIGNED ? &rows[i][signs] : NULL;
  }
  return NULL;
}
