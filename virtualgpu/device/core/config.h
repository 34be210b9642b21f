// The machine, as the HIPMATRIX_VGPU_* variables describe it.
#pragma once

#include "products.h"

enum { MAX_GPUS = 16 };

// The minor versions of the KFD interface at which the driver changes.
enum {
  KFD_OLDEST = 11,
  KFD_EXPORTS_DMABUF = 12,
  KFD_HAS_DEBUGGER = 13,
  KFD_HAS_EVENT_AGES = 14,
  KFD_OF_LINUX_6_12 = 17,
  KFD_NEWEST = 18,
};

struct config {
  char arch[16];
  uint32_t version;    // the arch as the driver writes it
  uint32_t generation; // 9 for gfx90a, 11 for gfx1100
  const struct product *product;
  uint64_t memory; // of each GPU
  uint64_t host_memory;
  int gpus, kfd_minor;
  bool vmm_fails, large_spills, pageable, small_bar, slow, poison;
};

// config is constant once config_load has returned, which it has before any device is opened.
extern struct config config;
void config_load(void);

// Before gfx9, doorbells have 32 bits, a queue's ring is mapped twice, and there is no shared virtual memory.
static inline bool is_before_gfx9(void) { return config.generation < 9; }

// GPUs are numbered from 0 inside the model. The driver's interface names them by these ids.
uint32_t gpu_id_of(int gpu);
// gpu_with_id gives NO_GPU for an id that no GPU has.
int gpu_with_id(uint32_t id);
enum { NO_GPU = -1 };
#define GPU_BIT(gpu) (UINT32_C(1) << (gpu))

// The GPUs' clock counts this many times a second.
#define GPU_CLOCK_RATE UINT64_C(100000000)
uint64_t gpu_clock(void);
