// Tells three things apart: a GPU's page fault, a crash of the model, and a crash of the program.
#pragma once

#include "base.h"

struct fault {
  uint64_t address; // the GPU's
  bool read_only;   // The page is mapped, but not for writing.
};

// guard_install catches the signals of faults. Those that are the program's take the course that they took before.
void guard_install(void);

// guard_run does device work on this thread. It gives false, with the fault, if the work was abandoned: by
// guard_abandon, or because it touched pinned pages that the program has taken away. Any other crash is an error of the
// model. Work must hold no lock at such a moment, and whatever it had pinned stays pinned.
bool guard_run(void (*work)(void *), void *argument, struct fault *fault);
_Noreturn void guard_abandon(struct fault fault);

// While this is set, the thread is inside a call of the driver, and a crash is the model's.
extern PER_THREAD bool guard_in_driver;
