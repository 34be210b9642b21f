// Counts memory as Linux's amdgpu_amdkfd_gpuvm.c does, but for this process alone. Callers hold memory_lock.
#pragma once

#include "config.h"

enum placement {
  IN_DEVICE,  // device memory, which on an APU is a share of the host's
  IN_HOST,    // host memory that the driver allocates
  IN_PROGRAM, // the program's own pages, pinned
  UNCOUNTED,  // registers, and the memory of other processes
};

struct charge {
  enum placement placement;
  int gpu;
  uint64_t size;
};

// budget_take gives false if there is no room.
bool budget_take(struct charge charge);
void budget_refund(struct charge charge);
// budget_available is what the driver reports as a GPU's free memory.
uint64_t budget_available(int gpu);
