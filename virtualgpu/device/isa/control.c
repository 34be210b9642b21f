// Branches, calls, barriers, traps, messages, clocks and hardware registers.
#include "syntax.h"

#include "../core/events.h"

// Every instruction takes effect at once here, so those that wait for one or give hints have nothing to do.
static void run_nothing(struct wave *wave, struct instruction *instruction) {
  (void)wave;
  (void)instruction;
}

// Memory is coherent here. What remains of a cache's flush or invalidation is the order of the host's own accesses.
static void run_fence(struct wave *wave, struct instruction *instruction) {
  (void)wave;
  (void)instruction;
  isa_fence();
}

// go_to continues at an address. The instruction there is kept in link, once a wave has reached it.
static inline void go_to(struct wave *wave, struct instruction **link, u64 address) {
  wave->next = __atomic_load_n(link, __ATOMIC_ACQUIRE);
  wave->destination = address;
  wave->link = link;
}

static inline void branch_if(bool taken, struct wave *wave, struct instruction *instruction) {
  u64 following = instruction->address + instruction->size;
  if (taken) {
    go_to(wave, &instruction->control.target, following + 4 * (i16)instruction->control.detail);
  } else {
    go_to(wave, &instruction->following, following);
  }
}

#define BRANCH(name, condition)                                                                                        \
  static void name(struct wave *wave, struct instruction *instruction) { branch_if(condition, wave, instruction); }

BRANCH(run_branch, true)
BRANCH(run_branch_if_scc, wave->scalar[SCC])
BRANCH(run_branch_unless_scc, !wave->scalar[SCC])
BRANCH(run_branch_if_vcc, mask_at(wave, VCC))
BRANCH(run_branch_unless_vcc, !mask_at(wave, VCC))
BRANCH(run_branch_if_active, active_lanes(wave))
BRANCH(run_branch_unless_active, !active_lanes(wave))

static void run_get_address(struct wave *wave, struct instruction *instruction) {
  set_scalar(wave, instruction->control.to.index, 64, instruction->address + instruction->size);
}

static void run_jump(struct wave *wave, struct instruction *instruction) {
  wave->next = NULL;
  wave->destination = uniform_value(wave, &instruction->control.from[0]) & ~(u64)3;
  wave->link = NULL;
}

static void run_call(struct wave *wave, struct instruction *instruction) {
  run_jump(wave, instruction);
  run_get_address(wave, instruction);
}

static void run_end(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  wave->state = ENDED;
}

static void run_barrier(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  wave->state = AT_BARRIER;
}

// A wave that sleeps is waiting for another, so it gives up much of its turn.
static void run_sleep(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  wave->budget -= 128;
}

// Before gfx11, each GPU has a barrier in hardware for cooperative launches. The lock guards them all.
static pthread_mutex_t grid_lock = PTHREAD_MUTEX_INITIALIZER;
static struct grid_barrier {
  u64 arrivals; // in this round
  u64 round;
} grid_barriers[MAX_GPUS];

AFTER_FORK { grid_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

// The operand is one less than the number of waves that meet. A wave repeats the instruction until all have come.
static void run_grid_barrier(struct wave *wave, struct instruction *instruction) {
  struct grid_barrier *barrier = &grid_barriers[wave->worker->dispatch->launch->gpu];
  u64 active = active_lanes(wave);
  if (!active || (wave->scalar[M0] >> 16 & 63) != 0) isa_refuse(wave, instruction); // m0 names one of 64 barriers.
  HOLD(&grid_lock);
  if (!wave->awaited_round) {
    wave->awaited_round = barrier->round + 1;
    if (barrier->arrivals++ >= wave->vector[instruction->control.from[0].index][trailing_zeros(active)]) {
      barrier->arrivals = 0;
      barrier->round++;
    }
  }
  if (barrier->round >= wave->awaited_round) {
    wave->awaited_round = 0;
  } else {
    wave->next = instruction;
    wave->budget = 0;
  }
}

static void run_reset_grid_barrier(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  struct grid_barrier *barrier = &grid_barriers[wave->worker->dispatch->launch->gpu];
  HOLD(&grid_lock);
  barrier->arrivals = 0;
}

static void run_trap(struct wave *wave, struct instruction *instruction) {
  enum { ABORT = 2, DEBUG = 3 };
  u8 number = instruction->control.detail;
  if (number == ABORT) isa_fail(wave->worker, ISA_TRAP);
  if (number != DEBUG) isa_refuse(wave, instruction);
  branch_if(false, wave, instruction); // Without a debugger, the trap handler returns.
}

static void run_illegal(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  isa_fail(wave->worker, ISA_ILLEGAL_INSTRUCTION);
}

static void run_message(struct wave *wave, struct instruction *instruction) {
  enum { INTERRUPT = 1, RELEASE_REGISTERS = 3 };
  const struct dispatch *dispatch = wave->worker->dispatch;
  if (instruction->control.detail == INTERRUPT) {
    // This is how printf, assert and malloc wake the host. m0 holds the low bits of an event's id.
    events_interrupt(wave->scalar[M0] & 0xff, 0xff);
  } else if (instruction->control.detail != RELEASE_REGISTERS || dispatch->arch->generation < 11) {
    isa_refuse(wave, instruction);
  }
}

// A cycle is one of the host's nanoseconds.
static void run_read_cycles(struct wave *wave, struct instruction *instruction) {
  set_scalar(wave, instruction->control.to.index, 64, host_now());
}

static void run_read_wall_clock(struct wave *wave, struct instruction *instruction) {
  set_scalar(wave, instruction->control.to.index, 64, gpu_clock());
}

static void run_ask(struct wave *wave, struct instruction *instruction) {
  enum { WALL_CLOCK = 0x83 };
  if ((u8)instruction->control.detail != WALL_CLOCK) isa_refuse(wave, instruction);
  run_read_wall_clock(wave, instruction);
}

enum hardware_register { UNKNOWN, MODE, PLACE, APERTURES, SCRATCH_BASE, CYCLES_20_BITS, CYCLES_LOW, CYCLES_HIGH };

// The immediate of s_getreg and s_setreg holds a register's number, and the start and width of a field in it.
static unsigned field_start(u32 immediate) { return immediate >> 6 & 31; }
static u32 field_mask(u32 immediate) { return low_bits((immediate >> 11) + 1) << field_start(immediate); }

static enum hardware_register register_named(const struct arch *arch, u32 immediate) {
  static const struct {
    int number, first_generation, last_generation;
    enum hardware_register meaning;
  } registers[] = {
      {1, 9, 12, MODE},         {4, 9, 9, PLACE},           {15, 9, 11, APERTURES},
      {20, 9, 9, PLACE},        {20, 10, 11, SCRATCH_BASE}, {21, 10, 11, SCRATCH_BASE},
      {23, 10, 12, PLACE},      {24, 10, 12, PLACE},        {29, 10, 11, CYCLES_20_BITS},
      {29, 12, 12, CYCLES_LOW}, {30, 12, 12, CYCLES_HIGH},
  };
  for (size_t i = 0; i < LENGTH(registers); i++) {
    bool exists = arch->generation >= registers[i].first_generation && arch->generation <= registers[i].last_generation;
    if (exists && registers[i].number == (int)(immediate & 63)) return registers[i].meaning;
  }
  return UNKNOWN;
}

static void run_get_register(struct wave *wave, struct instruction *instruction) {
  u32 immediate = instruction->control.detail;
  u32 value = 0;
  switch (register_named(wave->worker->dispatch->arch, immediate)) {
  case MODE: value = wave->mode; break;
  case PLACE: break; // Every wave is on the first compute unit.
  case APERTURES: value = ISA_SHARED_APERTURE | ISA_PRIVATE_APERTURE >> 16; break;
  case CYCLES_20_BITS:
    value = host_now() & low_bits(20);
    wave->worker->read_short_clock = true;
    break;
  case CYCLES_LOW: value = host_now(); break;
  case CYCLES_HIGH: value = host_now() >> 32; break;
  default: isa_refuse(wave, instruction);
  }
  wave->scalar[instruction->control.to.index] = (value & field_mask(immediate)) >> field_start(immediate);
}

void isa_set_mode(struct wave *wave, u32 mode) {
  enum { ROUNDING = 0xf, HALF_OVERFLOW_SATURATES = 1 << 23 };
  if (mode & ROUNDING) note_skip("does not model rounding other than to the nearest");
  if (mode & HALF_OVERFLOW_SATURATES) note_skip("does not model the mode in which halves saturate");
  wave->mode = mode;
  wave->flushes = ~mode >> 4 & 15; // The mode's bits say which denormals are kept, in the order of the FLUSH_ bits.
}

static void run_set_register(struct wave *wave, struct instruction *instruction) {
  u32 immediate = instruction->control.detail;
  u32 value = uniform_value(wave, &instruction->control.from[0]) << field_start(immediate);
  switch (register_named(wave->worker->dispatch->arch, immediate)) {
  case MODE: isa_set_mode(wave, (wave->mode & ~field_mask(immediate)) | (value & field_mask(immediate))); break;
  case SCRATCH_BASE: break; // The interpreter knows where each lane's scratch is.
  default: isa_refuse(wave, instruction);
  }
}

static void run_set_rounding(struct wave *wave, struct instruction *instruction) {
  isa_set_mode(wave, (wave->mode & ~0x0fu) | (instruction->control.detail & 15));
}

static void run_set_denormals(struct wave *wave, struct instruction *instruction) {
  isa_set_mode(wave, (wave->mode & ~0xf0u) | (instruction->control.detail & 15) << 4);
}

// Before gfx10, an array in registers is indexed by a mode that shifts the operands of the instructions in between.
static void run_begin_indexing(struct wave *wave, struct instruction *instruction) {
  u32 operands = instruction->control.detail >> 8 & 15;
  if (operands != INDEX_SOURCE && operands != INDEX_DESTINATION) isa_refuse(wave, instruction);
  u8 index = uniform_value(wave, &instruction->control.from[0]);
  wave->scalar[M0] = (wave->scalar[M0] & ~0xf0ffu) | operands << 12 | index;
  wave->indexed = operands;
}

static void run_end_indexing(struct wave *wave, struct instruction *instruction) {
  (void)instruction;
  wave->indexed = 0;
}

// indexed_scalar gives the register that lies m0 places after an operand's.
static unsigned indexed_scalar(struct wave *wave, struct instruction *instruction, const struct operand *operand) {
  u64 index = (u64)operand->index + wave->scalar[M0];
  if (operand->kind != SCALAR || index + bits_in(operand->type) / 32 > VCC) isa_refuse(wave, instruction);
  return index;
}

static void run_move_from_indexed(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *control = &instruction->control;
  u64 value = scalar_pair(wave, indexed_scalar(wave, instruction, &control->from[0]));
  set_scalar(wave, control->to.index, bits_in(control->to.type), value);
}

static void run_move_to_indexed(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *control = &instruction->control;
  unsigned index = indexed_scalar(wave, instruction, &control->to);
  set_scalar(wave, index, bits_in(control->to.type), uniform_value(wave, &control->from[0]));
}

enum {
  ENDS_RUN = 1,
  IMMEDIATE = 2,   // The rest of the text only spells out the encoding's low 16 bits, which become the detail.
  HINT = 4,        // Nothing in the rest of the text can change a result.
  WHOLE_GROUP = 8, // The operand names a barrier, and must be -1.
  GRID = 16,       // The operand is a vector register.
};

static const struct row {
  const char *names;
  run_function *run;
  u8 to, from, flags, role;
} rows[] = {
    {"s_waitcnt s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_waitcnt_expcnt s_waitcnt_depctr", run_nothing,
     .flags = HINT},
    {"s_wait_loadcnt s_wait_storecnt s_wait_dscnt s_wait_kmcnt s_wait_samplecnt s_wait_bvhcnt s_wait_expcnt "
     "s_wait_loadcnt_dscnt s_wait_storecnt_dscnt s_wait_alu s_wait_idle",
     run_nothing, .flags = HINT},
    {"s_nop v_nop s_delay_alu s_clause s_setprio s_wakeup s_inst_prefetch s_set_inst_prefetch_distance "
     "s_prefetch_data s_prefetch_inst s_prefetch_inst_pc_rel s_dcache_inv s_dcache_inv_vol s_dcache_wb s_gl1_inv",
     run_nothing, .flags = HINT},
    {"buffer_wbinvl1 buffer_wbinvl1_vol buffer_wbl2 buffer_invl2 buffer_inv buffer_gl0_inv buffer_gl1_inv global_wb "
     "global_inv global_wbinv",
     run_fence, .flags = HINT},
    {"s_sleep", run_sleep, .flags = HINT},

    {"s_branch", run_branch, .flags = ENDS_RUN | IMMEDIATE},
    {"s_cbranch_scc1", run_branch_if_scc, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_cbranch_scc0", run_branch_unless_scc, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_cbranch_vccnz", run_branch_if_vcc, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_cbranch_vccz", run_branch_unless_vcc, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_cbranch_execnz", run_branch_if_active, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_cbranch_execz", run_branch_unless_active, .flags = ENDS_RUN | IMMEDIATE, .role = BRANCHES},
    {"s_getpc_b64", run_get_address, .to = U64},
    {"s_setpc_b64", run_jump, .from = U64, .flags = ENDS_RUN},
    {"s_swappc_b64", run_call, .to = U64, .from = U64, .flags = ENDS_RUN},
    {"s_endpgm", run_end, .flags = ENDS_RUN | HINT},
    {"s_trap", run_trap, .flags = ENDS_RUN | IMMEDIATE},
    {"v_illegal s_code_end", run_illegal, .flags = ENDS_RUN},

    {"s_barrier", run_barrier, .flags = 0},
    {"s_barrier_signal", run_nothing, .flags = WHOLE_GROUP},
    {"s_barrier_wait", run_barrier, .flags = WHOLE_GROUP},
    {"ds_gws_init", run_reset_grid_barrier, .flags = GRID},
    {"ds_gws_barrier", run_grid_barrier, .flags = GRID},

    {"s_sendmsg", run_message, .flags = IMMEDIATE},
    {"s_sendmsg_rtn_b64", run_ask, .to = U64, .flags = IMMEDIATE, .role = READS_CLOCK},
    {"s_memtime", run_read_cycles, .to = U64, .role = READS_CLOCK},
    {"s_memrealtime", run_read_wall_clock, .to = U64, .role = READS_CLOCK},
    {"s_getreg_b32", run_get_register, .to = U32, .flags = IMMEDIATE},
    {"s_setreg_b32 s_setreg_imm32_b32", run_set_register, .from = U32, .flags = IMMEDIATE},
    {"s_round_mode", run_set_rounding, .flags = IMMEDIATE},
    {"s_denorm_mode", run_set_denormals, .flags = IMMEDIATE},

    {"s_set_gpr_idx_on", run_begin_indexing, .from = U32, .flags = IMMEDIATE},
    {"s_set_gpr_idx_off", run_end_indexing, .flags = 0},
    {"s_movrels_b32", run_move_from_indexed, .to = U32, .from = U32},
    {"s_movrels_b64", run_move_from_indexed, .to = U64, .from = U64},
    {"s_movreld_b32", run_move_to_indexed, .to = U32, .from = U32},
    {"s_movreld_b64", run_move_to_indexed, .to = U64, .from = U64},
};

bool isa_decode_control(struct statement *statement, struct instruction *instruction) {
  const struct row *row = rows;
  while (!isa_listed(row->names, statement->mnemonic)) {
    if (++row == rows + LENGTH(rows)) return false;
  }
  struct control_instruction *control = &instruction->control;
  instruction->run = row->run;
  instruction->role = row->role;
  instruction->ends_run = row->flags & ENDS_RUN;
  control->detail = (u16)statement->first_word;
  if (row->to) control->to = isa_take_destination(statement, row->to, SCALAR);
  if (row->from) control->from[0] = isa_take(statement, row->from, UNIFORM);
  if (row->flags & WHOLE_GROUP && (u16)isa_take(statement, U16, CONSTANT).constant != 0xffff) statement->refused = true;
  if (row->flags & GRID) {
    control->from[0] = isa_take(statement, U32, VECTOR);
    isa_take_flag(statement, "gds");
  }
  if (row->flags & (IMMEDIATE | HINT)) {
    statement->operands_taken = statement->operand_count;
    statement->modifier_count = 0;
  }
  if (row->run == run_get_register && register_named(statement->arch, control->detail) >= CYCLES_20_BITS) {
    instruction->role = READS_CLOCK;
  }
  return true;
}
