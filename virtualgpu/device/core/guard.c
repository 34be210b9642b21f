#include "guard.h"

#include "notes.h"
#include "pages.h"

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

enum { ABANDONED = 1, CRASHED };

PER_THREAD bool guard_in_driver;
static PER_THREAD sigjmp_buf *way_out;
static PER_THREAD struct fault last_fault;

// The linker's names for the start of this library and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction previous_actions[NSIG];

static bool stopped_in_library(const ucontext_t *context) {
  uintptr_t counter = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
  return counter >= (uintptr_t)__ehdr_start && counter < (uintptr_t)__etext;
}

static void take_previous_course(int number, siginfo_t *info, void *context) {
  const struct sigaction *previous = &previous_actions[number];
  if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN || (previous->sa_flags & SA_RESETHAND)) {
    // A fault happens again when this handler returns; a signal that was sent has to be sent again.
    sigaction(number, previous, NULL);
    if (info->si_code <= 0) raise(number);
  } else if (previous->sa_flags & SA_SIGINFO) {
    previous->sa_sigaction(number, info, context);
  } else {
    previous->sa_handler(number);
  }
}

static void on_fault(int number, siginfo_t *info, void *context) {
  bool is_fault = info->si_code > 0;
  if (is_fault && way_out) {
    last_fault = (struct fault){.address = (uintptr_t)info->si_addr};
    pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
    siglongjmp(*way_out, CRASHED);
  }
  if (is_fault && (guard_in_driver || stopped_in_library(context))) {
    note_write("error", "the virtual GPU crashed inside a call of its driver");
    _exit(EXIT_MODEL_ERROR);
  }
  if (is_fault && config.small_bar && pages_hide_from_host((uintptr_t)info->si_addr)) {
    note_write("provisional", "the host touched device memory that the virtual GPU does not map for it");
  }
  take_previous_course(number, info, context);
}

static void install(void) {
  // Go requires SA_ONSTACK of every handler in its processes.
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < LENGTH(fault_signals); i++) {
    sigaction(fault_signals[i], &action, &previous_actions[fault_signals[i]]);
  }
}

void guard_install(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install);
}

bool guard_run(void (*work)(void *), void *argument, struct fault *fault) {
  sigjmp_buf here, *outer = way_out;
  switch (sigsetjmp(here, false)) {
  case 0:
    way_out = &here;
    work(argument);
    way_out = outer;
    return true;
  case CRASHED:
    way_out = NULL;
    if (!pages_find_pinned(last_fault.address, &last_fault.address)) note_error("crashed while doing device work");
  }
  way_out = outer;
  *fault = last_fault;
  return false;
}

void guard_abandon(struct fault fault) {
  last_fault = fault;
  siglongjmp(*way_out, ABANDONED);
}
