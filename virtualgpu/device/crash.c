// Keeps a crash of the model from being taken for a crash of HIP.
#include "memory.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

_Thread_local bool doing_device_work __attribute__((tls_model("initial-exec")));

// The linker's names for the start of this library and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static struct sigaction previous_segv, previous_bus;

static bool stopped_in_library(const ucontext_t *context) {
  uintptr_t counter = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
  return counter >= (uintptr_t)__ehdr_start && counter < (uintptr_t)__etext;
}

static void take_previous_course(int number, siginfo_t *info, void *context) {
  const struct sigaction *previous = number == SIGSEGV ? &previous_segv : &previous_bus;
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
  if (is_fault && (doing_device_work || stopped_in_library(context))) {
    note_write("error", doing_device_work ? "the virtual GPU crashed while doing device work"
                                          : "the virtual GPU crashed inside an HSA call");
    _exit(EXIT_MODEL_ERROR);
  }
  if (is_fault && memory_is_hidden_from_host((uintptr_t)info->si_addr)) {
    note_write("provisional", "the host touched device memory that the virtual GPU does not map for it");
  }
  take_previous_course(number, info, context);
}

void crash_handler_install(void) {
  // Go requires SA_ONSTACK of every handler in its processes.
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, &previous_segv);
  sigaction(SIGBUS, &action, &previous_bus);
}
