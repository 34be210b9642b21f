#include "exception.h"

#include "../core/access.h"
#include "../core/config.h"
#include "../core/events.h"
#include "signal.h"

// Offsets in amd_queue_t. The driver is told only where its read pointer is.
enum { CAPABILITIES = 0x28, READ_POINTER = 0x80, SCRATCH_RING_SIZE = 0x8c, PROPERTIES = 0xb4, INACTIVE_SIGNAL = 0xc0 };
enum { USES_SCRATCH_ONCE = 1 << 4 }; // in the properties
enum { CAN_RECLAIM_SCRATCH = 1 };    // in the capabilities

// The values that ROCr's AqlQueue::DynamicQueueEventsHandler understands in a queue's inactive signal.
enum { NEEDS_SCRATCH = 1, NEEDS_SCRATCH_FOR_WAVE_32 = 0x400, DONE_WITH_SCRATCH = 0x200 };

// Offsets in the header of a queue's save area, where ROCr says how it wants to hear of exceptions.
enum { EXCEPTIONS_ADDRESS = 24, EXCEPTIONS_EVENT = 32 };

uint64_t queue_structure(const struct queue *queue) { return queue->read_pointer - READ_POINTER; }

// pause_for stops the queue with a reason, as the command processor does, until ROCr clears the reason.
static void pause_for(const struct queue *queue, int64_t reason) {
  uint64_t signal = gpu_load(queue->gpu, queue_structure(queue) + INACTIVE_SIGNAL, 8);
  signal_store(queue->gpu, signal, reason);
  QUEUE_AWAIT(queue, signal_value(queue->gpu, signal) == 0);
}

static uint64_t scratch_for_each_wave(const struct queue *queue) {
  uint64_t units = gpu_load(queue->gpu, queue_structure(queue) + SCRATCH_RING_SIZE, 4) >> 12;
  return units * (config.generation >= 11 ? 256 : 1024);
}

void scratch_obtain(const struct queue *queue, uint32_t bytes_per_lane, unsigned lanes) {
  if (scratch_for_each_wave(queue) >= (uint64_t)bytes_per_lane * lanes) return;
  // The firmware of gfx94x lets ROCr take scratch back later, and ROCr insists that it says so.
  if (config.version / 100 == 904) {
    uint64_t capabilities = queue_structure(queue) + CAPABILITIES;
    gpu_store(queue->gpu, capabilities, 4, gpu_load(queue->gpu, capabilities, 4) | CAN_RECLAIM_SCRATCH);
  }
  pause_for(queue, lanes == 32 ? NEEDS_SCRATCH_FOR_WAVE_32 : NEEDS_SCRATCH);
}

void scratch_return(const struct queue *queue) {
  uint32_t properties = gpu_load(queue->gpu, queue_structure(queue) + PROPERTIES, 4);
  if (properties & USES_SCRATCH_ONCE) pause_for(queue, DONE_WITH_SCRATCH);
}

void exception_raise(const struct queue *queue, enum isa_ending ending) {
  // Each exception has a bit in the driver's mask of them, and an older one in the inactive signal.
  static const struct {
    uint64_t in_mask, in_signal;
  } bits[] = {
      [ISA_TRAP] = {1 << 0, 0x80000000},
      [ISA_ILLEGAL_INSTRUCTION] = {1 << 3, 0x40000000},
      [ISA_APERTURE_VIOLATION] = {1 << 5, 0x20000000},
  };
  queue_delay_failure();
  int gpu = queue->gpu;
  uint64_t mask = queue->save_area ? gpu_load(gpu, queue->save_area + EXCEPTIONS_ADDRESS, 8) : 0;
  if (mask) {
    // The driver writes this, so the address is the program's and not the GPU's.
    __atomic_or_fetch((uint64_t *)mask, bits[ending].in_mask, __ATOMIC_SEQ_CST);
    event_set(gpu_load(gpu, queue->save_area + EXCEPTIONS_EVENT, 4));
  } else {
    pause_for(queue, bits[ending].in_signal);
  }
  for (struct pace pace = pace_start();;) queue_sleep(queue, &pace);
}
