#include "queue.h"

#include "../core/config.h"
#include "../core/guard.h"
#include "../core/host.h"

// Under the profile slow, a piece of work waits this long, and less as the budget for all such waits runs out.
#define LONGEST_DELAY (25 * MILLISECOND)
#define DELAY_BUDGET (800 * MILLISECOND)

void queue_sleep(const struct queue *queue, struct pace *pace) {
  if (__atomic_load_n(&queue->stopping, __ATOMIC_SEQ_CST)) guard_abandon((struct fault){0});
  pace_sleep(pace, NO_DEADLINE);
}

void queue_delay(void) {
  static uint64_t spent;
  if (!config.slow) return;
  uint64_t left = DELAY_BUDGET - smaller(DELAY_BUDGET, __atomic_load_n(&spent, __ATOMIC_RELAXED));
  uint64_t delay = smaller(LONGEST_DELAY, left / 16);
  if (delay < MILLISECOND / 10) return;
  __atomic_add_fetch(&spent, delay, __ATOMIC_RELAXED);
  host_sleep(delay);
}
