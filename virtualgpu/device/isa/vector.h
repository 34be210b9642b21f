// What the families of vector arithmetic share: how to define an operation, and the rows of their tables.
#pragma once

#include "syntax.h"

// HOT marks code on which most kernels spend their time. It is compiled a second time for a newer processor, and the
// loader picks one. Sanitizers cannot run so early.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define HOT_WITH(extension)
#define INDEPENDENT_LANES
#else
#define HOT_WITH(extension) __attribute__((target_clones(extension, "default")))
#define INDEPENDENT_LANES _Pragma("GCC ivdep") // Two registers are the same or do not overlap.
#endif
#define HOT HOT_WITH("avx2")

#define EACH_OF_BLOCK(lane) INDEPENDENT_LANES for (int lane = 0; lane < BLOCK; lane++)

// Room for one block of a 32-bit or 64-bit value, laid out as in the registers.
struct block {
  _Alignas(32) u32 words[MOST_LANES + BLOCK];
};

static inline u32 get_u32(const u32 *lane) { return *lane; }
static inline i32 get_i32(const u32 *lane) { return *lane; }
static inline f32 get_f32(const u32 *lane) { return f32_of(*lane); }
static inline u64 get_u64(const u32 *lane) { return *lane | (u64)lane[MOST_LANES] << 32; }
static inline i64 get_i64(const u32 *lane) { return get_u64(lane); }
static inline f64 get_f64(const u32 *lane) { return f64_of(get_u64(lane)); }

static inline void put_u32(u32 *lane, u32 value) { *lane = value; }
static inline void put_i32(u32 *lane, i32 value) { *lane = value; }
static inline void put_f32(u32 *lane, f32 value) { *lane = bits_of_f32(value); }
static inline void put_u64(u32 *lane, u64 value) {
  lane[0] = (u32)value;
  lane[MOST_LANES] = value >> 32;
}
static inline void put_i64(u32 *lane, i64 value) { put_u64(lane, value); }
static inline void put_f64(u32 *lane, f64 value) { put_u64(lane, bits_of_f64(value)); }

// 1 << lane, as a table, because SSE cannot shift each lane by its own amount.
extern const u32 isa_lane_bits[BLOCK] __attribute__((visibility("hidden")));

#define READ_SOURCES(A, B, C)                                                                                          \
  __attribute__((unused)) A a = get_##A(first + lane);                                                                 \
  __attribute__((unused)) B b = get_##B(second + lane);                                                                \
  __attribute__((unused)) C c = get_##C(third + lane)

// MIXED defines a block_function from an expression in a, b and c, which have the C types A, B and C.
#define MIXED(name, Result, A, B, C, expression)                                                                       \
  static void name(u32 *result, const u32 *first, const u32 *second, const u32 *third) {                               \
    EACH_OF_BLOCK(lane) {                                                                                              \
      READ_SOURCES(A, B, C);                                                                                           \
      put_##Result(result + lane, (expression));                                                                       \
    }                                                                                                                  \
  }
#define OPERATION(name, Type, expression) MIXED(name, Type, Type, Type, Type, expression)

// TEST defines a block_test likewise.
#define TEST(name, A, B, C, condition)                                                                                 \
  static u32 name(const u32 *first, const u32 *second, const u32 *third) {                                             \
    u32 bits = 0;                                                                                                      \
    EACH_OF_BLOCK(lane) {                                                                                              \
      READ_SOURCES(A, B, C);                                                                                           \
      bits |= isa_lane_bits[lane] & -(u32)(condition);                                                                 \
    }                                                                                                                  \
    return bits;                                                                                                       \
  }

enum vector_flag {
  ACCUMULATES = 1 << 0, // The destination is also the last source.
  KEEPS_HALF = 1 << 1,  // A 16-bit result leaves the other half of its register alone even on gfx9.
  PACKED = 1 << 2,      // It works on two values side by side.
  MIXES = 1 << 3,       // Modifiers say which of its sources are halves.
  TO_UPPER = 1 << 4,    // The result goes to the upper half of its register.
  DOT = 1 << 5,         // It has the modifiers of a packed instruction, and one result.
  INEXACT = 1 << 6,     // Hardware's result may differ in the last bits.
  FLUSHES = 1 << 7,     // It flushes f32 denormals whatever the mode.
  TO_SCALAR = 1 << 8,   // Its sources are uniform, and its destination is a scalar register.
  FROM_INDEXED = 1 << 9,
  TO_INDEXED = 1 << 10,
};

struct vector_row {
  const char *names;
  block_function *compute;
  u8 to, from[3];
  u16 flags;
  block_function *saturating; // replaces compute under the modifier clamp, if the result is an integer
  block_test *carry;          // If there is one, the second operand receives it.
  run_function *run;          // replaces the usual one
};

// Each table ends with a row that has no names.
extern const struct vector_row isa_integer_rows[], isa_float_rows[], isa_conversion_rows[], isa_dot_rows[];

// compare.c
struct comparison {
  block_test *test;
  u8 from[2];
  bool inverts, sets_exec, is_scalar;
};
// isa_find_comparison reports whether a mnemonic is that of a comparison.
bool isa_find_comparison(const char *mnemonic, struct comparison *comparison);

// dot.c
// isa_mixed_sign_dot gives the row of v_dot4_i32_iu8 or v_dot8_i32_iu4 whose signs the modifiers ask for, or NULL.
const struct vector_row *isa_mixed_sign_dot(struct statement *statement);

// vector.c
run_function isa_run_vector, isa_run_inexact, isa_run_to_scalar;
// isa_run_plain is a faster isa_run_vector for the instructions that isa_is_plain accepts.
run_function isa_run_plain;
bool isa_is_plain(const struct instruction *instruction);
