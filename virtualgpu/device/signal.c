// Signals, and the time stamps that they carry.
#include "wait.h"

#include <sys/mman.h>

// Signals live in one arena that is never unmapped, and the longest-free slot is reused first. So a handle can be
// checked, and late work on a destroyed signal is as harmless as it is in ROCr's pool.
enum { ARENA_SLOTS = 1 << 20, SLOTS_KEPT_FREE = 256 };
static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
static struct signal *arena, *oldest_free, *newest_free;
static size_t slots_used, slots_free;

static struct signal *take_slot(void) {
  HOLD(&arena_lock);
  if (slots_free > SLOTS_KEPT_FREE) {
    struct signal *slot = oldest_free;
    oldest_free = slot->next_free;
    slots_free--;
    return slot;
  }
  if (!arena) arena = (struct signal *)host_map(0, ARENA_SLOTS * sizeof *arena, PROT_READ | PROT_WRITE, MAP_PRIVATE);
  if (slots_used == ARENA_SLOTS) note_error("holds at most %d signals", ARENA_SLOTS);
  return &arena[__atomic_fetch_add(&slots_used, 1, __ATOMIC_RELEASE)];
}

struct signal *signal_new(hsa_signal_value_t value) {
  struct signal *signal = take_slot();
  *signal = (struct signal){.shared = {.kind = AMD_SIGNAL_KIND_USER, .value = value}, .references = 1};
  return signal;
}

void signal_retain(struct signal *signal) { __atomic_add_fetch(&signal->references, 1, __ATOMIC_SEQ_CST); }

void signal_release(struct signal *signal) {
  if (__atomic_sub_fetch(&signal->references, 1, __ATOMIC_SEQ_CST) > 0) return;
  HOLD(&arena_lock);
  if (slots_free++ > 0) {
    newest_free->next_free = signal;
  } else {
    oldest_free = signal;
  }
  newest_free = signal;
}

size_t signal_bytes_from(uintptr_t address) {
  size_t size = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE) * sizeof *arena;
  if (size == 0) return 0;
  size_t offset = address - (uintptr_t)arena;
  return offset < size ? size - offset : 0;
}

static struct signal *slot_of(hsa_signal_t handle) {
  size_t left = signal_bytes_from(handle.handle);
  return left > 0 && left % sizeof *arena == 0 ? (struct signal *)handle.handle : NULL;
}

// slot_or_abort serves the functions that have no status to return, where ROCr aborts on a bad handle.
static struct signal *slot_or_abort(hsa_signal_t handle) {
  struct signal *signal = slot_of(handle);
  if (!signal) {
    note_provisional("the virtual GPU was given an invalid signal, and aborted as ROCr would");
    abort();
  }
  return signal;
}

hsa_signal_t signal_handle(const struct signal *signal) { return (hsa_signal_t){(uintptr_t)signal}; }

struct signal *signal_find(hsa_signal_t handle) {
  struct signal *signal = slot_of(handle);
  return signal && __atomic_load_n(&signal->references, __ATOMIC_SEQ_CST) > 0 ? signal : NULL;
}

hsa_status_t signal_check(hsa_signal_t handle) {
  REQUIRE(handle.handle != 0, INVALID_ARGUMENT);
  REQUIRE(signal_find(handle), INVALID_SIGNAL);
  return HSA_STATUS_SUCCESS;
}

hsa_signal_value_t signal_value(const struct signal *signal) {
  return __atomic_load_n(&signal->shared.value, __ATOMIC_SEQ_CST);
}

bool signal_value_meets(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t compared) {
  switch (condition) {
  case HSA_SIGNAL_CONDITION_EQ: return value == compared;
  case HSA_SIGNAL_CONDITION_NE: return value != compared;
  case HSA_SIGNAL_CONDITION_LT: return value < compared;
  case HSA_SIGNAL_CONDITION_GTE: return value >= compared;
  default: return true; // ROCr's waits return at once.
  }
}

struct pending_wait {
  struct signal_wait wait;
  const struct signal *signal;
  hsa_signal_value_t seen;
};

static bool wait_is_over(void *context) {
  struct pending_wait *pending = context;
  const struct signal_wait *wait = &pending->wait;
  pending->seen = signal_value(pending->signal);
  return signal_value_meets(pending->seen & ~wait->ignored_bits, wait->condition, wait->compared) ||
         (wait->cancelled && *wait->cancelled);
}

hsa_signal_value_t signal_await(struct signal_wait wait, uint64_t deadline) {
  struct pending_wait pending = {.wait = wait, .signal = slot_or_abort(wait.signal)};
  if (__atomic_load_n(&pending.signal->exposed, __ATOMIC_SEQ_CST)) {
    watch_until(wait_is_over, &pending, deadline);
  } else {
    wait_until(wait_is_over, &pending, deadline);
  }
  return pending.seen;
}

static void add(hsa_signal_t handle, uint64_t amount) {
  __atomic_add_fetch(&slot_or_abort(handle)->shared.value, amount, __ATOMIC_SEQ_CST);
  wake_waiters();
}

void signal_complete(hsa_signal_t handle, uint64_t started) {
  if (handle.handle == 0) return;
  struct signal *signal = slot_or_abort(handle);
  __atomic_store_n(&signal->shared.start_ts, started, __ATOMIC_RELAXED);
  __atomic_store_n(&signal->shared.end_ts, host_now(), __ATOMIC_RELAXED);
  add(handle, -1);
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t consumer_count, const hsa_agent_t *consumers,
                                   uint64_t attributes, hsa_signal_t *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  bool interrupts = !(attributes & (HSA_AMD_SIGNAL_AMD_GPU_ONLY | HSA_AMD_SIGNAL_IPC));
  if (interrupts && consumer_count > 0) {
    REQUIRE(consumers, INVALID_ARGUMENT);
    interrupts = false;
    for (uint32_t i = 0; i < consumer_count; i++) {
      for (uint32_t j = 0; j < i; j++) REQUIRE(consumers[i].handle != consumers[j].handle, INVALID_ARGUMENT);
      interrupts = interrupts || agent_of(consumers[i]) == CPU;
    }
  }
  struct signal *signal = signal_new(value);
  signal->interrupts = interrupts;
  *out = signal_handle(signal);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t consumer_count, const hsa_agent_t *consumers,
                               hsa_signal_t *out) {
  return hsa_amd_signal_create(value, consumer_count, consumers, 0, out);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t handle) {
  REQUIRE_OPEN();
  hsa_status_t status = signal_check(handle);
  if (status == HSA_STATUS_SUCCESS) signal_release(slot_of(handle));
  return status;
}

hsa_status_t hsa_amd_signal_value_pointer(hsa_signal_t handle, volatile hsa_signal_value_t **out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  hsa_status_t status = signal_check(handle);
  if (status != HSA_STATUS_SUCCESS) return status;
  struct signal *signal = slot_of(handle);
  REQUIRE(!signal->interrupts, INVALID_ARGUMENT);
  __atomic_store_n(&signal->exposed, true, __ATOMIC_SEQ_CST);
  *out = &signal->shared.value;
  return HSA_STATUS_SUCCESS;
}

// Every operation is sequentially consistent, so the weaker orders are the same functions.

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t handle) { return signal_value(slot_or_abort(handle)); }

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t handle) { return hsa_signal_load_scacquire(handle); }

void hsa_signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value) {
  struct signal *signal = slot_or_abort(handle);
  __atomic_store_n(&signal->shared.value, value, __ATOMIC_SEQ_CST);
  if (signal->queue) queue_ring(signal->queue, value);
  wake_waiters();
}

void hsa_signal_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
  hsa_signal_store_screlease(handle, value);
}

// A real GPU polls, so it sees a silent store too.
void hsa_signal_silent_store_relaxed(hsa_signal_t handle, hsa_signal_value_t value) {
  hsa_signal_store_screlease(handle, value);
}

void hsa_signal_add_relaxed(hsa_signal_t handle, hsa_signal_value_t amount) { add(handle, amount); }

void hsa_signal_subtract_relaxed(hsa_signal_t handle, hsa_signal_value_t amount) { add(handle, -(uint64_t)amount); }

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t handle, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compared, uint64_t timeout, hsa_wait_state_t hint) {
  (void)hint;
  uint64_t now = host_now();
  struct signal_wait wait = {.signal = handle, .condition = condition, .compared = compared};
  return signal_await(wait, timeout < NO_DEADLINE - now ? now + timeout : NO_DEADLINE);
}

hsa_signal_value_t hsa_signal_wait_relaxed(hsa_signal_t handle, hsa_signal_condition_t condition,
                                           hsa_signal_value_t compared, uint64_t timeout, hsa_wait_state_t hint) {
  return hsa_signal_wait_scacquire(handle, condition, compared, timeout, hint);
}

static hsa_status_t read_times(hsa_signal_t handle, uint64_t *start, uint64_t *end) {
  hsa_status_t status = signal_check(handle);
  if (status != HSA_STATUS_SUCCESS) return status;
  *start = __atomic_load_n(&slot_of(handle)->shared.start_ts, __ATOMIC_RELAXED);
  *end = __atomic_load_n(&slot_of(handle)->shared.end_ts, __ATOMIC_RELAXED);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t handle,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  REQUIRE_OPEN();
  REQUIRE(time, INVALID_ARGUMENT);
  REQUIRE(agent_of(agent) > CPU, INVALID_AGENT);
  return read_times(handle, &time->start, &time->end);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t handle, hsa_amd_profiling_async_copy_time_t *time) {
  REQUIRE_OPEN();
  REQUIRE(time, INVALID_ARGUMENT);
  return read_times(handle, &time->start, &time->end);
}

// Work is always timed.
hsa_status_t hsa_amd_profiling_async_copy_enable(bool enable) {
  (void)enable;
  REQUIRE_OPEN();
  return HSA_STATUS_SUCCESS;
}
