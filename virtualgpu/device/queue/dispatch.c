#include "dispatch.h"

#include "../core/notes.h"
#include "builtins.h"

void dispatch_run(struct queue *queue, const struct hsa_kernel_dispatch_packet_s *packet) {
  unsigned dimensions = packet->setup & 3;
  struct launch launch = {
      .queue = queue,
      .kernel = kernel_at(&queue->kernels, queue->gpu, packet->kernel_object),
      .arguments = packet->kernarg_address,
      .grid = {packet->grid_size_x, dimensions > 1 ? packet->grid_size_y : 1, dimensions > 2 ? packet->grid_size_z : 1},
      .group_size = packet->workgroup_size_x,
  };
  queue_delay();
  if (hip_builtin_run(&launch) || rocr_builtin_run(&launch)) return;
  if (launch.kernel->name[0] == '\0') note_skip("does not run a kernel that has no name");
  note_skip("does not run the kernel %s", launch.kernel->name);
}

void dispatch_forget_code(int gpu) {
  (void)gpu;
  kernels_forget();
}
