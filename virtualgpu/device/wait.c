// Puts threads to sleep, and wakes only those whose condition has come true.
#include "wait.h"

#include <time.h>

pthread_mutex_t wait_lock = PTHREAD_MUTEX_INITIALIZER;

struct waiter {
  wait_condition holds;
  void *context;
  bool done;
  pthread_cond_t woken;
  struct waiter *next;
};
static struct waiter *waiters;

static void sleep_until(struct waiter *waiter, uint64_t time) {
  if (time == NO_DEADLINE) {
    pthread_cond_wait(&waiter->woken, &wait_lock);
    return;
  }
  struct timespec until = {.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
  pthread_cond_timedwait(&waiter->woken, &wait_lock, &until);
}

static bool block(wait_condition holds, void *context, uint64_t deadline, bool watching) {
  HOLD(&wait_lock);
  if (holds(context)) return true;

  struct waiter self = {.holds = holds, .context = context, .next = waiters};
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&self.woken, &monotonic);
  pthread_condattr_destroy(&monotonic);
  waiters = &self;

  uint64_t interval = MILLISECOND / 16;
  for (uint64_t now = host_now(); !self.done && now < deadline; now = host_now()) {
    sleep_until(&self, watching ? smaller(deadline, now + interval) : deadline);
    interval = smaller(2 * interval, 4 * MILLISECOND);
    self.done = self.done || holds(context);
  }

  struct waiter **link = &waiters;
  while (*link != &self) link = &(*link)->next;
  *link = self.next;
  pthread_cond_destroy(&self.woken);
  return self.done;
}

bool wait_until(wait_condition holds, void *context, uint64_t deadline) {
  return block(holds, context, deadline, false);
}

void watch_until(wait_condition holds, void *context, uint64_t deadline) { block(holds, context, deadline, true); }

void wake_waiters(void) {
  HOLD(&wait_lock);
  for (struct waiter *waiter = waiters; waiter; waiter = waiter->next) {
    if (!waiter->done && waiter->holds(waiter->context)) {
      waiter->done = true;
      pthread_cond_signal(&waiter->woken);
    }
  }
}
