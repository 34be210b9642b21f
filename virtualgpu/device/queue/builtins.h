// The runtimes' own kernels for copies, fills and stream operations, run as native code. This is a shortcut for large
// ones, and the only way on an arch that the interpreter does not know.
#pragma once

#include "queue.h"

// The names of HIP's kernels start with this.
#define HIP_BUILTIN_PREFIX "__amd_rocclr_"

// A grid is counted in work-items, and is 1 in a dimension that is not used.
struct grid {
  uint32_t x, y, z;
};

struct launch {
  const struct queue *queue;
  const struct kernel *kernel;
  uint64_t arguments;
  struct grid grid;
  uint32_t group_size; // in the first dimension
};

// Each of these runs a kernel if it recognises it, and otherwise does nothing and gives false.
bool hip_builtin_run(const struct launch *launch);
bool rocr_builtin_run(const struct launch *launch);
