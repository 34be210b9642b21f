#include "registers.h"

enum { KIND_SHIFT = 62, GPU_ID_SHIFT = 46 };

static struct buffer *buffers[MAX_GPUS][DOORBELLS + 1];

AFTER_FORK { memset(buffers, 0, sizeof buffers); }

struct buffer *registers_of(int gpu, enum register_kind kind) {
  struct buffer **buffer = &buffers[gpu][kind];
  uint64_t size = kind == DOORBELLS ? DOORBELLS_OF_A_GPU * doorbell_width() : PAGE;
  if (!*buffer) *buffer = buffer_allocate(gpu, UNCOUNTED, size, true);
  return *buffer;
}

uint64_t registers_offset(int gpu, enum register_kind kind) {
  return (uint64_t)kind << KIND_SHIFT | (uint64_t)gpu_id_of(gpu) << GPU_ID_SHIFT;
}

struct buffer *registers_at(uint64_t offset) {
  int gpu = gpu_with_id((uint16_t)(offset >> GPU_ID_SHIFT));
  enum register_kind kind = offset >> KIND_SHIFT;
  return gpu != NO_GPU && (kind == DOORBELLS || kind == FLUSH_REGISTERS) ? registers_of(gpu, kind) : NULL;
}
