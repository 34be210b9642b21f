// Finds out what a kernel is. No name reaches a GPU, but ROCr loads a code object with its ELF header, symbols and
// metadata, which lie below the kernels' descriptors.
#pragma once

#include "metadata.h"

struct kernel {
  char name[256];               // empty for bare code; a long one is cut
  struct parameters parameters; // empty if the metadata does not give them
};

// A cache holds the kernels that one queue has run lately. It starts as zeros.
struct kernel_cache {
  struct cached_kernel {
    uint64_t descriptor, generation;
    struct kernel kernel;
  } entries[32];
};

// kernel_at describes the kernel whose descriptor is at an address. The answer lasts until the cache is next used.
const struct kernel *kernel_at(struct kernel_cache *cache, int gpu, uint64_t descriptor);
// kernels_forget is called when code may have been replaced.
void kernels_forget(void);
