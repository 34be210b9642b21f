// Decodes loads, stores and atomic operations. A mnemonic is a prefix, which names the space, and a row's name.
#include "memory.h"

static const struct access transfers[] = {
    {"load_ubyte load_u8", "read_u8 load_u8", LOAD, 1, 0, NULL},
    {"load_sbyte load_i8", "read_i8 load_i8", LOAD, 1, SIGNED, NULL},
    {"load_ushort load_u16", "read_u16 load_u16", LOAD, 2, 0, NULL},
    {"load_sshort load_i16", "read_i16 load_i16", LOAD, 2, SIGNED, NULL},
    {"load_dword load_b32", "read_b32 load_b32", LOAD, 4, 0, NULL},
    {"load_dwordx2 load_b64", "read_b64 load_b64", LOAD, 8, 0, NULL},
    {"load_dwordx3 load_b96", "read_b96 load_b96", LOAD, 12, 0, NULL},
    {"load_dwordx4 load_b128", "read_b128 load_b128", LOAD, 16, 0, NULL},
    {"load_ubyte_d16 load_d16_u8", "read_u8_d16 load_u8_d16", LOAD, 1, LOWER_HALF, NULL},
    {"load_sbyte_d16 load_d16_i8", "read_i8_d16 load_i8_d16", LOAD, 1, LOWER_HALF | SIGNED, NULL},
    {"load_short_d16 load_d16_b16", "read_u16_d16 load_u16_d16", LOAD, 2, LOWER_HALF, NULL},
    {"load_ubyte_d16_hi load_d16_hi_u8", "read_u8_d16_hi load_u8_d16_hi", LOAD, 1, UPPER_HALF, NULL},
    {"load_sbyte_d16_hi load_d16_hi_i8", "read_i8_d16_hi load_i8_d16_hi", LOAD, 1, UPPER_HALF | SIGNED, NULL},
    {"load_short_d16_hi load_d16_hi_b16", "read_u16_d16_hi load_u16_d16_hi", LOAD, 2, UPPER_HALF, NULL},
    {"", "read2_b32 load_2addr_b32", LOAD, 4, TWICE, NULL},
    {"", "read2_b64 load_2addr_b64", LOAD, 8, TWICE, NULL},
    {"", "read2st64_b32 load_2addr_stride64_b32", LOAD, 4, TWICE | FAR_APART, NULL},
    {"", "read2st64_b64 load_2addr_stride64_b64", LOAD, 8, TWICE | FAR_APART, NULL},

    {"store_byte store_b8", "write_b8 store_b8", STORE, 1, 0, NULL},
    {"store_short store_b16", "write_b16 store_b16", STORE, 2, 0, NULL},
    {"store_dword store_b32", "write_b32 store_b32", STORE, 4, 0, NULL},
    {"store_dwordx2 store_b64", "write_b64 store_b64", STORE, 8, 0, NULL},
    {"store_dwordx3 store_b96", "write_b96 store_b96", STORE, 12, 0, NULL},
    {"store_dwordx4 store_b128", "write_b128 store_b128", STORE, 16, 0, NULL},
    {"store_byte_d16_hi store_d16_hi_b8", "write_b8_d16_hi store_b8_d16_hi", STORE, 1, UPPER_HALF, NULL},
    {"store_short_d16_hi store_d16_hi_b16", "write_b16_d16_hi store_b16_d16_hi", STORE, 2, UPPER_HALF, NULL},
    {"", "write2_b32 store_2addr_b32", STORE, 4, TWICE, NULL},
    {"", "write2_b64 store_2addr_b64", STORE, 8, TWICE, NULL},
    {"", "write2st64_b32 store_2addr_stride64_b32", STORE, 4, TWICE | FAR_APART, NULL},
    {"", "write2st64_b64 store_2addr_stride64_b64", STORE, 8, TWICE | FAR_APART, NULL},
    {0},
};

static const struct access scalar_loads[] = {
    {"s_load_u8", "", LOAD, 1, 0, NULL},
    {"s_load_i8", "", LOAD, 1, SIGNED, NULL},
    {"s_load_u16", "", LOAD, 2, 0, NULL},
    {"s_load_i16", "", LOAD, 2, SIGNED, NULL},
    {"s_load_dword s_load_b32", "", LOAD, 4, 0, NULL},
    {"s_load_dwordx2 s_load_b64", "", LOAD, 8, 0, NULL},
    {"s_load_b96", "", LOAD, 12, 0, NULL},
    {"s_load_dwordx4 s_load_b128", "", LOAD, 16, 0, NULL},
    {"s_load_dwordx8 s_load_b256", "", LOAD, 32, 0, NULL},
    {"s_load_dwordx16 s_load_b512", "", LOAD, 64, 0, NULL},
    {0},
};

static const struct access *find_access(const struct access *table, const char *name, enum space space) {
  for (; table->names; table++) {
    if (isa_listed(space == SHARED ? table->shared_names : table->names, name)) return table;
  }
  return NULL;
}

static unsigned registers_for(const struct access *access) { return (access->size + 3) / 4; }

// take_cache_policy takes the modifiers that steer caches, and reports whether any asks to see other waves' stores.
static bool take_cache_policy(struct statement *statement) {
  static const char *const streaming[] = {"slc", "dlc", "nt"};
  static const char *const coherent[] = {"glc", "scc", "sc0", "sc1"};
  for (size_t i = 0; i < LENGTH(streaming); i++) isa_take_flag(statement, streaming[i]);
  isa_take_text(statement, "th");
  bool found = isa_take_text(statement, "scope");
  for (size_t i = 0; i < LENGTH(coherent); i++) found |= isa_take_flag(statement, coherent[i]);
  return found;
}

static void decode_scalar_load(struct statement *statement, struct memory_instruction *memory) {
  memory->to = isa_take_registers(statement, SCALAR, registers_for(memory->access));
  memory->base = isa_take(statement, U64, SCALAR);
  memory->scalar_offset = isa_take(statement, U32, UNIFORM);
  memory->offsets[0] = isa_take_number(statement, "offset", 0);
  if (memory->scalar_offset.kind == CONSTANT) { // Unlike a register, it has a sign.
    memory->offsets[0] += (i32)memory->scalar_offset.constant;
    memory->scalar_offset.constant = 0;
  }
}

// buffer_load DATA, OFFSET, DESCRIPTOR, SCALAR_OFFSET, and a store likewise.
static void decode_buffer(struct statement *statement, struct memory_instruction *memory) {
  struct operand data = isa_take_registers(statement, VECTOR, registers_for(memory->access));
  *(memory->access->action == LOAD ? &memory->to : &memory->data[0]) = data;
  memory->lane_address = isa_take(statement, U32, isa_take_flag(statement, "offen") ? VECTOR : ABSENT);
  memory->base = isa_take_registers(statement, SCALAR, 4);
  memory->scalar_offset = isa_take(statement, U32, UNIFORM);
  if (memory->access->action == ATOMIC) statement->refused = true;
}

// ds_NAME [RESULT,] ADDRESS [, DATA [, DATA]]
static void decode_shared(struct statement *statement, struct memory_instruction *memory) {
  const struct access *access = memory->access;
  unsigned registers = registers_for(access);
  bool twice = access->flags & TWICE;
  if (access->action == LOAD || strstr(statement->mnemonic, "_rtn_")) {
    memory->to = isa_take_registers(statement, VECTOR, twice ? 2 * registers : registers);
  }
  memory->lane_address = isa_take(statement, U32, VECTOR);
  if (access->action != LOAD) {
    bool swapped = access->flags & COMPARES_FIRST;
    memory->data[swapped] = isa_take_registers(statement, VECTOR, registers);
    if (access->flags & (TWICE | CONDITIONAL)) {
      memory->data[!swapped] = isa_take_registers(statement, VECTOR, registers);
    }
  }
  if (twice) {
    i64 unit = access->flags & FAR_APART ? 64 * access->size : access->size;
    memory->offsets[0] = unit * isa_take_number(statement, "offset0", 0);
    memory->offsets[1] = unit * isa_take_number(statement, "offset1", 0);
  }
}

// global_NAME [RESULT,] ADDRESS [, DATA], BASE. So is scratch_NAME, and flat_NAME has no base.
static void decode_flat(struct statement *statement, struct memory_instruction *memory) {
  const struct access *access = memory->access;
  unsigned registers = registers_for(access);
  bool has_base = memory->space != FLAT;
  bool returns = access->action == LOAD || statement->operand_count == 3 + has_base;
  if (returns) memory->to = isa_take_registers(statement, VECTOR, registers);

  // Without a base, the lanes of a global instruction hold whole addresses.
  bool base_is_off = statement->operand_count > 0 && statement->operands[statement->operand_count - 1].form == OFF;
  bool is_wide = memory->space == FLAT || (memory->space == GLOBAL && base_is_off);
  memory->lane_address = isa_take(statement, is_wide ? U64 : U32, VECTOR | ABSENT);
  if (access->action != LOAD) {
    memory->data[0] = isa_take_registers(statement, VECTOR, access->flags & CONDITIONAL ? 2 * registers : registers);
    memory->data[1] = memory->data[0];
    if (access->flags & CONDITIONAL) memory->data[1].index += registers;
  }
  if (has_base) memory->base = isa_take(statement, memory->space == GLOBAL ? U64 : U32, SCALAR | ABSENT);
}

bool isa_decode_memory(struct statement *statement, struct instruction *instruction) {
  static const struct {
    const char *prefix;
    void (*decode)(struct statement *, struct memory_instruction *);
  } spaces[] = {
      [GLOBAL] = {"global_", decode_flat},   [FLAT] = {"flat_", decode_flat},       [SHARED] = {"ds_", decode_shared},
      [SCRATCH] = {"scratch_", decode_flat}, [BUFFER] = {"buffer_", decode_buffer},
  };
  struct memory_instruction memory = {.access = find_access(scalar_loads, statement->mnemonic, GLOBAL)};
  if (memory.access) {
    decode_scalar_load(statement, &memory);
    instruction->run = isa_run_scalar_load;
  }
  for (size_t space = 0; space < LENGTH(spaces) && !memory.access; space++) {
    const char *name = isa_after(statement->mnemonic, spaces[space].prefix);
    if (!name) continue;
    memory.access = find_access(transfers, name, space);
    if (!memory.access) memory.access = find_access(isa_atomic_accesses, name, space);
    if (!memory.access) return false;
    memory.space = space;
    memory.offsets[0] = isa_take_number(statement, "offset", 0);
    spaces[space].decode(statement, &memory);
    instruction->run = isa_run_access;
  }
  if (!memory.access) return false;
  memory.coherent = take_cache_policy(statement);
  instruction->memory = memory;
  return true;
}
