// Runs the waves of one group in turn, and lets them past their barriers.
#include "wave.h"

enum {
  TURN = 1024,            // instructions for each wave
  LONGEST_SHUFFLED = 32,  // instructions that a shuffled wave runs before another may
  FIRST_WATCHED_TURN = 4, // Most groups finish before it.
  TURNS_BETWEEN_WATCHES = 64,
};

static struct instruction *find_destination(struct wave *wave) {
  struct instruction *instruction = isa_instruction_at(wave->worker, wave->destination);
  if (wave->link) __atomic_store_n(wave->link, instruction, __ATOMIC_RELEASE);
  return instruction;
}

static inline struct instruction *fetch(struct wave *wave) {
  struct instruction *instruction = wave->next ? wave->next : find_destination(wave);
  wave->next = __atomic_load_n(&instruction->following, __ATOMIC_ACQUIRE);
  wave->budget--;
  return instruction;
}

// run_wave is the hot loop. It stops when the wave's budget is down to a floor.
static void run_wave(struct wave *wave, int floor, bool watched) {
  while (wave->state == RUNNING && wave->budget > floor) {
    struct instruction *instruction = fetch(wave);
    if (watched) isa_watch_instruction(wave, instruction);
    instruction->run(wave, instruction);
  }
}

static u32 random_below(struct worker *worker, u32 limit) {
  worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
  return (worker->random >> 33) % limit;
}

// run_shuffled lets random waves run for a few instructions each, until none can.
static void run_shuffled(struct worker *worker, const struct group *group, bool watched) {
  struct wave *ready[MOST_WAVES];
  u32 count = group->wave_count;
  memcpy(ready, group->waves, count * sizeof *ready);
  while (count > 0) {
    u32 chosen = random_below(worker, count);
    struct wave *wave = ready[chosen];
    int floor = wave->budget - 1 - (int)random_below(worker, LONGEST_SHUFFLED);
    run_wave(wave, floor > 0 ? floor : 0, watched);
    if (wave->state != RUNNING || wave->budget <= 0) ready[chosen] = ready[--count];
  }
}

// run_group gives each wave a budget, and reports whether all of them have ended.
static bool run_group(struct worker *worker, struct group *group, bool watched) {
  for (u32 i = 0; i < group->wave_count; i++) group->waves[i]->budget = TURN;
  for (;;) {
    if (worker->dispatch->shuffles) run_shuffled(worker, group, watched);
    u32 in_state[ENDED + 1] = {0};
    for (u32 i = 0; i < group->wave_count; i++) {
      run_wave(group->waves[i], 0, watched);
      in_state[group->waves[i]->state]++;
    }
    if (in_state[RUNNING] > 0) return false;
    if (in_state[AT_BARRIER] == 0) return true;
    // A barrier does not wait for waves that have ended.
    for (u32 i = 0; i < group->wave_count; i++) {
      if (group->waves[i]->state == AT_BARRIER) group->waves[i]->state = RUNNING;
    }
  }
}

bool isa_take_turn(struct worker *worker, struct group *group) {
  bool is_due = group->turns++ % TURNS_BETWEEN_WATCHES == FIRST_WATCHED_TURN;
  if (!is_due && !group->waiting) return run_group(worker, group, false);

  isa_watch_begin(worker);
  if (run_group(worker, group, true)) return true;
  isa_watch_second_half(worker);
  if (run_group(worker, group, true)) return true;
  if (group->waiting) group->turns = 0; // What stops waiting is likely to wait again soon.
  group->waiting = !isa_watch_saw_progress(worker);
  return false;
}
