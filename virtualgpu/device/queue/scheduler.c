#include "scheduler.h"

#include "../core/events.h"
#include "../core/host.h"
#include "../core/notes.h"

// A queue's thread stores this in its doorbell, so that it notices any value that the program stores there.
#define SILENT UINT32_MAX

// The watcher looks more often after it has been the first to notice a doorbell.
#define SHORTEST_WATCH (50 * MICROSECOND)
#define LONGEST_WATCH (2 * MILLISECOND)

struct runner {
  struct queue queue;
  struct runner *next;
  pthread_t thread;
  pthread_cond_t woken;
  uint32_t *doorbell;
  bool paused, idle, faulted;
};

// The lock guards the list, and each runner's flags.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct runner *runners;
static bool has_watcher;

AFTER_FORK {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  runners = NULL;
  has_watcher = false;
}

static bool has_work(const struct runner *runner) {
  return !runner->paused && !runner->faulted && __atomic_load_n(runner->doorbell, __ATOMIC_SEQ_CST) != SILENT;
}

static bool may_go_on(const struct runner *runner) {
  return !__atomic_load_n(&runner->paused, __ATOMIC_SEQ_CST) &&
         !__atomic_load_n(&runner->queue.stopping, __ATOMIC_SEQ_CST);
}

static void run_packets(void *argument) {
  struct runner *runner = argument;
  bool (*run_packet)(struct queue *) = runner->queue.kind == QUEUE_AQL ? aql_run_packet : sdma_run_packet;
  __atomic_exchange_n(runner->doorbell, SILENT, __ATOMIC_SEQ_CST);
  while (may_go_on(runner) && run_packet(&runner->queue)) continue;
}

// await_work gives false when the queue is destroyed.
static bool await_work(struct runner *runner) {
  HOLD(&lock);
  while (!runner->queue.stopping && !has_work(runner)) {
    runner->idle = true;
    pthread_cond_wait(&runner->woken, &lock);
  }
  runner->idle = false;
  return !runner->queue.stopping;
}

// A queue that has faulted never finishes its work. What becomes of the process is for ROCr to decide.
static void stop_at_fault(struct runner *runner, struct fault fault) {
  if (__atomic_load_n(&runner->queue.stopping, __ATOMIC_SEQ_CST)) return;
  note_provisional("the virtual GPU raised a memory access fault");
  queue_delay_failure();
  events_report_fault(runner->queue.gpu, fault);
  HOLD(&lock);
  runner->faulted = true;
}

static void *run_queue(void *argument) {
  struct runner *runner = argument;
  while (await_work(runner)) {
    struct fault fault;
    if (!guard_run(run_packets, runner, &fault)) stop_at_fault(runner, fault);
  }
  return NULL;
}

// wake_those_rung needs the lock, and says whether it woke any queue.
static bool wake_those_rung(void) {
  bool any = false;
  for (struct runner *runner = runners; runner; runner = runner->next) {
    if (!runner->idle || !has_work(runner)) continue;
    any = true;
    runner->idle = false;
    pthread_cond_signal(&runner->woken);
  }
  return any;
}

void scheduler_check_doorbells(void) {
  HOLD(&lock);
  wake_those_rung();
}

static void *watch_doorbells(void *unused) {
  for (uint64_t interval = LONGEST_WATCH;;) {
    host_sleep(interval);
    HOLD(&lock);
    interval = wake_those_rung() ? SHORTEST_WATCH : smaller(2 * interval, LONGEST_WATCH);
  }
  return unused;
}

struct runner *scheduler_start(struct queue queue, uint32_t *doorbell, bool paused) {
  struct runner *runner = host_allocate(sizeof *runner);
  HOLD(&lock);
  *runner = (struct runner){
      .queue = queue, .next = runners, .woken = PTHREAD_COND_INITIALIZER, .doorbell = doorbell, .paused = paused};
  runners = runner;
  __atomic_store_n(doorbell, SILENT, __ATOMIC_SEQ_CST);
  runner->thread = host_start_thread(run_queue, runner);
  if (!has_watcher) host_start_thread(watch_doorbells, NULL);
  has_watcher = true;
  return runner;
}

void scheduler_pause(struct runner *runner, bool paused) {
  HOLD(&lock);
  __atomic_store_n(&runner->paused, paused, __ATOMIC_SEQ_CST);
  if (paused) return;
  __atomic_store_n(runner->doorbell, 0, __ATOMIC_SEQ_CST); // Packets may have been left in the ring.
  wake_those_rung();
}

void scheduler_stop(struct runner *runner) {
  {
    HOLD(&lock);
    struct runner **link = &runners;
    while (*link != runner) link = &(*link)->next;
    *link = runner->next;
    __atomic_store_n(&runner->queue.stopping, true, __ATOMIC_SEQ_CST);
    pthread_cond_signal(&runner->woken);
  }
  progress_announce();
  pthread_join(runner->thread, NULL);
  free(runner);
}

bool scheduler_has_queues(void) {
  HOLD(&lock);
  return runners != NULL;
}

bool scheduler_is_idle(void) {
  HOLD(&lock);
  wake_those_rung();
  for (const struct runner *runner = runners; runner; runner = runner->next) {
    if (!runner->idle) return false;
  }
  return true;
}
