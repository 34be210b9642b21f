// Saves processor time, which on a real machine the program and the GPU do not share. ROCr rings a doorbell with a
// plain store, and HIP asks it to spin while it waits. These wrappers pass each call on to ROCr, which decides its
// result. They only wake the GPU's threads at once, and sleep between the looks of a wait that would spin. A program
// that gets ROCr's functions from dlsym goes around them, and is merely slower.
#include "wrap.h"

#include "../core/host.h"
#include "../core/notes.h"
#include "../queue/scheduler.h"

#include <link.h>

enum { IS_EQUAL, IS_NOT_EQUAL, IS_LESS, IS_AT_LEAST };
enum { WAIT_ACTIVELY = 1 };

typedef int64_t wait_function(uint64_t signal, int condition, int64_t compared, uint64_t timeout, int how);

static int note_path_of_rocr(struct dl_phdr_info *library, size_t size, void *path) {
  (void)size;
  if (!strstr(library->dlpi_name, "libhsa-runtime64")) return 0;
  *(const char **)path = library->dlpi_name;
  return 1;
}

// ROCr is out of the reach of RTLD_NEXT when a program loads HIP with dlopen.
static void *in_rocr(const char *name) {
  const char *path = NULL;
  dl_iterate_phdr(note_path_of_rocr, &path);
  void *function = dlsym(path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT, name);
  if (!function) note_error("cannot find %s in ROCr", name);
  return function;
}

static bool satisfies(int64_t value, int condition, int64_t compared) {
  switch (condition) {
  case IS_EQUAL: return value == compared;
  case IS_NOT_EQUAL: return value != compared;
  case IS_LESS: return value < compared;
  case IS_AT_LEAST: return value >= compared;
  default: return true;
  }
}

// A timeout counts ticks of the system's clock, which are nanoseconds here.
static int64_t wait_asleep(wait_function *wait, uint64_t signal, int condition, int64_t compared, uint64_t timeout,
                           int how) {
  scheduler_check_doorbells();
  if (how != WAIT_ACTIVELY) return wait(signal, condition, compared, timeout, how);
  uint64_t started = host_now(), deadline = timeout > NO_DEADLINE - started ? NO_DEADLINE : started + timeout;
  for (struct pace pace = pace_start();; pace_sleep(&pace, deadline)) {
    int64_t value = wait(signal, condition, compared, 0, how);
    if (satisfies(value, condition, compared) || host_now() >= deadline) return value;
  }
}

WRAPPER(int64_t, hsa_signal_wait_scacquire, uint64_t signal, int condition, int64_t compared, uint64_t timeout,
        int how) {
  return wait_asleep(WRAPPED(hsa_signal_wait_scacquire, in_rocr), signal, condition, compared, timeout, how);
}

WRAPPER(int64_t, hsa_signal_wait_relaxed, uint64_t signal, int condition, int64_t compared, uint64_t timeout, int how) {
  return wait_asleep(WRAPPED(hsa_signal_wait_relaxed, in_rocr), signal, condition, compared, timeout, how);
}

// The signal may be a doorbell, or one that a queue is waiting for.
static void after_store(void) {
  scheduler_check_doorbells();
  progress_announce();
}

WRAPPER(void, hsa_signal_store_screlease, uint64_t signal, int64_t value) {
  WRAPPED(hsa_signal_store_screlease, in_rocr)(signal, value);
  after_store();
}

WRAPPER(void, hsa_signal_store_relaxed, uint64_t signal, int64_t value) {
  WRAPPED(hsa_signal_store_relaxed, in_rocr)(signal, value);
  after_store();
}

// This is how HIP lets a queue go on after a host function. A signal without an event would tell the driver nothing.
WRAPPER(void, hsa_signal_subtract_relaxed, uint64_t signal, int64_t value) {
  WRAPPED(hsa_signal_subtract_relaxed, in_rocr)(signal, value);
  progress_announce();
}

// The start of HSA's hsa_queue_t.
struct hsa_queue {
  uint32_t type, features;
  uint64_t ring, doorbell;
  uint32_t packets;
};

// This one is only called, so it has a type here and no body.
uint64_t wrap_hsa_queue_load_write_index_relaxed(const struct hsa_queue *queue);

// HIP spins on this while a queue is full. Such a queue has work for far longer than the sleep.
WRAPPER(uint64_t, hsa_queue_load_read_index_scacquire, const struct hsa_queue *queue) {
  uint64_t read = WRAPPED(hsa_queue_load_read_index_scacquire, in_rocr)(queue);
  uint64_t written = WRAPPED(hsa_queue_load_write_index_relaxed, in_rocr)(queue);
  if (written - read >= queue->packets - 1) host_sleep(MILLISECOND);
  return read;
}
