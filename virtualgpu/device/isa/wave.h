// The state of a running kernel: the launch, the threads that work on it, and their groups and waves.
#pragma once

#include "../core/notes.h"
#include "../core/pages.h"
#include "instruction.h"

enum { MOST_GROUP_ITEMS = 1024, MOST_WAVES = MOST_GROUP_ITEMS / BLOCK };

// The 64 bytes that a kernel object points to.
struct descriptor {
  u32 shared_size, private_size, argument_size, reserved1;
  i64 entry; // from the descriptor's own address
  u32 reserved2[5], resources3, resources1, resources2;
  u16 properties, preload;
  u32 reserved3;
};

// One launch, which its workers share.
struct dispatch {
  const struct arch *arch;
  const struct isa_launch *launch;
  struct code *code;
  bool shuffles, poisons; // as the profiles slow and poison ask

  // The first worker sets these before any other starts.
  struct descriptor descriptor;
  struct instruction *entry;
  u32 first_scalars[BLOCK]; // the registers that are the same in every wave
  u32 group_counts[3];
  u64 group_total;
  u32 most_resident; // groups that the GPU holds at once
  u32 lanes, shared_size, private_size;

  // These change, with atomic operations.
  _Alignas(64) u64 groups_claimed;
  u64 groups_finished;
  u32 extra_residents; // groups that are live beyond one for each worker
  _Alignas(64) bool failed;
  struct isa_result result; // written by whoever sets failed
};

enum { MOST_PINS = 16 };

// One thread's share of a launch.
struct worker {
  struct dispatch *dispatch;
  struct pin *pins[MOST_PINS];
  u32 pin_count, evictions;
  u64 withdrawals;   // pages_withdrawals, as it was before any of the pins was taken
  u64 bytes_written; // since it last asked whether the host has room
  struct group *live, *spare;
  u64 next_group, end_group; // groups that it has claimed and not started
  u64 random;
  struct watch *watch;
  bool read_short_clock; // since its last rest
};

enum wave_state { RUNNING, AT_BARRIER, ENDED };

struct wave {
  // After a jump, next can be absent. The instruction is then at destination, and belongs in link if there is one.
  struct instruction *next, **link;
  u64 destination;
  int budget; // how many instructions are left of its turn
  u8 state, lanes;
  u8 flushes; // FLUSH_ bits, from the mode
  u8 indexed; // INDEX_ bits, from s_set_gpr_idx_on
  u32 mode;
  bool divides;      // It has begun a division.
  u64 awaited_round; // of the grid's barrier, or 0
  u64 scaled[4];     // the vector registers that hold an operand of a division
  u64 pending_carry; // for watch.c
  struct worker *worker;
  char *shared, *private; // Each lane has private_size bytes of private, one lane after another.
  u32 scalar[SCALAR_REGISTERS];
  _Alignas(64) u32 vector[VECTOR_REGISTERS][MOST_LANES];
};

struct group {
  struct group *next;
  size_t mapped_size;
  u64 turns;
  u32 wave_count;
  bool waiting; // It was getting nowhere when it was last watched.
  struct wave *waves[MOST_WAVES];
};

// EACH_LANE runs its body for each bit of a mask.
#define EACH_LANE(lane, mask)                                                                                          \
  for (u64 lanes_left = (mask), lane; lanes_left && (lane = __builtin_ctzll(lanes_left), true);                        \
       lanes_left &= lanes_left - 1)

static inline u64 scalar_pair(const struct wave *wave, unsigned index) {
  return wave->scalar[index] | (u64)wave->scalar[index + 1] << 32;
}

static inline u64 mask_at(const struct wave *wave, unsigned index) {
  return wave->lanes == 64 ? scalar_pair(wave, index) : wave->scalar[index];
}

static inline u64 active_lanes(const struct wave *wave) { return mask_at(wave, EXEC); }

// uniform_value gives the bits of an operand that is the same in all lanes. One that is absent is 0.
static inline u64 uniform_value(const struct wave *wave, const struct operand *operand) {
  if (operand->kind != SCALAR) return operand->constant;
  return operand->type >= U64 ? scalar_pair(wave, operand->index) : wave->scalar[operand->index];
}

static inline void set_scalar(struct wave *wave, unsigned index, unsigned bits, u64 value) {
  wave->scalar[index] = (u32)value;
  if (bits == 64) wave->scalar[index + 1] = value >> 32;
}

// isa_fence keeps the host from moving a load before an earlier store, the one reordering that x86 does.
static inline void isa_fence(void) { __builtin_ia32_mfence(); }

// code.c: decoded instructions.

// isa_arch gives the GPUs' entry in the allow-list, or NULL.
const struct arch *isa_arch(void);
// isa_code_hold gives the GPU's current instructions, which stay until isa_code_release.
struct code *isa_code_hold(int gpu);
void isa_code_release(struct code *code);
// isa_instruction_at gives the instruction at an address, decoding it and those after it the first time.
struct instruction *isa_instruction_at(struct worker *worker, u64 address);

// pins.c: the GPU's memory.

// isa_find_pin gives the mapping around an address, or NULL. It is good until the worker's next call of this file.
const struct pin *isa_find_pin(struct worker *worker, u64 address);
// isa_need_pin is like isa_find_pin, but a refused access is a fault.
const struct pin *isa_need_pin(struct worker *worker, u64 address, bool writing);
void isa_read(struct worker *worker, void *to, u64 address, size_t size);
void isa_write(struct worker *worker, u64 address, const void *from, size_t size);
void isa_unpin_all(struct worker *worker);

// start.c: the state in which a kernel begins.

// isa_prepare reads the kernel's descriptor and fills in the dispatch.
void isa_prepare(struct worker *worker);
struct group *isa_group_create(struct worker *worker);
void isa_group_start(const struct dispatch *dispatch, struct group *group, u64 number);
void isa_group_destroy(struct group *group);

// control.c

// isa_set_mode sets the MODE register, or skips if it asks for what is not modelled.
void isa_set_mode(struct wave *wave, u32 mode);

// turn.c

// isa_take_turn runs a group for a while, and reports whether it has finished.
bool isa_take_turn(struct worker *worker, struct group *group);

// watch.c: tells a group that works from one that waits or loops for ever.

// A watch has two halves. The first learns what the group's conditions see, and the second looks for anything new.
void isa_watch_begin(struct worker *worker);
void isa_watch_second_half(struct worker *worker);
void isa_watch_instruction(struct wave *wave, const struct instruction *instruction);
bool isa_watch_saw_progress(const struct worker *worker);

// stop.c

// isa_record_failure keeps the first failure of a launch, which tells its other workers to stop.
void isa_record_failure(struct dispatch *dispatch, struct isa_result result);
// isa_refuse ends the process with a skip that quotes the instruction.
_Noreturn void isa_refuse(struct wave *wave, struct instruction *instruction);
// isa_fail ends the launch, and does not return to the instruction that called it.
_Noreturn void isa_fail(struct worker *worker, enum isa_ending ending);

// remarks.c: notes that only a supervisor gets.

// isa_note_inexact says, once, that hardware may compute something else in this instruction.
void isa_note_inexact(const struct wave *wave, struct instruction *instruction, const char *how);
// isa_note_work counts time in which a kernel got somewhere, and now and then says how far it is.
void isa_note_work(const struct dispatch *dispatch, u64 duration);
