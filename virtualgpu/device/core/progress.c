#include "progress.h"

#include "host.h"

#define FIRST_INTERVAL (250 * MICROSECOND)
#define LONGEST_INTERVAL (4 * MILLISECOND)

static uint32_t announcements, sleepers;

AFTER_FORK { sleepers = 0; }

struct pace pace_start(void) {
  return (struct pace){__atomic_load_n(&announcements, __ATOMIC_SEQ_CST), FIRST_INTERVAL};
}

void pace_sleep(struct pace *pace, uint64_t deadline) {
  __atomic_add_fetch(&sleepers, 1, __ATOMIC_SEQ_CST);
  host_await_change(&announcements, pace->seen, smaller(deadline, host_now() + pace->interval));
  __atomic_sub_fetch(&sleepers, 1, __ATOMIC_SEQ_CST);
  pace->seen = __atomic_load_n(&announcements, __ATOMIC_SEQ_CST);
  pace->interval = smaller(2 * pace->interval, LONGEST_INTERVAL);
}

void progress_announce(void) {
  __atomic_add_fetch(&announcements, 1, __ATOMIC_SEQ_CST);
  if (__atomic_load_n(&sleepers, __ATOMIC_SEQ_CST) > 0) host_announce_change(&announcements);
}
