// Runs the callbacks that wait on signals: on one thread as in ROCr, the oldest first.
#include "wait.h"

#include <unistd.h>

struct handler {
  struct signal *signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t compared;
  hsa_amd_signal_handler callback;
  void *argument;
  hsa_signal_value_t seen;
  struct handler *next;
};

// All guarded by wait_lock.
static struct handler *waiting, **waiting_end = &waiting;
static bool thread_started, callback_running, exiting;
static pthread_t thread;
static pid_t owner; // a forked child has no such thread

static void enlist(struct handler *handler) {
  handler->next = NULL;
  *waiting_end = handler;
  waiting_end = &handler->next;
}

static struct handler *delist(struct handler **link) {
  struct handler *handler = *link;
  *link = handler->next;
  if (!handler->next) waiting_end = link;
  return handler;
}

static void discard(struct handler *handler) {
  signal_release(handler->signal);
  free(handler);
}

static bool take_ready_handler(void *context) {
  for (struct handler **link = &waiting; *link; link = &(*link)->next) {
    struct handler *handler = *link;
    handler->seen = signal_value(handler->signal);
    if (signal_value_meets(handler->seen, handler->condition, handler->compared)) {
      *(struct handler **)context = delist(link);
      callback_running = true;
      return true;
    }
  }
  return false;
}

// finish reports whether another thread may be waiting for the callbacks to end.
static bool finish(struct handler *handler, bool again) {
  HOLD(&wait_lock);
  callback_running = false;
  if (again && system_is_open()) {
    enlist(handler);
  } else {
    discard(handler);
  }
  return exiting || !system_is_open();
}

_Noreturn static void *run_handlers(void *unused) {
  (void)unused;
  for (;;) {
    struct handler *handler;
    wait_until(take_ready_handler, &handler, NO_DEADLINE);
    if (finish(handler, handler->callback(handler->seen, handler->argument))) wake_waiters();
  }
}

static bool all_have_run(void *unused) {
  (void)unused;
  return !waiting && !callback_running;
}

// HIP frees finished commands in a callback, which its own destructors do not wait for. Here the device and this
// thread compete with the program for processors, so on a busy machine that race would end in crashes of our making.
// The wait is bounded, because a program may leave work that never finishes.
static void drain_at_exit(void) {
  const uint64_t patience_ns = 500 * 1000 * 1000;
  if (getpid() != owner || pthread_equal(thread, pthread_self())) return;
  {
    HOLD(&wait_lock);
    exiting = true;
  }
  wait_until(all_have_run, NULL, host_now() + patience_ns);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t handle, hsa_signal_condition_t condition,
                                          hsa_signal_value_t compared, hsa_amd_signal_handler callback,
                                          void *argument) {
  REQUIRE_OPEN();
  REQUIRE(callback, INVALID_ARGUMENT);
  hsa_status_t status = signal_check(handle);
  if (status != HSA_STATUS_SUCCESS) return status;
  struct signal *signal = signal_find(handle);
  REQUIRE(signal->interrupts, INVALID_SIGNAL);

  signal_retain(signal);
  struct handler *handler = host_allocate(sizeof *handler);
  *handler = (struct handler){
      .signal = signal, .condition = condition, .compared = compared, .callback = callback, .argument = argument};
  {
    HOLD(&wait_lock);
    if (!thread_started) {
      thread = host_start_thread(run_handlers, NULL);
      owner = getpid();
      atexit(drain_at_exit); // later than HIP's destructors, so it runs before them
    }
    thread_started = true;
    enlist(handler);
  }
  wake_waiters();
  return HSA_STATUS_SUCCESS;
}

static bool callback_has_returned(void *unused) {
  (void)unused;
  return !callback_running;
}

void handlers_stop(void) {
  {
    HOLD(&wait_lock);
    while (waiting) discard(delist(&waiting));
    if (!thread_started || pthread_equal(thread, pthread_self())) return;
  }
  wait_until(callback_has_returned, NULL, NO_DEADLINE);
}
