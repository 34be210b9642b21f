// The pages of a GPU's registers that a process can map. These functions need memory_lock.
#pragma once

#include "../core/buffer.h"

enum register_kind {
  FLUSH_REGISTERS = 0, // The host writes these to flush its stores, which here does nothing.
  DOORBELLS = 3,
};

enum { DOORBELLS_OF_A_GPU = 1024 };
static inline uint64_t doorbell_width(void) { return is_before_gfx9() ? 4 : 8; }

struct buffer *registers_of(int gpu, enum register_kind kind);

// registers_offset gives the offset at which /dev/kfd is mapped to reach them, and registers_at is its inverse.
uint64_t registers_offset(int gpu, enum register_kind kind);
struct buffer *registers_at(uint64_t offset);
