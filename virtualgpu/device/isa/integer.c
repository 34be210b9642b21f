// Vector arithmetic on integers and bits. 16-bit sources arrive widened, so most of them share the 32-bit operations.
#include "vector.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))

static inline u64 u24(u32 value) { return value & 0xffffff; }
static inline i64 i24(u32 value) { return (i32)(value << 8) >> 8; }

// picked_bytes makes each byte of its result from the matching byte of picks: a byte of bytes, a sign, 0 or 255.
static u32 picked_bytes(u64 bytes, u32 picks) {
  u32 result = 0;
  for (int place = 0; place < 32; place += 8) {
    u8 pick = picks >> place;
    u8 byte = pick == 12 ? 0 : 255;
    if (pick < 8) byte = bytes >> 8 * pick;
    if (pick >= 8 && pick < 12) byte = -(bytes >> (16 * (pick - 8) + 15) & 1);
    result |= (u32)byte << place;
  }
  return result;
}

// distances adds up how far each field of a is from that of b.
static u32 distances(u32 a, u32 b, int width) {
  u32 sum = 0;
  for (int place = 0; place < 32; place += width) {
    u32 x = a >> place & low_bits(width);
    u32 y = b >> place & low_bits(width);
    sum += MAX(x, y) - MIN(x, y);
  }
  return sum;
}

HOT OPERATION(move, u32, a)
OPERATION(move_64, u64, a)
HOT OPERATION(choose, u32, c ? b : a)

HOT OPERATION(add, u32, a + b)
OPERATION(subtract, u32, a - b)
OPERATION(subtract_from, u32, b - a)
HOT OPERATION(add_3, u32, a + b + c)
OPERATION(subtract_2, u32, a - b - c)
OPERATION(subtract_2_from, u32, b - a - c)
HOT TEST(carry, u32, u32, u32, a + b < a)
TEST(borrow, u32, u32, u32, a < b)
TEST(borrow_from, u32, u32, u32, b < a)
HOT TEST(carry_3, u32, u32, u32, (a + b < a) | (a + b + c < c))
TEST(borrow_2, u32, u32, u32, (a < b) | (a - b < c))
TEST(borrow_2_from, u32, u32, u32, (b < a) | (b - a < c))

OPERATION(add_within_u32, u32, a + b < a ? UINT32_MAX : a + b)
OPERATION(add_within_i32, i32, clamped((i64)a + b, INT32_MIN, INT32_MAX))
OPERATION(add_within_u16, u32, MIN(a + b, UINT16_MAX))
OPERATION(add_within_i16, i32, clamped(a + b, INT16_MIN, INT16_MAX))
OPERATION(subtract_within_unsigned, u32, a > b ? a - b : 0)
OPERATION(subtract_from_within_unsigned, u32, b > a ? b - a : 0)
OPERATION(subtract_within_i32, i32, clamped((i64)a - b, INT32_MIN, INT32_MAX))
OPERATION(subtract_within_i16, i32, clamped(a - b, INT16_MIN, INT16_MAX))

HOT OPERATION(multiply, u32, (a * b))
OPERATION(multiply_add, u32, (a * b + c))
OPERATION(multiply_high_u32, u32, (u64)a * b >> 32)
OPERATION(multiply_high_i32, i32, (i64)a * b >> 32)
OPERATION(multiply_u24, u32, u24(a) * u24(b))
OPERATION(multiply_i24, u32, i24(a) * i24(b))
OPERATION(multiply_high_u24, u32, u24(a) * u24(b) >> 32)
OPERATION(multiply_high_i24, u32, i24(a) * i24(b) >> 32)
OPERATION(multiply_add_u24, u32, u24(a) * u24(b) + c)
OPERATION(multiply_add_i24, u32, i24(a) * i24(b) + c)
HOT MIXED(multiply_add_u64, u64, u32, u32, u64, (u64)a * b + c)
MIXED(multiply_add_i64, u64, i32, i32, u64, (u64)((i64)a * b) + c)
HOT TEST(carry_u64, u32, u32, u64, (u64)a * b + c < c)
TEST(carry_i64, i32, i32, i64, (__int128)((i64)a * b) + c < 0)

OPERATION(min_unsigned, u32, MIN(a, b))
OPERATION(min_signed, i32, MIN(a, b))
OPERATION(max_unsigned, u32, MAX(a, b))
OPERATION(max_signed, i32, MAX(a, b))
OPERATION(min_3_unsigned, u32, MIN(MIN(a, b), c))
OPERATION(min_3_signed, i32, MIN(MIN(a, b), c))
OPERATION(max_3_unsigned, u32, MAX(MAX(a, b), c))
OPERATION(max_3_signed, i32, MAX(MAX(a, b), c))
OPERATION(median_unsigned, u32, MEDIAN(a, b, c))
OPERATION(median_signed, i32, MEDIAN(a, b, c))
OPERATION(min_max_unsigned, u32, MAX(MIN(a, b), c))
OPERATION(min_max_signed, i32, MAX(MIN(a, b), c))
OPERATION(max_min_unsigned, u32, MIN(MAX(a, b), c))
OPERATION(max_min_signed, i32, MIN(MAX(a, b), c))
OPERATION(distance_8, u32, distances(a, b, 8) + c)
OPERATION(distance_16, u32, distances(a, b, 16) + c)
OPERATION(distance_32, u32, MAX(a, b) - MIN(a, b) + c)

OPERATION(invert, u32, ~a)
OPERATION(bit_and, u32, (a & b))
OPERATION(bit_or, u32, a | b)
OPERATION(bit_xor, u32, a ^ b)
OPERATION(bit_xnor, u32, ~(a ^ b))
OPERATION(or_3, u32, a | b | c)
OPERATION(xor_3, u32, a ^ b ^ c)
OPERATION(and_or, u32, (a & b) | c)
OPERATION(xor_add, u32, (a ^ b) + c)
OPERATION(insert_bits, u32, (a & b) | (~a & c))

// The instructions whose names end in "rev" have the distance first.
OPERATION(shift_left_16, u32, b << (a & 15))
OPERATION(shift_right_16, i32, b >> (a & 15))
HOT OPERATION(shift_left_32, u32, b << (a & 31))
HOT OPERATION(shift_right_u32, u32, b >> (a & 31))
HOT OPERATION(shift_right_i32, i32, b >> (a & 31))
HOT MIXED(shift_left_64, u64, u32, u64, u32, b << (u64)(a & 63))
MIXED(shift_right_u64, u64, u32, u64, u32, b >> (a & 63))
MIXED(shift_right_i64, i64, u32, i64, u32, b >> (a & 63))
HOT OPERATION(shift_add, u32, (a << (b & 31)) + c)
HOT MIXED(shift_add_64, u64, u64, u32, u64, (a << (u64)(b & 7)) + c)
OPERATION(add_shift, u32, (a + b) << (c & 31))
HOT OPERATION(shift_or, u32, a << (b & 31) | c)
OPERATION(align_bits, u32, ((u64)a << 32 | b) >> (c & 31))
OPERATION(align_bytes, u32, ((u64)a << 32 | b) >> 8 * (c & 3))

OPERATION(field_unsigned, u32, a >> (b & 31) & ((1u << (c & 31)) - 1))
OPERATION(field_signed, i32, sign_extended(a >> (b & 31), c & 31))
OPERATION(field_mask, u32, low_bits(a & 31) << (b & 31))
OPERATION(reverse, u32, reversed(a))
OPERATION(pick_bytes, u32, picked_bytes((u64)a << 32 | b, c))
OPERATION(count_ones, u32, __builtin_popcount(a) + b)
OPERATION(lowest_one, u32, trailing_zeros(a))
OPERATION(highest_one, u32, leading_zeros(a, 32))
OPERATION(sign_bits, i32, leading_signs(a, 32))

const struct vector_row isa_integer_rows[] = {
    {"v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", move, U32, .from = {U32}},
    {"v_mov_b16", move, U16, .from = {U16}},
    {"v_mov_b64", move_64, U64, .from = {U64}},
    {"v_pk_mov_b32", move, U32, {U32, U32}, .flags = PACKED},
    {"v_movrels_b32", move, U32, {U32}, .flags = FROM_INDEXED},
    {"v_movreld_b32", move, U32, {U32}, .flags = TO_INDEXED},
    {"v_cvt_u32_u16", move, U32, .from = {U16}},
    {"v_cvt_i32_i16", move, I32, .from = {I16}},
    {"v_cndmask_b32", choose, U32, .from = {U32, U32, MASK}},
    {"v_cndmask_b16", choose, U16, .from = {U16, U16, MASK}},

    {"v_add_u32 v_add_nc_u32", add, U32, {U32, U32}, .saturating = add_within_u32},
    {"v_add_i32 v_add_nc_i32", add, I32, {I32, I32}, .saturating = add_within_i32},
    {"v_add_u16 v_add_nc_u16", add, U16, {U16, U16}, .saturating = add_within_u16},
    {"v_add_i16 v_add_nc_i16", add, I16, {I16, I16}, KEEPS_HALF, .saturating = add_within_i16},
    {"v_pk_add_u16", add, U16, {U16, U16}, PACKED, .saturating = add_within_u16},
    {"v_pk_add_i16", add, I16, {I16, I16}, PACKED, .saturating = add_within_i16},
    {"v_add3_u32", add_3, U32, .from = {U32, U32, U32}},
    {"v_sub_u32 v_sub_nc_u32", subtract, U32, {U32, U32}, .saturating = subtract_within_unsigned},
    {"v_sub_i32 v_sub_nc_i32", subtract, I32, {I32, I32}, .saturating = subtract_within_i32},
    {"v_sub_u16 v_sub_nc_u16", subtract, U16, {U16, U16}, .saturating = subtract_within_unsigned},
    {"v_sub_i16 v_sub_nc_i16", subtract, I16, {I16, I16}, KEEPS_HALF, .saturating = subtract_within_i16},
    {"v_pk_sub_u16", subtract, U16, {U16, U16}, PACKED, .saturating = subtract_within_unsigned},
    {"v_pk_sub_i16", subtract, I16, {I16, I16}, PACKED, .saturating = subtract_within_i16},
    {"v_subrev_u32 v_subrev_nc_u32", subtract_from, U32, {U32, U32}, .saturating = subtract_from_within_unsigned},
    {"v_subrev_u16", subtract_from, U16, {U16, U16}, .saturating = subtract_from_within_unsigned},
    {"v_add_co_u32", add, U32, {U32, U32}, .saturating = add_within_u32, .carry = carry},
    {"v_sub_co_u32", subtract, U32, {U32, U32}, .saturating = subtract_within_unsigned, .carry = borrow},
    {"v_subrev_co_u32", subtract_from, U32, {U32, U32}, .carry = borrow_from},
    {"v_addc_co_u32 v_add_co_ci_u32", add_3, U32, {U32, U32, MASK}, .carry = carry_3},
    {"v_subb_co_u32 v_sub_co_ci_u32", subtract_2, U32, {U32, U32, MASK}, .carry = borrow_2},
    {"v_subbrev_co_u32 v_subrev_co_ci_u32", subtract_2_from, U32, {U32, U32, MASK}, .carry = borrow_2_from},

    {"v_mul_lo_u32", multiply, U32, .from = {U32, U32}},
    {"v_mul_lo_u16", multiply, U16, .from = {U16, U16}},
    {"v_pk_mul_lo_u16", multiply, U16, {U16, U16}, .flags = PACKED},
    {"v_mul_hi_u32", multiply_high_u32, U32, .from = {U32, U32}},
    {"v_mul_hi_i32", multiply_high_i32, I32, .from = {I32, I32}},
    {"v_mul_u32_u24", multiply_u24, U32, .from = {U32, U32}},
    {"v_mul_i32_i24", multiply_i24, I32, .from = {I32, I32}},
    {"v_mul_hi_u32_u24", multiply_high_u24, U32, .from = {U32, U32}},
    {"v_mul_hi_i32_i24", multiply_high_i24, I32, .from = {I32, I32}},
    {"v_mad_u32_u24", multiply_add_u24, U32, .from = {U32, U32, U32}},
    {"v_mad_i32_i24", multiply_add_i24, I32, .from = {I32, I32, I32}},
    {"v_mad_u16 v_mad_i16", multiply_add, U16, {U16, U16, U16}, .flags = KEEPS_HALF},
    {"v_mad_legacy_u16 v_mad_legacy_i16", multiply_add, U16, .from = {U16, U16, U16}},
    {"v_pk_mad_u16 v_pk_mad_i16", multiply_add, U16, {U16, U16, U16}, .flags = PACKED},
    {"v_mad_u32_u16", multiply_add, U32, .from = {U16, U16, U32}},
    {"v_mad_i32_i16", multiply_add, I32, .from = {I16, I16, I32}},
    {"v_mad_u64_u32 v_mad_co_u64_u32", multiply_add_u64, U64, {U32, U32, U64}, .carry = carry_u64},
    {"v_mad_i64_i32 v_mad_co_i64_i32", multiply_add_i64, I64, {I32, I32, I64}, .carry = carry_i64},

    {"v_min_u32", min_unsigned, U32, .from = {U32, U32}},
    {"v_min_i32", min_signed, I32, .from = {I32, I32}},
    {"v_min_u16", min_unsigned, U16, .from = {U16, U16}},
    {"v_min_i16", min_signed, I16, .from = {I16, I16}},
    {"v_pk_min_u16", min_unsigned, U16, {U16, U16}, .flags = PACKED},
    {"v_pk_min_i16", min_signed, I16, {I16, I16}, .flags = PACKED},
    {"v_max_u32", max_unsigned, U32, .from = {U32, U32}},
    {"v_max_i32", max_signed, I32, .from = {I32, I32}},
    {"v_max_u16", max_unsigned, U16, .from = {U16, U16}},
    {"v_max_i16", max_signed, I16, .from = {I16, I16}},
    {"v_pk_max_u16", max_unsigned, U16, {U16, U16}, .flags = PACKED},
    {"v_pk_max_i16", max_signed, I16, {I16, I16}, .flags = PACKED},
    {"v_min3_u32", min_3_unsigned, U32, .from = {U32, U32, U32}},
    {"v_min3_i32", min_3_signed, I32, .from = {I32, I32, I32}},
    {"v_min3_u16", min_3_unsigned, U16, {U16, U16, U16}, .flags = KEEPS_HALF},
    {"v_min3_i16", min_3_signed, I16, {I16, I16, I16}, .flags = KEEPS_HALF},
    {"v_max3_u32", max_3_unsigned, U32, .from = {U32, U32, U32}},
    {"v_max3_i32", max_3_signed, I32, .from = {I32, I32, I32}},
    {"v_max3_u16", max_3_unsigned, U16, {U16, U16, U16}, .flags = KEEPS_HALF},
    {"v_max3_i16", max_3_signed, I16, {I16, I16, I16}, .flags = KEEPS_HALF},
    {"v_med3_u32", median_unsigned, U32, .from = {U32, U32, U32}},
    {"v_med3_i32", median_signed, I32, .from = {I32, I32, I32}},
    {"v_med3_u16", median_unsigned, U16, {U16, U16, U16}, .flags = KEEPS_HALF},
    {"v_med3_i16", median_signed, I16, {I16, I16, I16}, .flags = KEEPS_HALF},
    {"v_minmax_u32", min_max_unsigned, U32, .from = {U32, U32, U32}},
    {"v_minmax_i32", min_max_signed, I32, .from = {I32, I32, I32}},
    {"v_maxmin_u32", max_min_unsigned, U32, .from = {U32, U32, U32}},
    {"v_maxmin_i32", max_min_signed, I32, .from = {I32, I32, I32}},
    {"v_sad_u8", distance_8, U32, .from = {U32, U32, U32}},
    {"v_sad_u16", distance_16, U32, .from = {U32, U32, U32}},
    {"v_sad_u32", distance_32, U32, .from = {U32, U32, U32}},

    {"v_not_b32", invert, U32, .from = {U32}},
    {"v_not_b16", invert, U16, .from = {U16}},
    {"v_and_b32", bit_and, U32, .from = {U32, U32}},
    {"v_and_b16", bit_and, U16, .from = {U16, U16}},
    {"v_or_b32", bit_or, U32, .from = {U32, U32}},
    {"v_or_b16", bit_or, U16, .from = {U16, U16}},
    {"v_xor_b32", bit_xor, U32, .from = {U32, U32}},
    {"v_xor_b16", bit_xor, U16, .from = {U16, U16}},
    {"v_xnor_b32", bit_xnor, U32, .from = {U32, U32}},
    {"v_or3_b32", or_3, U32, .from = {U32, U32, U32}},
    {"v_xor3_b32", xor_3, U32, .from = {U32, U32, U32}},
    {"v_and_or_b32", and_or, U32, .from = {U32, U32, U32}},
    {"v_xad_u32", xor_add, U32, .from = {U32, U32, U32}},
    {"v_bfi_b32", insert_bits, U32, .from = {U32, U32, U32}},

    {"v_lshlrev_b16", shift_left_16, U16, .from = {U16, U16}},
    {"v_lshrrev_b16", shift_right_16, U16, .from = {U16, U16}},
    {"v_ashrrev_i16", shift_right_16, I16, .from = {U16, I16}},
    {"v_pk_lshlrev_b16", shift_left_16, U16, {U16, U16}, .flags = PACKED},
    {"v_pk_lshrrev_b16", shift_right_16, U16, {U16, U16}, .flags = PACKED},
    {"v_pk_ashrrev_i16", shift_right_16, I16, {U16, I16}, .flags = PACKED},
    {"v_lshlrev_b32", shift_left_32, U32, .from = {U32, U32}},
    {"v_lshrrev_b32", shift_right_u32, U32, .from = {U32, U32}},
    {"v_ashrrev_i32", shift_right_i32, I32, .from = {U32, I32}},
    {"v_lshlrev_b64", shift_left_64, U64, .from = {U32, U64}},
    {"v_lshrrev_b64", shift_right_u64, U64, .from = {U32, U64}},
    {"v_ashrrev_i64", shift_right_i64, I64, .from = {U32, I64}},
    {"v_lshl_add_u32", shift_add, U32, .from = {U32, U32, U32}},
    {"v_lshl_add_u64", shift_add_64, U64, .from = {U64, U32, U64}},
    {"v_add_lshl_u32", add_shift, U32, .from = {U32, U32, U32}},
    {"v_lshl_or_b32", shift_or, U32, .from = {U32, U32, U32}},
    {"v_alignbit_b32", align_bits, U32, .from = {U32, U32, U32}},
    {"v_alignbyte_b32", align_bytes, U32, .from = {U32, U32, U32}},

    {"v_bfe_u32", field_unsigned, U32, .from = {U32, U32, U32}},
    {"v_bfe_i32", field_signed, I32, .from = {I32, U32, U32}},
    {"v_bfm_b32", field_mask, U32, .from = {U32, U32}},
    {"v_bfrev_b32", reverse, U32, .from = {U32}},
    {"v_perm_b32", pick_bytes, U32, .from = {U32, U32, U32}},
    {"v_bcnt_u32_b32", count_ones, U32, .from = {U32, U32}},
    {"v_ffbl_b32 v_ctz_i32_b32", lowest_one, U32, .from = {U32}},
    {"v_ffbh_u32 v_clz_i32_u32", highest_one, U32, .from = {U32}},
    {"v_ffbh_i32 v_cls_i32", sign_bits, I32, .from = {I32}},
    {0},
};
