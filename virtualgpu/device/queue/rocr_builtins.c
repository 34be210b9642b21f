// ROCr's own copy and fill kernels are bare code with no name, so they are recognised by their arguments. Each splits
// its range into phases, and is given the bounds of those and then the number of its work-items.
#include "builtins.h"

#include "../core/access.h"

enum { PHASES_IF_ALIGNED = 4, PHASES_IF_MISALIGNED = 2 };

struct copy_bound {
  uint64_t from, to;
};

static bool run_as_copy(const struct launch *launch, size_t phases) {
  int gpu = launch->queue->gpu;
  struct copy_bound bounds[PHASES_IF_ALIGNED + 1];
  gpu_read(gpu, bounds, launch->arguments, (phases + 1) * sizeof *bounds);
  for (size_t i = 1; i <= phases; i++) {
    if (bounds[i].from < bounds[i - 1].from) return false;
    if (bounds[i].to - bounds[i].from != bounds[0].to - bounds[0].from) return false;
  }
  if (gpu_load(gpu, launch->arguments + (phases + 1) * sizeof *bounds, 4) != launch->grid.x) return false;
  gpu_copy(gpu, bounds[0].to, bounds[0].from, bounds[phases].from - bounds[0].from);
  return true;
}

static bool run_as_fill(const struct launch *launch) {
  struct {
    uint64_t start, middle, end;
    uint32_t value, work_items;
  } fill;
  gpu_read(launch->queue->gpu, &fill, launch->arguments, sizeof fill);
  if (fill.work_items != launch->grid.x || fill.middle < fill.start || fill.end < fill.middle) return false;
  gpu_fill(launch->queue->gpu, fill.start, &fill.value, sizeof fill.value, (fill.end - fill.start) / sizeof fill.value);
  return true;
}

bool rocr_builtin_run(const struct launch *launch) {
  if (launch->kernel->name[0] != '\0' || launch->arguments == 0) return false;
  struct copy_bound first;
  gpu_read(launch->queue->gpu, &first, launch->arguments, sizeof first);
  bool aligned = first.from % 4 == first.to % 4;
  return run_as_copy(launch, aligned ? PHASES_IF_ALIGNED : PHASES_IF_MISALIGNED) || run_as_fill(launch);
}
