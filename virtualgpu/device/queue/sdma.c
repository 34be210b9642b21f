// The packets of the copy engines (SDMA). A packet is a run of 32-bit words, and the first names its operation.
#include "queue.h"

#include "../core/access.h"
#include "../core/config.h"
#include "../core/events.h"
#include "../core/notes.h"

enum { LONGEST_PACKET = 13, POLL_FOR_EQUAL = 3, ATOMIC_ADD_64 = 47 };

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count) {
  return word >> lowest & (uint32_t)((UINT64_C(1) << count) - 1);
}

static uint64_t pair(const uint32_t *words) { return (uint64_t)words[1] << 32 | words[0]; }

// (header, size - 1, flags, from, to)
static void copy(const struct queue *queue, const uint32_t *words) {
  queue_begin_work();
  gpu_copy(queue->gpu, pair(words + 5), pair(words + 3), bits(words[1], 0, 30) + 1);
}

// The widths of the fields of a rectangle copy, which gfx12 widened.
struct box_format {
  unsigned xy, z, row_pitch, slice_pitch;
};

// (address, x and y, z and row pitch - 1, slice pitch - 1), in elements
static struct pitched side_of_box(const uint32_t *words, struct box_format format, uint64_t element) {
  uint64_t row = (bits(words[3], 32 - format.row_pitch, format.row_pitch) + UINT64_C(1)) * element;
  uint64_t slice = (bits(words[4], 0, format.slice_pitch) + UINT64_C(1)) * element;
  uint64_t x = bits(words[2], 0, format.xy), y = bits(words[2], 16, format.xy), z = bits(words[3], 0, format.z);
  return (struct pitched){pair(words) + x * element + y * row + z * slice, row, slice};
}

// (header with the element's size, from, to, width - 1 and height - 1, depth - 1)
static void copy_box(const struct queue *queue, const uint32_t *words) {
  static const struct box_format before_gfx12 = {14, 11, 19, 28}, from_gfx12 = {16, 14, 16, 32};
  struct box_format format = config.generation < 12 ? before_gfx12 : from_gfx12;
  uint64_t element = UINT64_C(1) << bits(words[0], 29, 3);
  queue_begin_work();
  gpu_copy_box(queue->gpu, (struct box){.from = side_of_box(words + 1, format, element),
                                        .to = side_of_box(words + 6, format, element),
                                        .width = (bits(words[11], 0, format.xy) + 1) * element,
                                        .height = bits(words[11], 16, format.xy) + 1,
                                        .depth = bits(words[12], 0, format.z) + 1});
}

// (header with the pattern's size, to, pattern, offset of the last byte or pattern)
static void fill(const struct queue *queue, const uint32_t *words) {
  size_t width = (size_t)1 << bits(words[0], 30, 2);
  if (width > sizeof *words) note_skip("does not model the SDMA fill %#x", words[0]);
  queue_begin_work();
  gpu_fill(queue->gpu, pair(words + 1), words + 3, width, bits(words[4], 0, 30) / width + 1);
}

// (header, address, value)
static void fence(const struct queue *queue, const uint32_t *words) {
  gpu_store(queue->gpu, pair(words + 1), 4, words[3]);
  progress_announce();
}

// (header, event). As in Linux, an interrupt that names no event looks at the slots of all.
static void trap(const struct queue *queue, const uint32_t *words) {
  (void)queue;
  uint32_t event = bits(words[1], 0, 28);
  events_interrupt(event, event == 0 ? 0 : UINT32_MAX);
}

// (header with the comparison, address, value, mask, retries)
static void poll(const struct queue *queue, const uint32_t *words) {
  bool of_memory = bits(words[0], 31, 1);
  if (!of_memory) return; // Polling a register is how the host's writes are flushed.
  if (bits(words[0], 28, 3) != POLL_FOR_EQUAL) note_skip("does not model the SDMA poll %#x", words[0]);
  QUEUE_AWAIT(queue, (gpu_load(queue->gpu, pair(words + 1), 4) & words[4]) == words[3]);
}

// (header with the operation, address, operand, value to compare, interval)
static void atomic(const struct queue *queue, const uint32_t *words) {
  if (bits(words[0], 25, 7) != ATOMIC_ADD_64) note_skip("does not model the SDMA atomic %#x", words[0]);
  gpu_add(queue->gpu, pair(words + 1), pair(words + 3));
  progress_announce();
}

// (header, address)
static void timestamp(const struct queue *queue, const uint32_t *words) {
  gpu_store(queue->gpu, pair(words + 1), 8, gpu_clock());
}

static const struct operation {
  uint16_t code; // with the sub-operation in the upper byte
  uint32_t words;
  void (*run)(const struct queue *queue, const uint32_t *words);
} operations[] = {
    {0x0001, 7, copy},      //
    {0x0401, 13, copy_box}, //
    {0x0005, 4, fence},     //
    {0x0006, 2, trap},      //
    {0x0008, 6, poll},      //
    {0x000a, 8, atomic},    //
    {0x000b, 5, fill},      //
    {0x020d, 3, timestamp}, //
    {0x0111, 5, NULL},      // This controls caches, and there are none.
};

// run gives the packet's length in words.
static uint32_t run(const struct queue *queue, const uint32_t *words) {
  uint32_t code = bits(words[0], 0, 16);
  if (code == 0) return 1 + bits(words[0], 16, 14); // padding
  for (const struct operation *each = operations; each < operations + LENGTH(operations); each++) {
    if (each->code != code) continue;
    if (each->run) each->run(queue, words);
    return each->words;
  }
  note_skip("does not model the SDMA packet %#x", code);
}

bool sdma_run_packet(struct queue *queue) {
  uint64_t written = gpu_load(queue->gpu, queue->write_pointer, 8);
  if (written <= queue->position) return false;
  // ROCr pads the end of the ring, so no packet wraps around.
  uint32_t words[LONGEST_PACKET] = {0};
  uint64_t offset = queue->position % queue->ring_size;
  uint64_t size = smaller(sizeof words, smaller(written - queue->position, queue->ring_size - offset));
  gpu_read(queue->gpu, words, queue->ring + offset, size);
  queue->position += sizeof *words * run(queue, words);
  gpu_store(queue->gpu, queue->read_pointer, 8, queue->position);
  return true;
}
