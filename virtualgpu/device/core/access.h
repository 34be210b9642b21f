// A GPU's reads and writes, through its page table. They run under guard_run, which a page fault abandons.
#pragma once

#include "base.h"

void gpu_read(int gpu, void *to, uint64_t from, size_t size);
void gpu_copy(int gpu, uint64_t to, uint64_t from, size_t size);
// gpu_fill writes a pattern count times.
void gpu_fill(int gpu, uint64_t to, const void *pattern, size_t pattern_size, size_t count);

struct pitched {
  uint64_t start, row_pitch, slice_pitch;
};
struct box {
  struct pitched to, from;
  uint64_t width, height, depth; // The width is in bytes.
};
void gpu_copy_box(int gpu, struct box box);

// These are atomic. A width is 4 or 8 bytes.
uint64_t gpu_load(int gpu, uint64_t from, size_t width);
void gpu_store(int gpu, uint64_t to, size_t width, uint64_t value);
void gpu_add(int gpu, uint64_t to, uint64_t amount);
