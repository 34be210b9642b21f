#include "exit.h"

#include "../core/events.h"
#include "../core/host.h"
#include "../queue/scheduler.h"

#define PATIENCE (500 * MILLISECOND)

// HIP registers destructors as it goes, so each of the first queues registers the wait again.
enum { MOST_REGISTRATIONS = 16 };

// A callback can start more work, so the queues are looked at on both sides.
static bool has_settled(void) {
  return !scheduler_has_queues() || (scheduler_is_idle() && events_are_handled() && scheduler_is_idle());
}

static void wait_until_settled(void) {
  static uint64_t waited;
  uint64_t started = host_now();
  while (waited + host_now() - started < PATIENCE && !has_settled()) host_sleep(200 * MICROSECOND);
  waited += host_now() - started;
}

void exit_waits_for_queues(void) {
  static uint64_t registrations;
  if (__atomic_fetch_add(&registrations, 1, __ATOMIC_RELAXED) < MOST_REGISTRATIONS) atexit(wait_until_settled);
}
