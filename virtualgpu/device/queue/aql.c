// The packets of HSA's Architected Queuing Language. Each one finishes before the next starts.
#include "dispatch.h"

#include "../core/access.h"
#include "../core/config.h"
#include "../core/notes.h"
#include "signal.h"

enum { VENDOR_PACKET = 0, INVALID_PACKET = 1, DISPATCH_PACKET = 2, BARRIER_AND_PACKET = 3, BARRIER_OR_PACKET = 5 };
enum { PM4_FORMAT = 1, BARRIER_VALUE_FORMAT = 2 }; // of AMD's vendor packets
enum { PM4_NOP = 0x10, PM4_INDIRECT_BUFFER = 0x3f, PM4_RELEASE_MEM = 0x49, PM4_ACQUIRE_MEM = 0x58 };
enum { IS_EQUAL, IS_NOT_EQUAL, IS_LESS, IS_AT_LEAST };
// Barriers count as work only in a backlog, because a program that merely polls the GPU sends them too.
enum { SMALLEST_BACKLOG = 64 };

union packet {
  struct {
    uint8_t type, fences, format;
    uint64_t body[6];
    uint64_t completion_signal;
  };
  struct hsa_kernel_dispatch_packet_s dispatch;
  struct barrier {
    uint64_t header, signals[5];
  } barrier;
  struct value_barrier {
    uint64_t header, signal;
    int64_t value, mask;
    uint32_t condition;
  } value_barrier;
};

// HSA does not ask that a barrier's signals are all 0 at once. So one that has been seen at 0 is struck off.
static bool all_were_done(int gpu, struct barrier *barrier) {
  bool all = true;
  for (size_t i = 0; i < LENGTH(barrier->signals); i++) {
    if (barrier->signals[i] != 0 && signal_value(gpu, barrier->signals[i]) == 0) barrier->signals[i] = 0;
    all = all && barrier->signals[i] == 0;
  }
  return all;
}

static bool any_is_done(int gpu, const struct barrier *barrier) {
  for (size_t i = 0; i < LENGTH(barrier->signals); i++) {
    if (barrier->signals[i] != 0 && signal_value(gpu, barrier->signals[i]) == 0) return true;
  }
  return false;
}

static bool value_barrier_is_open(int gpu, const struct value_barrier *barrier) {
  if (barrier->signal == 0) return true;
  int64_t value = signal_value(gpu, barrier->signal) & barrier->mask;
  switch (barrier->condition) {
  case IS_EQUAL: return value == barrier->value;
  case IS_NOT_EQUAL: return value != barrier->value;
  case IS_LESS: return value < barrier->value;
  case IS_AT_LEAST: return value >= barrier->value;
  default: note_skip("does not model the condition %u of a barrier packet", barrier->condition);
  }
}

static void run_pm4(int gpu, uint64_t next, uint64_t end, bool may_jump);

static void jump_to_pm4(int gpu, uint64_t command) {
  struct {
    uint32_t header, address_low, address_high, words;
  } jump;
  gpu_read(gpu, &jump, command, sizeof jump);
  uint64_t start = (uint64_t)(jump.address_high & 0xffff) << 32 | (jump.address_low & ~3u);
  run_pm4(gpu, start, start + 4 * (jump.words & 0xfffff), false);
}

// PM4 is the command processor's own language. ROCr uses it only to invalidate caches.
static void run_pm4(int gpu, uint64_t next, uint64_t end, bool may_jump) {
  while (next < end) {
    uint32_t header = gpu_load(gpu, next, 4), opcode = header >> 8 & 0xff;
    if (opcode == PM4_ACQUIRE_MEM) {
      dispatch_forget_code(gpu);
    } else if (opcode == PM4_INDIRECT_BUFFER && may_jump) {
      jump_to_pm4(gpu, next);
    } else if (opcode != PM4_NOP && !(opcode == PM4_RELEASE_MEM && may_jump)) {
      note_skip("does not model the PM4 command %#x", opcode);
    }
    next += 4 * ((header >> 16 & 0x3fff) + 2);
  }
}

static uint64_t current_slot(const struct queue *queue) {
  return queue->ring + queue->position * sizeof(union packet) % queue->ring_size;
}

static void run_vendor_packet(const struct queue *queue, const union packet *packet) {
  uint64_t slot = current_slot(queue);
  if (is_before_gfx9()) { // The whole slot holds commands, of which the last releases it.
    run_pm4(queue->gpu, slot, slot + sizeof *packet, true);
    return;
  }
  switch (packet->format) {
  case PM4_FORMAT: jump_to_pm4(queue->gpu, slot + sizeof(uint32_t)); break;
  case BARRIER_VALUE_FORMAT: QUEUE_AWAIT(queue, value_barrier_is_open(queue->gpu, &packet->value_barrier)); break;
  default: note_skip("does not model AMD's AQL packet of format %u", packet->format);
  }
}

static void run(struct queue *queue, union packet *packet) {
  switch (packet->type) {
  case VENDOR_PACKET: run_vendor_packet(queue, packet); break;
  case DISPATCH_PACKET: dispatch_run(queue, &packet->dispatch); break;
  case BARRIER_AND_PACKET: QUEUE_AWAIT(queue, all_were_done(queue->gpu, &packet->barrier)); break;
  case BARRIER_OR_PACKET: QUEUE_AWAIT(queue, any_is_done(queue->gpu, &packet->barrier)); break;
  default: note_skip("does not model the AQL packet of type %u", packet->type);
  }
}

bool aql_run_packet(struct queue *queue) {
  int gpu = queue->gpu;
  union packet packet;
  uint64_t slot = current_slot(queue);
  // A writer takes a slot by advancing the write pointer, and fills in the packet's type last.
  uint64_t written = gpu_load(gpu, queue->write_pointer, 8);
  if (written <= queue->position) return false;
  if ((gpu_load(gpu, slot, 4) & 0xff) == INVALID_PACKET) return false;
  gpu_read(gpu, &packet, slot, sizeof packet);

  uint64_t started = gpu_clock();
  run(queue, &packet);
  gpu_store(gpu, slot, 4, INVALID_PACKET);
  gpu_store(gpu, queue->read_pointer, 8, ++queue->position);
  if (packet.completion_signal) signal_complete(gpu, packet.completion_signal, started);
  if (written - queue->position >= SMALLEST_BACKLOG) queue_note_busy();
  return true;
}
