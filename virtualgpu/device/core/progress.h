// Lets a thread sleep while it waits for a word of memory. Whoever is known to have written such a word announces
// progress. The program and other processes write without notice, so a sleeper also looks again every few milliseconds.
//
//   for (struct pace pace = pace_start(); !condition();) pace_sleep(&pace, NO_DEADLINE);
#pragma once

#include "base.h"

struct pace {
  uint32_t seen;
  uint64_t interval;
};

struct pace pace_start(void);
void pace_sleep(struct pace *pace, uint64_t deadline);
void progress_announce(void);
