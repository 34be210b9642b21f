// Conversions between floats and integers, and the packing of two values into one register.
#include "vector.h"

// whole drops the fraction. What does not fit becomes the nearest value that does, and a NaN becomes 0.
static inline i64 whole(f64 value, i64 least, i64 most) {
  if (isnan(value)) return 0;
  return value <= least ? least : value >= most ? most : (i64)value;
}

static u32 half_toward_zero(f32 value) {
  u32 nearest = to_half(value);
  return fabsf(from_half(nearest)) > fabsf(value) ? nearest - 1 : nearest;
}

static inline u32 pair_of(u32 lower, u32 upper) { return (lower & 0xffff) | upper << 16; }

static u32 with_byte(u32 word, u32 place, u32 byte) { return (word & ~(0xffu << 8 * place)) | byte << 8 * place; }

// Fetching and storing convert halves, so a conversion between f16 and f32 has nothing left to do.
OPERATION(same, u32, a)
MIXED(upper_half, f32, u32, u32, u32, from_half(a >> 16))
MIXED(f32_from_f64, f32, f64, u32, u32, (f32)a)
MIXED(f64_from_f32, f64, f32, u32, u32, a)
MIXED(f32_from_signed, f32, i32, u32, u32, (f32)a)
MIXED(f32_from_unsigned, f32, u32, u32, u32, (f32)a)
MIXED(f64_from_signed, f64, i32, u32, u32, a)
MIXED(f64_from_unsigned, f64, u32, u32, u32, a)
MIXED(f32_from_byte_0, f32, u32, u32, u32, (u8)a)
MIXED(f32_from_byte_1, f32, u32, u32, u32, (u8)(a >> 8))
MIXED(f32_from_byte_2, f32, u32, u32, u32, (u8)(a >> 16))
MIXED(f32_from_byte_3, f32, u32, u32, u32, (u8)(a >> 24))

MIXED(i16_from_f32, i32, f32, u32, u32, whole(a, INT16_MIN, INT16_MAX))
MIXED(u16_from_f32, u32, f32, u32, u32, whole(a, 0, UINT16_MAX))
MIXED(i32_from_f32, i32, f32, u32, u32, whole(a, INT32_MIN, INT32_MAX))
MIXED(u32_from_f32, u32, f32, u32, u32, whole(a, 0, UINT32_MAX))
MIXED(i32_from_f64, i32, f64, u32, u32, whole(a, INT32_MIN, INT32_MAX))
MIXED(u32_from_f64, u32, f64, u32, u32, whole(a, 0, UINT32_MAX))
MIXED(i32_below, i32, f32, u32, u32, whole(floor(a), INT32_MIN, INT32_MAX))
MIXED(i32_nearest, i32, f32, u32, u32, whole(floor(a + 0.5), INT32_MIN, INT32_MAX))

OPERATION(pack, u32, pair_of(a, b))
MIXED(pack_halves, u32, f32, f32, u32, pair_of(half_toward_zero(a), half_toward_zero(b)))
OPERATION(pack_unsigned, u32, pair_of(clamped(a, 0, UINT16_MAX), clamped(b, 0, UINT16_MAX)))
OPERATION(pack_signed, i32, pair_of(clamped(a, INT16_MIN, INT16_MAX), clamped(b, INT16_MIN, INT16_MAX)))
OPERATION(pack_bytes, u32, clamped((i16)a, 0, 255) | clamped((i16)(a >> 16), 0, 255) << 8)
MIXED(insert_byte, u32, f32, u32, u32, with_byte(c, b & 3, whole(rint(a), 0, 255)))

const struct vector_row isa_conversion_rows[] = {
    {"v_cvt_f16_f32", same, F16, .from = {F32}},
    {"v_cvt_f32_f16", same, F32, .from = {F16}},
    {"v_cvt_f32_f64", f32_from_f64, F32, .from = {F64}},
    {"v_cvt_f64_f32", f64_from_f32, F64, .from = {F32}},
    {"v_cvt_f16_i16", f32_from_signed, F16, .from = {I16}},
    {"v_cvt_f16_u16", f32_from_signed, F16, .from = {U16}},
    {"v_cvt_f32_i32", f32_from_signed, F32, .from = {I32}},
    {"v_cvt_f32_u32", f32_from_unsigned, F32, .from = {U32}},
    {"v_cvt_f64_i32", f64_from_signed, F64, .from = {I32}},
    {"v_cvt_f64_u32", f64_from_unsigned, F64, .from = {U32}},
    {"v_cvt_f32_ubyte0", f32_from_byte_0, F32, .from = {U32}},
    {"v_cvt_f32_ubyte1", f32_from_byte_1, F32, .from = {U32}},
    {"v_cvt_f32_ubyte2", f32_from_byte_2, F32, .from = {U32}},
    {"v_cvt_f32_ubyte3", f32_from_byte_3, F32, .from = {U32}},

    {"v_cvt_i16_f16", i16_from_f32, I16, .from = {F16}},
    {"v_cvt_u16_f16", u16_from_f32, U16, .from = {F16}},
    {"v_cvt_i32_f32", i32_from_f32, I32, .from = {F32}},
    {"v_cvt_u32_f32", u32_from_f32, U32, .from = {F32}},
    {"v_cvt_i32_f64", i32_from_f64, I32, .from = {F64}},
    {"v_cvt_u32_f64", u32_from_f64, U32, .from = {F64}},
    {"v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", i32_below, I32, .from = {F32}},
    {"v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", i32_nearest, I32, .from = {F32}},

    {"v_pack_b32_f16", pack, U32, .from = {HALF_BITS, HALF_BITS}},
    {"v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", pack_halves, U32, .from = {F32, F32}},
    {"v_cvt_pk_u16_u32", pack_unsigned, U32, .from = {U32, U32}},
    {"v_cvt_pk_i16_i32", pack_signed, U32, .from = {I32, I32}},
    {"v_sat_pk_u8_i16", pack_bytes, U16, .from = {U32}},
    {"v_cvt_pk_u8_f32", insert_byte, U32, {F32, U32, U32}, .flags = INEXACT},

    {"s_cvt_f16_f32", same, F16, {F32}, .flags = TO_SCALAR},
    {"s_cvt_f32_f16", same, F32, {F16}, .flags = TO_SCALAR},
    {"s_cvt_hi_f32_f16", upper_half, F32, {U32}, .flags = TO_SCALAR},
    {"s_cvt_f32_i32", f32_from_signed, F32, {I32}, .flags = TO_SCALAR},
    {"s_cvt_f32_u32", f32_from_unsigned, F32, {U32}, .flags = TO_SCALAR},
    {"s_cvt_i32_f32", i32_from_f32, I32, {F32}, .flags = TO_SCALAR},
    {"s_cvt_u32_f32", u32_from_f32, U32, {F32}, .flags = TO_SCALAR},
    {"s_cvt_pk_rtz_f16_f32", pack_halves, U32, {F32, F32}, .flags = TO_SCALAR},
    {0},
};
