// Decodes vector arithmetic: finds the mnemonic's row, and takes the operands and modifiers that the row allows.
#include "vector.h"

#include <stdio.h>

static const struct vector_row *find_row(const char *mnemonic) {
  static const struct vector_row *const tables[] = {isa_integer_rows, isa_float_rows, isa_conversion_rows,
                                                    isa_dot_rows};
  // Either half of a dual instruction means what it does alone.
  char alone[TEXT_SIZE];
  const char *half = isa_after(mnemonic, "v_dual_");
  if (half) snprintf(alone, sizeof alone, "v_%s", half);
  for (size_t i = 0; i < LENGTH(tables); i++) {
    for (const struct vector_row *row = tables[i]; row->names; row++) {
      if (isa_listed(row->names, half ? alone : mnemonic)) return row;
    }
  }
  return NULL;
}

static void select_half(struct operand *operand, bool upper) {
  operand->shift = upper ? 16 : 0;
  operand->width = 16;
}

// take_selection takes one of SDWA's modifiers, which pick a byte or a word of a register.
static void take_selection(struct statement *statement, const char *name, struct operand *operand) {
  static const struct {
    const char *name;
    u8 shift, width;
  } parts[] = {{"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},   {"BYTE_2", 16, 8}, {"BYTE_3", 24, 8},
               {"WORD_0", 0, 16}, {"WORD_1", 16, 16}, {"DWORD", 0, 32}};
  const char *text = isa_take_text(statement, name);
  if (!text) return;
  for (size_t i = 0; i < LENGTH(parts) && operand->type < U64; i++) {
    if (strcmp(text, parts[i].name) != 0) continue;
    operand->shift = parts[i].shift;
    operand->width = parts[i].width;
    return;
  }
  statement->refused = true;
}

// take_parts takes the modifiers that say which part of each register an unpacked instruction means.
static void take_parts(struct statement *statement, struct arithmetic *part) {
  u8 upper[LONGEST_LIST];
  int count = isa_take_list(statement, "op_sel", upper);
  for (int i = 0; i < count; i++) {
    bool is_destination = i == count - 1 && part->compute;
    if (!upper[i]) continue;
    struct operand *operand = is_destination ? &part->to : i < part->source_count ? &part->from[i] : NULL;
    if (operand && bits_in(operand->type) == 16) {
      select_half(operand, true);
    } else {
      statement->refused = true;
    }
  }
  if (part->to.shift) part->to.preserves = true;

  take_selection(statement, "src0_sel", &part->from[0]);
  take_selection(statement, "src1_sel", &part->from[1]);
  take_selection(statement, "dst_sel", &part->to);
  const char *unused = isa_take_text(statement, "dst_unused");
  if (!unused) return;
  part->to.preserves = strcmp(unused, "UNUSED_PRESERVE") == 0;
  if (!part->to.preserves && strcmp(unused, "UNUSED_PAD") != 0) statement->refused = true;
}

static void take_result_modifiers(struct statement *statement, const struct vector_row *row, struct arithmetic *part) {
  bool is_float = row->to == F16 || row->to == F32 || row->to == F64;
  if (is_float) {
    part->clamps = isa_take_flag(statement, "clamp");
    part->scale = isa_take_flag(statement, "div:2") ? 0.5f : isa_take_number(statement, "mul", 0);
  } else if (row->saturating && isa_take_flag(statement, "clamp")) {
    part->compute = row->saturating;
  }
}

// A packed instruction becomes two parts. For each source, op_sel picks the half that the first part reads and neg_lo
// negates it; op_sel_hi and neg_hi do so for the second.
static void split_packed(struct statement *statement, struct vector_instruction *vector) {
  unsigned upper[2] = {isa_take_bits(statement, "op_sel", 0), isa_take_bits(statement, "op_sel_hi", 7)};
  unsigned negated[2] = {isa_take_bits(statement, "neg_lo", 0), isa_take_bits(statement, "neg_hi", 0)};
  vector->part_count = 2;
  vector->parts[1] = vector->parts[0];
  if (strcmp(statement->mnemonic, "v_pk_mov_b32") == 0) { // Each part moves from a source of its own.
    vector->parts[1].from[0] = vector->parts[0].from[1];
    upper[1] = upper[0] >> 1;
  }
  for (int half = 0; half < 2; half++) {
    struct arithmetic *part = &vector->parts[half];
    bool is_wide = bits_in(part->to.type) == 32;
    for (int i = 0; i < part->source_count; i++) {
      struct operand *source = &part->from[i];
      bool reads_upper = upper[half] >> i & 1;
      if (negated[half] >> i & 1) {
        if (source->type != F16 && source->type != F32) statement->refused = true;
        source->flipped ^= is_wide ? 0x80000000 : 0x8000;
      }
      if (!is_wide) {
        select_half(source, reads_upper);
      } else if (reads_upper && source->kind == CONSTANT) {
        source->constant = (i32)source->constant < 0 && (i32)source->constant >= -16 ? UINT32_MAX : 0;
      } else if (reads_upper && ++source->index >= (source->kind == VECTOR ? VECTOR_REGISTERS : SCALAR_REGISTERS)) {
        statement->refused = true;
      }
    }
    if (!is_wide) {
      select_half(&part->to, half);
      part->to.preserves = true;
    } else if ((part->to.index += half) >= VECTOR_REGISTERS) {
      statement->refused = true;
    }
  }
}

// A dot product reads both halves of its sources in one part, so only constants can have them rearranged.
static void take_dot_modifiers(struct statement *statement, struct arithmetic *part) {
  unsigned lower_reads_upper = isa_take_bits(statement, "op_sel", 0);
  unsigned upper_reads_upper = isa_take_bits(statement, "op_sel_hi", 7);
  unsigned lower_negated = isa_take_bits(statement, "neg_lo", 0);
  unsigned upper_negated = isa_take_bits(statement, "neg_hi", 0);
  if (lower_reads_upper || ((lower_negated | upper_negated) && part->to.type != F32)) statement->refused = true;
  for (int i = 0; i < 2; i++) {
    struct operand *source = &part->from[i];
    source->flipped ^= (lower_negated >> i & 1) << 15 | (upper_negated >> i & 1) << 31;
    if (upper_reads_upper >> i & 1) continue;
    if (source->kind != CONSTANT) statement->refused = true;
    source->constant = (source->constant & 0xffff) * 0x10001;
  }
  part->from[2].flipped ^= (lower_negated >> 2 & 1) << 31;
  if (upper_negated >> 2 & 1) statement->refused = true;
}

static void take_sources(struct statement *statement, const struct vector_row *row, struct arithmetic *part) {
  unsigned halves = row->flags & MIXES ? isa_take_bits(statement, "op_sel_hi", 0) : 0;
  unsigned upper = row->flags & MIXES ? isa_take_bits(statement, "op_sel", 0) : 0;
  for (int i = 0; i < 3 && row->from[i]; i++) {
    struct operand *source = &part->from[part->source_count++];
    if (i == 2 && row->flags & ACCUMULATES) {
      *source = part->to;
    } else if (row->from[i] == MASK && isa_after(statement->mnemonic, "v_dual_")) {
      *source = scalar_register(VCC, MASK);
    } else {
      *source = isa_take_modified(statement, halves >> i & 1 ? F16 : row->from[i]);
    }
    if (halves >> i & 1) select_half(source, upper >> i & 1);
    if (source->kind == VECTOR && row->flags & TO_SCALAR) statement->refused = true;
  }
}

static void note_float_types(struct arithmetic *part) {
  part->may_flush = flush_bit(part->to.type, true);
  for (int i = 0; i < part->source_count; i++) part->may_flush |= flush_bit(part->from[i].type, false);
}

static void decode_part(struct statement *statement, const struct vector_row *row, struct vector_instruction *vector) {
  struct arithmetic *part = &vector->parts[vector->part_count++];
  part->compute = row->compute;
  part->test = row->carry;
  part->always_flushes = row->flags & FLUSHES ? FLUSH_F32_SOURCE | FLUSH_F32_RESULT : 0;
  part->to = isa_take_destination(statement, row->to, row->flags & TO_SCALAR ? SCALAR : VECTOR);
  if (bits_in(row->to) == 16) {
    select_half(&part->to, part->to.shift || row->flags & TO_UPPER);
    part->to.preserves = statement->arch->generation >= 10 || row->flags & KEEPS_HALF;
  }
  if (row->carry) vector->mask_to = isa_take_destination(statement, MASK, SCALAR);
  take_sources(statement, row, part);
  take_result_modifiers(statement, row, part);
  note_float_types(part);
  if (row->flags & PACKED) {
    split_packed(statement, vector);
  } else if (row->flags & DOT) {
    take_dot_modifiers(statement, part);
  } else {
    take_parts(statement, part);
    if (row->flags & ACCUMULATES && part->to.shift) select_half(&part->from[2], true);
  }
}

static void decode_comparison(struct statement *statement, const struct comparison *comparison,
                              struct vector_instruction *vector) {
  struct arithmetic *part = &vector->parts[vector->part_count++];
  vector->inverts = comparison->inverts;
  vector->sets_exec = comparison->sets_exec;
  if (comparison->is_scalar) {
    part->to = scalar_register(SCC, U32);
  } else if (comparison->sets_exec && statement->arch->generation >= 10) {
    vector->mask_to = scalar_register(DISCARDED, MASK);
  } else {
    vector->mask_to = isa_take_destination(statement, MASK, SCALAR);
  }
  part->test = comparison->test;
  part->source_count = 2;
  for (int i = 0; i < 2; i++) part->from[i] = isa_take_modified(statement, comparison->from[i]);
  take_parts(statement, part);
  note_float_types(part);
}

bool isa_decode_vector(struct statement *statement, struct instruction *instruction) {
  struct vector_instruction *vector = &instruction->vector;
  struct comparison comparison;
  const struct vector_row *row;
  if (isa_find_comparison(statement->mnemonic, &comparison)) {
    decode_comparison(statement, &comparison, vector);
    instruction->role = COMPARES;
    if (comparison.is_scalar) instruction->run = isa_run_to_scalar;
  } else if ((row = isa_mixed_sign_dot(statement)) || (row = find_row(statement->mnemonic))) {
    decode_part(statement, row, vector);
    vector->indexed = row->flags & FROM_INDEXED ? INDEX_SOURCE : row->flags & TO_INDEXED ? INDEX_DESTINATION : 0;
    vector->inexact = row->flags & INEXACT;
    if (row->carry && row->to == U32) instruction->role = row->from[2] == MASK ? TAKES_CARRY : MAKES_CARRY;
    if (vector->inexact) instruction->run = isa_run_inexact;
    if (row->flags & TO_SCALAR) instruction->run = isa_run_to_scalar;
    if (row->run) instruction->run = row->run;
  } else {
    return false;
  }
  memcpy(instruction->watched, vector->parts[0].from, sizeof instruction->watched);
  instruction->permutation = isa_take_permutation(statement);
  if (instruction->permutation && vector->parts[0].from[0].kind != VECTOR) statement->refused = true;
  if (!instruction->run) instruction->run = isa_is_plain(instruction) ? isa_run_plain : isa_run_vector;
  return true;
}

// Only waves of 32 may use a dual instruction. A wave of 64 meets one in code built for the other size.
static void run_dual(struct wave *wave, struct instruction *instruction) {
  if (wave->lanes != 32) isa_refuse(wave, instruction);
  if (instruction->vector.inexact) {
    isa_run_inexact(wave, instruction);
  } else {
    isa_run_vector(wave, instruction);
  }
}

bool isa_decode_dual(struct statement *statement, struct instruction *instruction) {
  const struct vector_row *row = find_row(statement->mnemonic);
  if (!isa_after(instruction->text, "v_dual_") || !row || row->flags & PACKED) return false;
  decode_part(statement, row, &instruction->vector);
  instruction->vector.inexact |= (row->flags & INEXACT) != 0;
  instruction->run = run_dual;
  return true;
}
