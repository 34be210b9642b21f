// An instruction in the form in which it runs. It is decoded once, and shared by all waves and threads.
#pragma once

#include "isa.h"
#include "numbers.h"

enum { MOST_LANES = 64 };

// Scalar registers have the numbers of the hardware up to EXEC. Those after it are the interpreter's own.
enum {
  VCC = 106,
  TTMP = 108,
  M0 = 124,
  EXEC = 126,
  FLAT_SCRATCH = 128,
  DISCARDED = 130, // receives what is written to "null"
  SCC = 132,
  SCALAR_REGISTERS = 134,
};
// The accumulation registers a0 to a255 follow v0 to v255.
enum { FIRST_ACCUMULATOR = 256, VECTOR_REGISTERS = 512 };

// How an instruction reads or writes an operand. Types narrower than 32 bits are widened to it for the arithmetic.
enum type {
  NO_TYPE,
  U16,
  I16,
  F16,
  HALF_BITS, // a half that is not widened
  U32,
  I32,
  F32,
  HALF_PAIR,   // two halves in one register
  BFLOAT_PAIR, // two bfloat16 in one register
  U64,
  I64,
  F64,
  MASK, // a bit for each lane, in one or two scalar registers
};

static inline unsigned bits_in(enum type type) { return type < U32 ? 16 : type < U64 ? 32 : 64; }

// The kinds are bits, so that a set of them can say what an instruction accepts.
enum kind { ABSENT = 1, SCALAR = 2, VECTOR = 4, CONSTANT = 8, UNIFORM = SCALAR | CONSTANT, ANY = UNIFORM | VECTOR };

struct operand {
  u64 constant;
  u32 cleared, flipped; // the sign bits that abs and neg act on, in the value's top word
  u16 index;            // of the first register
  u8 kind, type;
  u8 shift, width; // the part of the register that is meant; a width of 0 is the whole of the type
  bool extends;    // A source's part is sign-extended.
  bool preserves;  // A destination's other bits are kept, not cleared.
};

// Vector arithmetic works on a block of 32 lanes at a time. The upper words of 64-bit values lie MOST_LANES further on.
enum { BLOCK = 32 };
typedef void block_function(u32 *result, const u32 *a, const u32 *b, const u32 *c);
typedef u32 block_test(const u32 *a, const u32 *b, const u32 *c); // gives a bit for each lane

// The sizes of floats whose denormals a wave's mode can flush, separately for sources and results.
enum { FLUSH_F32_SOURCE = 1, FLUSH_F32_RESULT = 2, FLUSH_OTHER_SOURCE = 4, FLUSH_OTHER_RESULT = 8 };

static inline unsigned flush_bit(enum type type, bool of_result) {
  unsigned of_source = type == F32 ? FLUSH_F32_SOURCE : type == F16 || type == F64 ? FLUSH_OTHER_SOURCE : 0;
  return of_source << of_result;
}

struct arithmetic {
  block_function *compute; // absent in a comparison
  block_test *test;        // a comparison, or the carry
  struct operand to, from[3];
  u8 source_count;
  u8 may_flush;      // FLUSH_ bits that matter to its types
  u8 always_flushes; // FLUSH_ bits that hold whatever the mode
  bool clamps;       // a float to [0, 1]
  f32 scale;         // 0 for none
};

// DPP: each lane takes its first source from another lane.
struct permutation {
  int8_t source[MOST_LANES]; // -1 for none
  u64 enabled;
  bool reads_inactive; // A lane that is switched off can be a source.
  bool fills_zero;     // A lane without a source reads 0. Otherwise it is not written.
};

struct vector_instruction {
  struct arithmetic parts[2]; // Packed and dual instructions have two.
  struct operand mask_to;     // receives the test's bits
  u8 part_count;
  u8 indexed;   // INDEX_ bits: the operands to whose register number m0 is added
  bool inverts; // the test's bits
  bool sets_exec, inexact;
};
enum { INDEX_SOURCE = 1, INDEX_DESTINATION = 8 };

struct scalar_instruction {
  u64 (*compute)(u64 a, u64 b, u64 scc);
  struct operand to, from[2];
  u8 scc_rule, form;
};

struct memory_instruction {
  const struct access *access;
  struct operand to, data[2];
  struct operand lane_address, base, scalar_offset;
  i64 offsets[2];
  u8 space;
  bool coherent;
};

struct control_instruction {
  struct operand to, from[3];
  struct instruction *target; // of a branch, once it has been taken
  u32 detail;
};

// What an instruction tells watch.c about whether a loop is getting anywhere.
enum role { NO_ROLE, COMPARES, MAKES_CARRY, TAKES_CARRY, BRANCHES, READS_CLOCK };

struct wave;
typedef void run_function(struct wave *, struct instruction *);

struct instruction {
  run_function *run;
  struct instruction *following; // After one that ends a run, it is absent until a wave gets there.
  union {
    struct vector_instruction vector;
    struct scalar_instruction scalar;
    struct memory_instruction memory;
    struct control_instruction control;
  };
  struct permutation *permutation;
  u64 address;
  u8 size, role;
  bool ends_run;             // It may go elsewhere than to the following instruction.
  bool inexact_noted;        // The note about it has been written.
  struct operand watched[2]; // the sources that matter to its role
  struct instruction *same_hash;
  char text[];
};

// An entry of the allow-list of archs.
struct arch {
  const char *name;
  int generation;
  bool packs_ids; // The three ids of a work-item share v0.
};
