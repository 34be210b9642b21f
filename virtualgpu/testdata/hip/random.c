// Random copies and fills through the HIP runtime, against a plain model of every buffer's bytes.
#include "helpers.h"

enum { OPERATIONS = 600, STREAMS = 3, LONGEST_RUN = 12 };
enum { SHORTEST_FILL = 7 };   // 5.2 runs far past a fill that ends before the next multiple of 8 bytes.
#define BUFFER_SIZE (3 * MIB) // Large enough for HIP to pin pageable memory rather than stage it.

enum kind { DEVICE, OTHER_DEVICE_BUFFER, POOLED, MANAGED, PINNED, REGISTERED, PAGEABLE, KINDS };
static struct buffer { unsigned char *real, *model; } buffers[KINDS];
static hipStream_t streams[STREAMS];
static char history[LONGEST_RUN][160];
static int run_length;

#define DESCRIBE(...) snprintf(history[run_length++], sizeof history[0], __VA_ARGS__)

static void create_buffers(void) {
  for (int i = 1; i < STREAMS; i++) OK(hipStreamCreateWithFlags(&streams[i], i == 1 ? 0 : hipStreamNonBlocking));
  OK(hipMalloc((void **)&buffers[DEVICE].real, BUFFER_SIZE));
  OK(hipMalloc((void **)&buffers[OTHER_DEVICE_BUFFER].real, BUFFER_SIZE));
  OK(hipMallocAsync((void **)&buffers[POOLED].real, BUFFER_SIZE, streams[1]));
  OK(hipMallocManaged((void **)&buffers[MANAGED].real, BUFFER_SIZE, hipMemAttachGlobal));
  OK(hipHostMalloc((void **)&buffers[PINNED].real, BUFFER_SIZE, 0));
  buffers[REGISTERED].real = malloc(BUFFER_SIZE);
  OK(hipHostRegister(buffers[REGISTERED].real, BUFFER_SIZE, 0));
  buffers[PAGEABLE].real = malloc(BUFFER_SIZE);
  OK(hipDeviceSynchronize());
  for (enum kind kind = 0; kind < KINDS; kind++) {
    buffers[kind].model = malloc(BUFFER_SIZE);
    random_bytes(buffers[kind].model, BUFFER_SIZE);
    OK(hipMemcpy(buffers[kind].real, buffers[kind].model, BUFFER_SIZE, hipMemcpyDefault));
  }
}

static void compare_buffers(void) {
  static unsigned char fetched[BUFFER_SIZE];
  OK(hipDeviceSynchronize());
  for (enum kind kind = 0; kind < KINDS; kind++) {
    const unsigned char *got = kind <= POOLED ? fetched : buffers[kind].real;
    if (got == fetched) OK(hipMemcpy(fetched, buffers[kind].real, BUFFER_SIZE, hipMemcpyDeviceToHost));
    if (memcmp(got, buffers[kind].model, BUFFER_SIZE) == 0) continue;
    size_t at = 0;
    while (got[at] == buffers[kind].model[at]) at++;
    fprintf(stderr, "buffer %d differs at byte %zu after:\n", kind, at);
    for (int i = 0; i < run_length; i++) fprintf(stderr, "  %s\n", history[i]);
    _exit(1);
  }
  run_length = 0;
}

// Sizes spread over every order of magnitude, and alignments vary, because both choose HIP's path.
static size_t random_size(int most_bits) { return 1 + random_below((size_t)2 << random_below(most_bits)); }
static size_t random_alignment(void) { return (size_t[]){1, 1, 2, 4, 8, 16, 256}[random_below(7)]; }
static size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }
static size_t random_offset(size_t size, size_t unit) { return random_below((BUFFER_SIZE - size) / unit + 1) * unit; }

// A shape is a box with its pitches on one side of a copy.
struct shape {
  size_t offset, pitch, rows_per_slice;
};

static struct shape random_shape(hipExtent extent, size_t unit) {
  struct shape shape = {.pitch = extent.width + random_below(9) * unit,
                        .rows_per_slice = extent.height + random_below(3)};
  shape.offset = random_offset(shape.pitch * shape.rows_per_slice * extent.depth, unit);
  return shape;
}

static size_t row_start(struct shape shape, size_t y, size_t z) {
  return shape.offset + (z * shape.rows_per_slice + y) * shape.pitch;
}

static void pick_two(enum kind *to, enum kind *from) {
  *to = random_below(KINDS);
  *from = (*to + 1 + random_below(KINDS - 1)) % KINDS;
}

// HIP copies between two host buffers on the calling thread, and some releases do not wait for the stream first.
static void settle_if_on_host(enum kind to, enum kind from, hipStream_t stream) {
  if (to > POOLED && from > POOLED) OK(hipStreamSynchronize(stream));
}

static void copy_linear(hipStream_t stream) {
  enum kind to, from;
  pick_two(&to, &from);
  size_t unit = random_alignment(), size = round_up(random_size(21), unit);
  size_t to_offset = random_offset(size, unit), from_offset = random_offset(size, unit);
  DESCRIBE("copy %zu bytes to %d+%zu from %d+%zu", size, to, to_offset, from, from_offset);
  settle_if_on_host(to, from, stream);
  OK(hipMemcpyAsync(buffers[to].real + to_offset, buffers[from].real + from_offset, size, hipMemcpyDefault, stream));
  memcpy(buffers[to].model + to_offset, buffers[from].model + from_offset, size);
}

static void copy_box(hipStream_t stream) {
  enum kind to, from;
  pick_two(&to, &from);
  size_t unit = random_alignment();
  hipExtent extent = {round_up(random_size(11), unit), random_size(5), random_below(2) ? 1 : random_size(3)};
  struct shape target = random_shape(extent, unit), source = random_shape(extent, unit);
  DESCRIBE("copy %zux%zux%zu to %d+%zu pitch %zu from %d+%zu pitch %zu", extent.width, extent.height, extent.depth, to,
           target.offset, target.pitch, from, source.offset, source.pitch);
  settle_if_on_host(to, from, stream);
  unsigned char *to_start = buffers[to].real + target.offset, *from_start = buffers[from].real + source.offset;
  // With hipMemcpyDefault, 5.7 counts the offset into a pinned or managed buffer twice.
  hipMemcpyKind direction = from > MANAGED ? (to > MANAGED ? hipMemcpyHostToHost : hipMemcpyHostToDevice)
                                           : (to > MANAGED ? hipMemcpyDeviceToHost : hipMemcpyDeviceToDevice);
  if (extent.depth == 1) {
    OK(hipMemcpy2DAsync(to_start, target.pitch, from_start, source.pitch, extent.width, extent.height, direction,
                        stream));
  } else {
    hipMemcpy3DParms copy = {.dstPtr = {to_start, target.pitch, extent.width, target.rows_per_slice},
                             .srcPtr = {from_start, source.pitch, extent.width, source.rows_per_slice},
                             .extent = extent,
                             .kind = direction};
    OK(hipMemcpy3DAsync(&copy, stream));
  }
  for (size_t z = 0; z < extent.depth; z++) {
    for (size_t y = 0; y < extent.height; y++) {
      memcpy(buffers[to].model + row_start(target, y, z), buffers[from].model + row_start(source, y, z), extent.width);
    }
  }
}

static void fill_linear(hipStream_t stream) {
  enum kind to = random_below(PINNED + 1);
  size_t width = (size_t)1 << random_below(3), unit = round_up(random_alignment(), width);
  size_t size = round_up(SHORTEST_FILL + random_size(21), unit), offset = random_offset(size, unit);
  uint32_t value = random_below(4) ? random_below(UINT32_MAX) : 0;
  DESCRIBE("fill %zu bytes at %d+%zu with %zu bytes of %#x", size, to, offset, width, value);
  void *start = buffers[to].real + offset;
  if (width == 1) OK(hipMemsetAsync(start, value & 0xff, size, stream));
  if (width == 2) OK(hipMemsetD16Async(start, value, size / width, stream));
  if (width == 4) OK(hipMemsetD32Async(start, value, size / width, stream));
  for (size_t i = 0; i < size; i++) buffers[to].model[offset + i] = value >> 8 * (i % width);
}

// Only on device memory: before 7.0, HIP's hipMemset2D writes the wrong bytes of host memory.
static void fill_rows(hipStream_t stream) {
  enum kind to = random_below(POOLED + 1);
  size_t unit = random_alignment();
  hipExtent extent = {round_up(SHORTEST_FILL + random_size(11), unit), random_size(6), 1};
  struct shape shape = random_shape(extent, unit);
  int value = random_below(256);
  DESCRIBE("fill %zux%zu at %d+%zu pitch %zu", extent.width, extent.height, to, shape.offset, shape.pitch);
  OK(hipMemset2DAsync(buffers[to].real + shape.offset, shape.pitch, value, extent.width, extent.height, stream));
  for (size_t y = 0; y < extent.height; y++) memset(buffers[to].model + row_start(shape, y, 0), value, extent.width);
}

// Operations go to random streams, and only events keep them in order.
SCENARIO(random_operations) {
  static void (*const operations[])(hipStream_t) = {copy_linear, copy_linear, copy_box,
                                                    copy_box,    fill_linear, fill_rows};
  create_buffers();
  hipStream_t stream = streams[0];
  for (int i = 0; i < OPERATIONS; i++) {
    hipStream_t next = streams[random_below(STREAMS)];
    if (next != stream) {
      hipEvent_t event;
      OK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
      OK(hipEventRecord(event, stream));
      OK(hipStreamWaitEvent(next, event, 0));
      OK(hipEventDestroy(event));
      stream = next;
    }
    operations[random_below(LENGTH(operations))](stream);
    if (run_length == LONGEST_RUN) compare_buffers();
  }
  compare_buffers();
}
