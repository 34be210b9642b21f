// Runs kernels.
#pragma once

#include "queue.h"

// HSA's packet for a kernel.
struct hsa_kernel_dispatch_packet_s {
  uint16_t header;
  uint16_t setup; // The low two bits count the dimensions.
  uint16_t workgroup_size_x;
  uint16_t workgroup_size_y;
  uint16_t workgroup_size_z;
  uint16_t reserved0;
  uint32_t grid_size_x;
  uint32_t grid_size_y;
  uint32_t grid_size_z;
  uint32_t private_segment_size;
  uint32_t group_segment_size;
  uint64_t kernel_object;
  uint64_t kernarg_address;
  uint64_t reserved2;
  uint64_t completion_signal;
};

// dispatch_run returns when the kernel has finished. The packet is a copy of the one at the queue's position.
void dispatch_run(struct queue *queue, const struct hsa_kernel_dispatch_packet_s *packet);
// dispatch_forget_code is the invalidation of a GPU's instruction cache, which ROCr asks for whenever it loads code.
void dispatch_forget_code(int gpu);
