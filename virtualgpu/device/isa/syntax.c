// Reads the text of an instruction, as LLVM's disassembler writes it.
#include "syntax.h"

#include <stdio.h>

const char *isa_after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool isa_listed(const char *names, const char *name) {
  size_t length = strlen(name);
  if (length == 0) return false;
  for (const char *found = strstr(names, name); found; found = strstr(found + 1, name)) {
    if ((found == names || found[-1] == ' ') && (found[length] == '\0' || found[length] == ' ')) return true;
  }
  return false;
}

// skip moves past a prefix, and reports whether it was there.
static bool skip(const char **text, const char *prefix) {
  const char *rest = isa_after(*text, prefix);
  if (rest) *text = rest;
  return rest != NULL;
}

// read_number moves past a decimal or hexadecimal number. It avoids strtol, which glibc 2.38 renames.
static bool read_number(const char **text, u64 *number) {
  static const char digits[] = "0123456789abcdef";
  bool negative = skip(text, "-");
  unsigned base = skip(text, "0x") ? 16 : 10;
  const char *start = *text;
  u64 value = 0;
  for (const char *digit; (digit = memchr(digits, **text, base)); ++*text) value = value * base + (digit - digits);
  *number = negative ? -value : value;
  return *text != start;
}

static bool read_named(const char *text, struct written_operand *operand) {
  static const struct {
    const char *names;
    int form;
    u64 number;
  } named[] = {
      {"off", OFF, 0},
      {"null", NULL_REGISTER, 0},
      {"vcc vcc_lo", SCALAR_REGISTER, VCC},
      {"vcc_hi", SCALAR_REGISTER, VCC + 1},
      {"exec exec_lo", SCALAR_REGISTER, EXEC},
      {"exec_hi", SCALAR_REGISTER, EXEC + 1},
      {"m0", SCALAR_REGISTER, M0},
      {"flat_scratch flat_scratch_lo", SCALAR_REGISTER, FLAT_SCRATCH},
      {"flat_scratch_hi", SCALAR_REGISTER, FLAT_SCRATCH + 1},
      {"src_scc", SCALAR_REGISTER, SCC},
      {"src_shared_base", APERTURE, (u64)ISA_SHARED_APERTURE << 32},
      {"src_private_base", APERTURE, (u64)ISA_PRIVATE_APERTURE << 32},
  };
  for (size_t i = 0; i < LENGTH(named); i++) {
    if (!isa_listed(named[i].names, text)) continue;
    operand->form = named[i].form;
    operand->number = named[i].number;
    return true;
  }
  return false;
}

static bool read_constant(const char *text, struct written_operand *operand) {
  static const struct {
    const char *names;
    f64 value;
  } reals[] = {
      {"0.5", 0.5}, {"1.0", 1}, {"2.0", 2}, {"4.0", 4}, {"0.15915494 0.15915494309189532", 0x1.45f306dc9c882p-3}};
  bool negative = text[0] == '-';
  for (size_t i = 0; i < LENGTH(reals); i++) {
    if (!isa_listed(reals[i].names, text + negative)) continue;
    operand->form = REAL;
    operand->number = bits_of_f64(negative ? -reals[i].value : reals[i].value);
    return true;
  }
  operand->form = isa_after(text, "0x") ? LITERAL : INTEGER;
  return read_number(&text, &operand->number) && *text == '\0';
}

// read_register reads the likes of s4, v[2:3] and v1.h.
static bool read_register(const char *text, struct written_operand *operand) {
  static const struct {
    const char *prefix;
    int form;
    unsigned first, count;
  } files[] = {
      {"s", SCALAR_REGISTER, 0, VCC},
      {"ttmp", SCALAR_REGISTER, TTMP, M0 - TTMP},
      {"v", VECTOR_REGISTER, 0, FIRST_ACCUMULATOR},
      {"a", VECTOR_REGISTER, FIRST_ACCUMULATOR, VECTOR_REGISTERS - FIRST_ACCUMULATOR},
  };
  for (size_t i = 0; i < LENGTH(files); i++) {
    if (!skip(&text, files[i].prefix)) continue;
    bool is_range = skip(&text, "[");
    u64 first;
    if (!read_number(&text, &first)) return false;
    u64 last = first;
    if (is_range && !(skip(&text, ":") && read_number(&text, &last) && skip(&text, "]"))) return false;
    operand->upper_half = skip(&text, ".h");
    skip(&text, ".l");
    operand->form = files[i].form;
    operand->number = files[i].first + first;
    return *text == '\0' && first <= last && last < files[i].count;
  }
  return false;
}

// unwrap removes an opening and a closing from around a text, and reports whether they were there.
static bool unwrap(char **text, const char *opening, char closing) {
  size_t length = strlen(*text);
  if (!isa_after(*text, opening) || length <= strlen(opening) || (*text)[length - 1] != closing) return false;
  (*text)[length - 1] = '\0';
  *text += strlen(opening);
  return true;
}

static bool read_operand(const char *word, struct written_operand *operand) {
  char copy[TEXT_SIZE];
  char *text = strcpy(copy, word);
  *operand = (struct written_operand){.negated = text[0] == '-' && (text[1] < '0' || text[1] > '9')};
  text += operand->negated;
  operand->negated |= unwrap(&text, "neg(", ')');
  operand->absolute = unwrap(&text, "|", '|');
  operand->extended = unwrap(&text, "sext(", ')');
  unwrap(&text, "lit(", ')');
  return read_register(text, operand) || read_named(text, operand) || read_constant(text, operand);
}

// cut_word ends the word at the start of a text, and gives what follows. Brackets keep a word together.
static char *cut_word(char *text) {
  for (int depth = 0; *text && (depth > 0 || !strchr(" \t,", *text)); text++) {
    depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
  }
  if (*text) *text++ = '\0';
  return text + strspn(text, " \t,");
}

static void cut_encoding(char *mnemonic) {
  for (char *suffix; (suffix = strrchr(mnemonic, '_')) && isa_listed("_e32 _e64 _sdwa _dpp", suffix);) *suffix = '\0';
}

void isa_parse(struct statement *statement, const char *text, size_t length) {
  snprintf(statement->words, sizeof statement->words, "%.*s", (int)length, text);
  char *word = statement->words + strspn(statement->words, " \t");
  char *rest = cut_word(word);
  cut_encoding(word);
  statement->mnemonic = word;
  while (*rest && *rest != ';') {
    word = rest;
    rest = cut_word(word);
    struct written_operand operand;
    if (read_operand(word, &operand) && statement->operand_count < MOST_OPERANDS) {
      statement->operands[statement->operand_count++] = operand;
    } else if (statement->modifier_count < MOST_MODIFIERS) {
      statement->modifiers[statement->modifier_count++] = word;
    } else {
      statement->refused = true;
    }
  }
}

bool isa_understood(const struct statement *statement) {
  return !statement->refused && statement->operands_taken == statement->operand_count && statement->modifier_count == 0;
}

// constant_bits gives the bits that the hardware supplies for a constant of a type.
static u64 constant_bits(const struct written_operand *written, enum type type) {
  u64 bits = written->number;
  if (written->form == REAL) {
    f64 value = f64_of(bits);
    if (type == F16 || type == HALF_BITS || type == HALF_PAIR) return to_half((f32)value);
    if (type == BFLOAT_PAIR) return bits_of_f32((f32)value) >> 16;
    return bits_in(type) == 64 ? bits : bits_of_f32((f32)value);
  }
  if (written->form == LITERAL && bits <= UINT32_MAX) {
    if (type == F64) return bits << 32;
    if (type == I64) return sign_extended(bits, 32);
  }
  return bits_in(type) == 64 ? bits : (u32)bits;
}

static void require_room(struct statement *statement, struct operand *operand, unsigned count) {
  unsigned registers = operand->kind == VECTOR ? VECTOR_REGISTERS : SCALAR_REGISTERS;
  if (operand->index + count > registers) statement->refused = true;
}

static struct operand take_operand(struct statement *statement, enum type type, enum kind kinds) {
  struct operand operand = {.kind = ABSENT, .type = type};
  if (statement->operands_taken == statement->operand_count) {
    statement->refused = true;
    return operand;
  }
  const struct written_operand *written = &statement->operands[statement->operands_taken++];
  if (written->form == SCALAR_REGISTER || written->form == VECTOR_REGISTER) {
    operand.kind = written->form == SCALAR_REGISTER ? SCALAR : VECTOR;
    operand.index = written->number;
    require_room(statement, &operand, bits_in(type) == 64 ? 2 : 1);
  } else if (written->form != OFF) {
    operand.kind = CONSTANT;
    operand.constant = constant_bits(written, type);
  }
  u32 sign = bits_in(type) == 16 ? 0x8000 : 0x80000000;
  operand.cleared = written->absolute ? sign : 0;
  operand.flipped = written->negated ? sign : 0;
  operand.extends = written->extended;
  if (written->upper_half) operand.shift = operand.width = 16;
  if (!(operand.kind & kinds) || (written->form == APERTURE && bits_in(type) != 64)) statement->refused = true;
  return operand;
}

struct operand isa_take_modified(struct statement *statement, enum type type) {
  return take_operand(statement, type, type == MASK ? UNIFORM : ANY);
}

struct operand isa_take(struct statement *statement, enum type type, enum kind kinds) {
  struct operand operand = take_operand(statement, type, kinds);
  if (operand.cleared || operand.flipped || operand.extends) statement->refused = true;
  if (operand.shift && bits_in(type) != 16) statement->refused = true;
  return operand;
}

struct operand isa_take_destination(struct statement *statement, enum type type, enum kind kind) {
  int next = statement->operands_taken;
  if (kind == SCALAR && next < statement->operand_count && statement->operands[next].form == NULL_REGISTER) {
    statement->operands_taken++;
    return scalar_register(DISCARDED, type);
  }
  return isa_take(statement, type, kind);
}

struct operand isa_take_registers(struct statement *statement, enum kind kind, unsigned count) {
  struct operand operand = isa_take(statement, U32, kind);
  require_room(statement, &operand, count);
  return operand;
}

// take_modifier removes the modifier in which a name is followed by a separator, and gives what follows the name.
static const char *take_modifier(struct statement *statement, const char *name, char separator) {
  for (int i = 0; i < statement->modifier_count; i++) {
    const char *rest = isa_after(statement->modifiers[i], name);
    if (!rest || *rest != separator) continue;
    statement->modifiers[i] = statement->modifiers[--statement->modifier_count];
    return rest;
  }
  return NULL;
}

bool isa_take_flag(struct statement *statement, const char *name) { return take_modifier(statement, name, '\0'); }

const char *isa_take_text(struct statement *statement, const char *name) {
  const char *rest = take_modifier(statement, name, ':');
  return rest ? rest + 1 : NULL;
}

i64 isa_take_number(struct statement *statement, const char *name, i64 otherwise) {
  const char *text = isa_take_text(statement, name);
  if (!text) return otherwise;
  u64 number;
  if (!read_number(&text, &number) || *text) statement->refused = true;
  return number;
}

int isa_take_list(struct statement *statement, const char *name, u8 items[LONGEST_LIST]) {
  const char *text = isa_take_text(statement, name);
  if (!text) return 0;
  int count = 0;
  u64 item;
  while (count < LONGEST_LIST && skip(&text, count == 0 ? "[" : ",") && read_number(&text, &item)) {
    items[count++] = item % LONGEST_LIST;
  }
  if (strcmp(text, "]") != 0) statement->refused = true;
  return count;
}

unsigned isa_take_bits(struct statement *statement, const char *name, unsigned otherwise) {
  u8 items[LONGEST_LIST];
  int count = isa_take_list(statement, name, items);
  unsigned bits = 0;
  for (int i = 0; i < count; i++) bits |= (items[i] & 1u) << i;
  return count > 0 ? bits : otherwise;
}
