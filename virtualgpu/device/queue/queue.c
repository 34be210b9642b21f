#include "queue.h"

#include "../core/config.h"
#include "../core/guard.h"
#include "../core/host.h"
#include "../core/notes.h"

// Under the profile slow, a piece of work waits this long, and less as the budget for all such waits runs out.
#define LONGEST_DELAY (25 * MILLISECOND)
#define DELAY_BUDGET (800 * MILLISECOND)

#define TIME_BETWEEN_NOTES (250 * MILLISECOND)

// An exit waits longer than this for the queues, so a program that exits straight after the launch still fails.
#define FAILURE_DELAY (200 * MILLISECOND)

void queue_sleep(const struct queue *queue, struct pace *pace) {
  if (__atomic_load_n(&queue->stopping, __ATOMIC_SEQ_CST)) guard_abandon((struct fault){0});
  pace_sleep(pace, NO_DEADLINE);
}

void queue_note_busy(void) {
  static uint64_t last_note;
  uint64_t now = host_now();
  uint64_t last = __atomic_load_n(&last_note, __ATOMIC_RELAXED);
  if (last != 0 && now < last + TIME_BETWEEN_NOTES) return;
  __atomic_store_n(&last_note, now, __ATOMIC_RELAXED);
  if (last != 0 && note_has_supervisor()) note_write("busy", ""); // The first piece of work only starts the clock.
}

void queue_begin_work(void) {
  static uint64_t spent;
  queue_note_busy();
  if (!config.slow) return;
  uint64_t left = DELAY_BUDGET - smaller(DELAY_BUDGET, __atomic_load_n(&spent, __ATOMIC_RELAXED));
  uint64_t delay = smaller(LONGEST_DELAY, left / 16);
  if (delay < MILLISECOND / 10) return;
  __atomic_add_fetch(&spent, delay, __ATOMIC_RELAXED);
  host_sleep(delay);
}

void queue_delay_failure(void) { host_sleep(FAILURE_DELAY); }
