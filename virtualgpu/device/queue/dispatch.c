// Decides how a kernel runs. All are interpreted, but for those of the runtime's own that would take too long.
#include "dispatch.h"

#include "../core/notes.h"
#include "builtins.h"
#include "exception.h"

// From this many work-items on, a built-in copy or fill runs natively.
enum { LARGE_GRID = 4096 };

// HIPMATRIX_VGPU_BUILTINS can ask for one way whatever the size, so that the two can be compared.
static bool prefers_native(const struct grid *grid) {
  const char *asked = getenv("HIPMATRIX_VGPU_BUILTINS");
  if (!asked || !*asked) return !isa_knows_arch() || (double)grid->x * grid->y * grid->z >= LARGE_GRID;
  if (strcmp(asked, "native") == 0) return true;
  if (strcmp(asked, "interpreted") == 0) return false;
  note_error("does not understand HIPMATRIX_VGPU_BUILTINS=%s: it must be native or interpreted", asked);
}

static void interpret(struct queue *queue, const struct hsa_kernel_dispatch_packet_s *packet,
                      const struct launch *launch) {
  const char *name = launch->kernel->name;
  unsigned dimensions = packet->setup & 3;
  struct isa_launch interpreted = {
      .gpu = queue->gpu,
      .name = name[0] ? name : "without a name",
      .built_in = !name[0] || has_prefix(name, HIP_BUILTIN_PREFIX),
      .descriptor = packet->kernel_object,
      .arguments = packet->kernarg_address,
      .packet = queue->ring + queue->position * sizeof *packet % queue->ring_size,
      .queue = queue_structure(queue),
      .dispatch_id = queue->position,
      .grid = {launch->grid.x, launch->grid.y, launch->grid.z},
      .group = {packet->workgroup_size_x, dimensions > 1 ? packet->workgroup_size_y : 1,
                dimensions > 2 ? packet->workgroup_size_z : 1},
      .shared_size = packet->group_segment_size,
      .private_size = packet->private_segment_size,
      .cancelled = &queue->stopping,
  };
  bool has_stack = interpreted.private_size > 0;
  if (has_stack) scratch_obtain(queue, interpreted.private_size, isa_wave_size(queue->gpu, packet->kernel_object));
  struct isa_result result = isa_run(&interpreted);
  if (result.ending == ISA_MEMORY_FAULT || result.ending == ISA_CANCELLED) guard_abandon(result.fault);
  if (result.ending != ISA_FINISHED) exception_raise(queue, result.ending);
  progress_announce(); // The kernel may have written a word for which another queue waits.
  if (has_stack) scratch_return(queue);
}

void dispatch_run(struct queue *queue, const struct hsa_kernel_dispatch_packet_s *packet) {
  unsigned dimensions = packet->setup & 3;
  struct launch launch = {
      .queue = queue,
      .kernel = kernel_at(&queue->kernels, queue->gpu, packet->kernel_object),
      .arguments = packet->kernarg_address,
      .grid = {packet->grid_size_x, dimensions > 1 ? packet->grid_size_y : 1, dimensions > 2 ? packet->grid_size_z : 1},
      .group_size = packet->workgroup_size_x,
  };
  queue_begin_work();
  if (prefers_native(&launch.grid) && (hip_builtin_run(&launch) || rocr_builtin_run(&launch))) return;
  interpret(queue, packet, &launch);
}

void dispatch_forget_code(int gpu) {
  kernels_forget();
  isa_forget_code(gpu);
}
