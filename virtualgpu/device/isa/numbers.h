// Bits, and the formats of numbers that the host lacks.
#pragma once

#include "../core/base.h"

#include <math.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

static inline u64 low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : ((u64)1 << count) - 1; }

// sign_extended reads the low bits of a value as a signed number.
static inline i64 sign_extended(u64 value, unsigned count) {
  if (count == 0) return 0;
  unsigned unused = count < 64 ? 64 - count : 0;
  return (i64)(value << unused) >> unused;
}

static inline i64 clamped(i64 value, i64 least, i64 most) {
  return value < least ? least : value > most ? most : value;
}

static inline u32 reversed(u32 value) {
  value = (value >> 1 & 0x55555555) | (value & 0x55555555) << 1;
  value = (value >> 2 & 0x33333333) | (value & 0x33333333) << 2;
  value = (value >> 4 & 0x0f0f0f0f) | (value & 0x0f0f0f0f) << 4;
  return __builtin_bswap32(value);
}

// These three give -1 if there is no such bit.
static inline i32 trailing_zeros(u64 value) { return value ? __builtin_ctzll(value) : -1; }
static inline i32 leading_zeros(u64 value, int size) { return value ? __builtin_clzll(value) - (64 - size) : -1; }
static inline i32 leading_signs(i64 value, int size) { return leading_zeros(value < 0 ? ~value : value, size); }

typedef union {
  u32 bits;
  f32 value;
} single_bits;
typedef union {
  u64 bits;
  f64 value;
} double_bits;

static inline f32 f32_of(u32 bits) { return (single_bits){.bits = bits}.value; }
static inline f64 f64_of(u64 bits) { return (double_bits){.bits = bits}.value; }
static inline u32 bits_of_f32(f32 value) { return (single_bits){.value = value}.bits; }
static inline u64 bits_of_f64(f64 value) { return (double_bits){.value = value}.bits; }

// from_half widens the half in the low 16 bits, which is exact.
static inline f32 from_half(u32 half) {
  u32 sign = (half & 0x8000) << 16;
  u32 size = (half & 0x7fff) << 13;
  if (size >= 0x7c00 << 13) return f32_of(sign | 0x7f800000 | size);
  if (size < 0x0400 << 13) return f32_of(sign | bits_of_f32((i32)(half & 0x3ff) * 0x1p-24f));
  return f32_of(sign | (size + ((127 - 15) << 23)));
}

// to_half rounds to the nearest half, and a tie to the even one.
static inline u32 to_half(f32 value) {
  u32 sign = bits_of_f32(value) >> 16 & 0x8000;
  u32 size = bits_of_f32(value) & 0x7fffffff;
  if (size > 0x7f800000) return sign | 0x7e00 | (size >> 13 & 0x3ff);
  if (size >= bits_of_f32(65520.0f)) return sign | 0x7c00;
  // The last bit of 0.5 is worth the smallest half, so the host's addition does the rounding of a denormal.
  if (size < bits_of_f32(0x1p-14f)) return sign | (bits_of_f32(f32_of(size) + 0.5f) - bits_of_f32(0.5f));
  return sign | (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}

static inline f32 from_bfloat(u32 bfloat) { return f32_of(bfloat << 16); }

static inline u32 to_bfloat(f32 value) {
  u32 bits = bits_of_f32(value);
  if (isnan(value)) return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// lesser and greater ignore one NaN, and put -0 below +0.
static inline f64 lesser(f64 a, f64 b) { return isnan(a) ? b : isnan(b) || a < b || (a == b && signbit(a)) ? a : b; }
static inline f64 greater(f64 a, f64 b) { return isnan(a) ? b : isnan(b) || a > b || (a == b && signbit(b)) ? a : b; }
