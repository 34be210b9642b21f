// The text of one instruction, taken apart, and the decoders that give it meaning.
//
// A decoder takes each operand and modifier that it understands. If any is left over, or is of the wrong kind, the
// instruction is not on the allow-list.
#pragma once

#include "wave.h"

enum { TEXT_SIZE = 256, MOST_OPERANDS = 6, MOST_MODIFIERS = 12, LONGEST_LIST = 8 };

// An operand as it is written. What a constant means depends on the type with which it is read.
struct written_operand {
  enum { OFF, NULL_REGISTER, SCALAR_REGISTER, VECTOR_REGISTER, INTEGER, LITERAL, REAL, APERTURE } form;
  u64 number; // a register's index, or a constant's bits
  bool negated, absolute, extended, upper_half;
};

struct statement {
  const struct arch *arch;
  u32 first_word; // of the encoding. The text of a few fields changes between releases, and their bits do not.
  char words[TEXT_SIZE];
  const char *mnemonic; // without the suffix that names the encoding
  struct written_operand operands[MOST_OPERANDS];
  const char *modifiers[MOST_MODIFIERS];
  int operand_count, operands_taken, modifier_count;
  bool refused;
};

void isa_parse(struct statement *statement, const char *text, size_t length);
// isa_understood reports whether the whole statement has been taken.
bool isa_understood(const struct statement *statement);

// These take the next operand, which must be of one of the kinds. Only isa_take_modified accepts neg, abs and the like.
struct operand isa_take(struct statement *statement, enum type type, enum kind kinds);
struct operand isa_take_modified(struct statement *statement, enum type type);
struct operand isa_take_destination(struct statement *statement, enum type type, enum kind kind);
// isa_take_registers takes an operand of count registers.
struct operand isa_take_registers(struct statement *statement, enum kind kind, unsigned count);

// These take a modifier if it is there: "clamp", "dst_sel:WORD_1", "offset:16" and "op_sel:[0,1]".
bool isa_take_flag(struct statement *statement, const char *name);
const char *isa_take_text(struct statement *statement, const char *name);
i64 isa_take_number(struct statement *statement, const char *name, i64 otherwise);
int isa_take_list(struct statement *statement, const char *name, u8 items[LONGEST_LIST]);
// isa_take_bits gives a list of zeros and ones as a number, with the first item in the lowest bit.
unsigned isa_take_bits(struct statement *statement, const char *name, unsigned otherwise);

// isa_listed reports whether a name is one of those in a list that is separated by spaces.
bool isa_listed(const char *names, const char *name);
// isa_after gives the rest of a text that starts with a prefix, and otherwise NULL.
const char *isa_after(const char *text, const char *prefix);

static inline struct operand scalar_register(unsigned index, enum type type) {
  return (struct operand){.kind = SCALAR, .type = type, .index = index};
}

// Each family's decoder reports whether the mnemonic is one of its own.
typedef bool decoder(struct statement *statement, struct instruction *instruction);
decoder isa_decode_control, isa_decode_scalar, isa_decode_memory, isa_decode_cross_lane, isa_decode_vector;
// isa_decode_dual adds the second half to an instruction whose first half has been decoded.
decoder isa_decode_dual;
// isa_take_permutation takes the modifiers of DPP. It gives NULL if there are none.
struct permutation *isa_take_permutation(struct statement *statement);

// disassemble.c

enum { LONGEST_ENCODING = 20 };
// isa_disassemble gives the size of the instruction at the start of bytes and writes its text, or gives 0.
size_t isa_disassemble(const struct arch *arch, const u8 *bytes, size_t size, char text[TEXT_SIZE]);
