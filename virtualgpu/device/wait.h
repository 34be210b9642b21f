// Blocking waits, and the signals that threads wait for.
#pragma once

#include "model.h"

// wait.c

// wait_lock guards whatever a condition reads, other than atomic values.
extern pthread_mutex_t wait_lock;

// A condition runs with wait_lock held, on the waiting thread or on any that calls wake_waiters. Once it has held it
// is not run again, so a state that passes quickly is not missed and its findings can be left in the context.
typedef bool (*wait_condition)(void *context);

#define NO_DEADLINE UINT64_MAX

// wait_until sleeps until the condition holds or the deadline passes, and reports whether it held. Every change must
// be followed by wake_waiters.
bool wait_until(wait_condition holds, void *context, uint64_t deadline);
// watch_until is wait_until for memory that the program writes directly. Nothing announces such a write, so it also
// looks at growing intervals.
void watch_until(wait_condition holds, void *context, uint64_t deadline);
void wake_waiters(void);

// signal.c

struct queue;
struct signal {
  _Alignas(64) amd_signal_t shared;
  bool interrupts;     // ROCr takes handlers only on these, and gives out the value's address only for the others
  bool exposed;        // the program has the value's address
  uint32_t references; // the creator's, and one for each handler
  struct queue *queue; // whose doorbell this is
  struct signal *next_free;
};

struct signal *signal_new(hsa_signal_value_t value);
hsa_signal_t signal_handle(const struct signal *signal);
// signal_find gives the live signal with this handle, or NULL.
struct signal *signal_find(hsa_signal_t handle);
// signal_check gives ROCr's status for a handle.
hsa_status_t signal_check(hsa_signal_t handle);
void signal_retain(struct signal *signal);
void signal_release(struct signal *signal);
hsa_signal_value_t signal_value(const struct signal *signal);
bool signal_value_meets(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t compared);

struct signal_wait {
  hsa_signal_t signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t compared;
  hsa_signal_value_t ignored_bits;
  const bool *cancelled; // optional; guarded by wait_lock
};
// signal_await blocks until the wait is met or cancelled or the deadline passes, and gives the last value seen.
hsa_signal_value_t signal_await(struct signal_wait wait, uint64_t deadline);
// signal_complete reports the end of work that began at the given time. A null handle is ignored.
void signal_complete(hsa_signal_t handle, uint64_t started);
// signal_bytes_from gives the number of bytes of signal storage from an address on, or 0 if it lies outside.
size_t signal_bytes_from(uintptr_t address);

// handlers.c

// handlers_stop drops all handlers and waits for the one that is running.
void handlers_stop(void);

// queue.c

void queue_ring(struct queue *queue, hsa_signal_value_t index);
