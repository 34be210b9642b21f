// Tells a group that is working from one that is waiting, or looping for ever.
//
// A loop can end only if one of its conditions comes to see other values. So the watch records the operands of every
// comparison for one turn. If the next turn brings none that is new, the group is getting nowhere by itself, whatever
// else it computes. A group that does little but read a clock is waiting too.
#include "wave.h"

enum {
  SLOTS = 1 << 12,
  SAMPLED_CODE = 256,                 // bytes
  INSTRUCTIONS_FOR_A_CLOCK_READ = 64, // A loop that is any longer does more than wait.
};

struct watch {
  bool learning, saw_news;
  u32 instructions, clock_reads;
  u32 used;
  u16 used_slots[SLOTS / 2];
  u64 seen[SLOTS]; // a hash table, in which 0 is a free slot
};

void isa_watch_begin(struct worker *worker) {
  if (!worker->watch) worker->watch = host_allocate(sizeof *worker->watch);
  struct watch *watch = worker->watch;
  while (watch->used > 0) watch->seen[watch->used_slots[--watch->used]] = 0;
  watch->learning = true;
  watch->saw_news = false;
  watch->instructions = 0;
  watch->clock_reads = 0;
}

void isa_watch_second_half(struct worker *worker) { worker->watch->learning = false; }

bool isa_watch_saw_progress(const struct worker *worker) {
  const struct watch *watch = worker->watch;
  return watch->saw_news && watch->clock_reads * INSTRUCTIONS_FOR_A_CLOCK_READ < watch->instructions;
}

static u64 mixed(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

static u64 hash_of_operands(const struct wave *wave, const struct instruction *instruction) {
  u64 hash = mixed(instruction->address, (uintptr_t)wave);
  for (size_t i = 0; i < LENGTH(instruction->watched); i++) {
    const struct operand *operand = &instruction->watched[i];
    if (operand->kind != VECTOR) {
      hash = mixed(hash, uniform_value(wave, operand));
      continue;
    }
    EACH_LANE(lane, active_lanes(wave)) {
      u64 upper = operand->type >= U64 ? wave->vector[operand->index + 1][lane] : 0;
      hash = mixed(hash, upper << 32 | wave->vector[operand->index][lane]);
    }
  }
  return hash | 1;
}

static void record(struct watch *watch, u64 hash) {
  u32 slot = (hash >> 32) % SLOTS;
  while (watch->seen[slot] && watch->seen[slot] != hash) slot = (slot + 1) % SLOTS;
  if (watch->seen[slot]) return;
  if (!watch->learning || watch->used == LENGTH(watch->used_slots)) {
    watch->saw_news = true;
    return;
  }
  watch->seen[slot] = hash;
  watch->used_slots[watch->used++] = slot;
}

void isa_watch_instruction(struct wave *wave, const struct instruction *instruction) {
  struct watch *watch = wave->worker->watch;
  watch->instructions++;
  if (instruction->role == READS_CLOCK) watch->clock_reads++;
  if (watch->saw_news) return;
  // Code that has not been run before is news too, even if it compares nothing. A sample of addresses shows that.
  if (instruction->address % SAMPLED_CODE < instruction->size) record(watch, mixed(0, instruction->address) | 1);
  // A loop that counts down can end on a carry. One that goes into the upper half of a sum is no condition.
  switch (instruction->role) {
  case COMPARES: record(watch, hash_of_operands(wave, instruction)); break;
  case MAKES_CARRY: wave->pending_carry = hash_of_operands(wave, instruction); break;
  case TAKES_CARRY: wave->pending_carry = 0; break;
  case BRANCHES:
    if (wave->pending_carry) record(watch, wave->pending_carry);
    wave->pending_carry = 0;
    break;
  }
}
