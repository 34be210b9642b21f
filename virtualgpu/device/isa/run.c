// Runs a launch: shares its groups among threads, and decides how many are live at once.
//
// A worker runs one group at a time for as long as groups finish. One that does not may be waiting for a group that has
// not started, so the worker then starts more, up to what the GPU would hold. Memory is thus bounded whatever the grid.
#include "wave.h"

#include <sched.h>
#include <xmmintrin.h>

enum {
  MOST_WORKERS = 32,
  SHUFFLED_GROUPS = 4,      // are live together when the order is varied
  STALLED_TURNS = 256,      // without a group that finishes, before one more starts
  GROUPS_IN_A_CLAIM = 32,   // Neighbouring groups use neighbouring memory, so a large grid is shared out in runs.
  TURNS_BETWEEN_LOOKS = 16, // at the clock
  DEFAULT_FLOAT_CONTROL = 0x1f80,
};
static const u64 work_before_helpers = MILLISECOND;
static const u64 shortest_sleep = MILLISECOND / 50, longest_sleep = 4 * MILLISECOND;

// The threads of one launch. The first worker is the caller of isa_run, and the others are its helpers.
struct team {
  struct dispatch dispatch;
  u64 began;
  bool has_called_helpers;
  int helper_count;
  pthread_t helpers[MOST_WORKERS];
};

// A worker, and what it knows of how the launch is going.
struct member {
  struct worker worker;
  struct team *team;
  bool is_first;
  u32 live_count;
  u64 turns, stalled_turns, unreported_groups;
  u64 last_look, last_progress;
};

static int busy_threads; // of all launches

AFTER_FORK { busy_threads = 0; }

static bool claim_groups(struct worker *worker) {
  struct dispatch *dispatch = worker->dispatch;
  u64 total = dispatch->group_total;
  if (__atomic_load_n(&dispatch->groups_claimed, __ATOMIC_RELAXED) >= total) return false;
  u64 count = total > dispatch->most_resident ? GROUPS_IN_A_CLAIM : 1;
  u64 first = __atomic_fetch_add(&dispatch->groups_claimed, count, __ATOMIC_RELAXED);
  if (first >= total) return false;
  worker->next_group = first;
  worker->end_group = smaller(first + count, total);
  return true;
}

// start_group makes one more group live, unless none is left or the GPU is full.
static bool start_group(struct member *member) {
  struct worker *worker = &member->worker;
  struct dispatch *dispatch = worker->dispatch;
  bool is_extra = member->live_count > 0;
  if (is_extra && __atomic_load_n(&dispatch->extra_residents, __ATOMIC_RELAXED) + 1 >= dispatch->most_resident) {
    return false;
  }
  if (worker->next_group == worker->end_group && !claim_groups(worker)) return false;
  if (is_extra) __atomic_add_fetch(&dispatch->extra_residents, 1, __ATOMIC_RELAXED);
  struct group *group = worker->spare ? worker->spare : isa_group_create(worker);
  worker->spare = group->next;
  group->next = worker->live;
  worker->live = group;
  member->live_count++;
  isa_group_start(dispatch, group, worker->next_group++);
  return true;
}

static void retire_group(struct member *member, struct group **link) {
  struct worker *worker = &member->worker;
  struct group *group = *link;
  *link = group->next;
  group->next = worker->spare;
  worker->spare = group;
  if (--member->live_count > 0) __atomic_sub_fetch(&worker->dispatch->extra_residents, 1, __ATOMIC_RELAXED);
  member->unreported_groups++;
  member->stalled_turns = 0;
}

// check_surroundings leaves the launch if it is over, and lets go of memory that may have been unmapped.
static void check_surroundings(struct worker *worker) {
  const struct dispatch *dispatch = worker->dispatch;
  bool has_failed = __atomic_load_n(&dispatch->failed, __ATOMIC_RELAXED);
  if (has_failed || __atomic_load_n(dispatch->launch->cancelled, __ATOMIC_RELAXED)) isa_fail(worker, ISA_CANCELLED);
  u64 withdrawals = __atomic_load_n(&pages_withdrawals, __ATOMIC_ACQUIRE);
  if (withdrawals != worker->withdrawals) isa_unpin_all(worker);
  worker->withdrawals = withdrawals;
}

static void *help(void *team);

static void call_helpers(struct team *team) {
  struct dispatch *dispatch = &team->dispatch;
  team->has_called_helpers = true;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  i64 free_processors = CPU_COUNT(&allowed) - __atomic_load_n(&busy_threads, __ATOMIC_RELAXED);
  u64 claimed = smaller(__atomic_load_n(&dispatch->groups_claimed, __ATOMIC_RELAXED), dispatch->group_total);
  int wanted = smaller(clamped(free_processors, 0, MOST_WORKERS - 1), dispatch->group_total - claimed);
  while (team->helper_count < wanted) team->helpers[team->helper_count++] = host_start_thread(help, team);
}

static void report_progress(struct member *member) {
  struct team *team = member->team;
  u64 now = host_now();
  __atomic_add_fetch(&team->dispatch.groups_finished, member->unreported_groups, __ATOMIC_RELAXED);
  member->unreported_groups = 0;
  isa_note_work(&team->dispatch, now - member->last_look);
  member->last_look = now;
  member->last_progress = now;
  // A shuffled launch stays on one thread, so that it goes the same way every time.
  bool wants_help = member->is_first && !team->has_called_helpers && !team->dispatch.shuffles;
  if (wants_help && now - team->began > work_before_helpers) call_helpers(team);
}

// rest sleeps while every group waits. The longer they have waited, the less a late look costs.
static void rest(struct member *member) {
  isa_unpin_all(&member->worker);
  u64 now = host_now();
  u64 waited = now - member->last_progress;
  // A counter of 20 bits wraps every millisecond. A kernel that adds up its steps would miss a longer sleep.
  u64 longest = member->worker.read_short_clock ? shortest_sleep : longest_sleep;
  host_sleep(clamped(waited / 16, shortest_sleep, longest));
  member->worker.read_short_clock = false;
  member->last_look = host_now();
}

// run_round gives each live group a turn, and reports whether any did more than wait.
static bool run_round(struct member *member) {
  struct worker *worker = &member->worker;
  bool any_worked = false;
  for (struct group **link = &worker->live; *link;) {
    check_surroundings(worker);
    struct group *group = *link;
    bool finished = isa_take_turn(worker, group);
    bool worked = finished || !group->waiting;
    if (finished) {
      retire_group(member, link);
    } else {
      member->stalled_turns++;
      link = &group->next;
    }
    if (worked && ++member->turns % TURNS_BETWEEN_LOOKS == 0) report_progress(member);
    any_worked |= worked;
  }
  return any_worked;
}

static void work(void *argument) {
  struct member *member = argument;
  struct worker *worker = &member->worker;
  check_surroundings(worker);
  if (member->is_first) isa_prepare(worker);
  u32 usual_count = worker->dispatch->shuffles ? SHUFFLED_GROUPS : 1;
  for (;;) {
    while (member->live_count < usual_count && start_group(member)) continue;
    if (member->live_count == 0) break;
    if (!run_round(member)) {
      u32 before = member->live_count;
      while (member->live_count < 2 * before && start_group(member)) continue;
      if (member->live_count == before) rest(member);
    } else if (member->stalled_turns >= STALLED_TURNS) {
      member->stalled_turns = 0;
      start_group(member);
    }
  }
  report_progress(member);
}

static void destroy_groups(struct group *group) {
  while (group) {
    struct group *next = group->next;
    isa_group_destroy(group);
    group = next;
  }
}

static void take_part(struct team *team, bool is_first) {
  struct dispatch *dispatch = &team->dispatch;
  u64 now = host_now();
  struct member member = {
      .worker = {.dispatch = dispatch, .random = dispatch->launch->dispatch_id},
      .team = team,
      .is_first = is_first,
      .last_look = now,
      .last_progress = now,
  };
  // A thread inherits how the program rounds, and a program built with -ffast-math has the host flush denormals.
  unsigned float_control = _mm_getcsr();
  _mm_setcsr(DEFAULT_FLOAT_CONTROL);
  __atomic_add_fetch(&busy_threads, 1, __ATOMIC_RELAXED);
  struct fault fault;
  if (!guard_run(work, &member, &fault)) isa_record_failure(dispatch, (struct isa_result){ISA_MEMORY_FAULT, fault});
  __atomic_sub_fetch(&busy_threads, 1, __ATOMIC_RELAXED);
  _mm_setcsr(float_control);
  isa_unpin_all(&member.worker);
  destroy_groups(member.worker.live);
  destroy_groups(member.worker.spare);
  free(member.worker.watch);
}

static void *help(void *team) {
  take_part(team, false);
  return NULL;
}

struct isa_result isa_run(const struct isa_launch *launch) {
  const struct arch *arch = isa_arch();
  if (!arch) {
    note_skip("does not know the instructions of %s, so it does not run the kernel %s", config.arch, launch->name);
  }
  struct team team = {
      .dispatch = {.arch = arch,
                   .launch = launch,
                   .code = isa_code_hold(launch->gpu),
                   .shuffles = config.slow && !launch->built_in,
                   .poisons = config.poison && !launch->built_in},
      .began = host_now(),
  };
  take_part(&team, true);
  for (int i = 0; i < team.helper_count; i++) pthread_join(team.helpers[i], NULL);
  isa_code_release(team.dispatch.code);
  return team.dispatch.result;
}
