// The HIP runtime's built-in kernels, run natively. A kernel is recognised by its name and its argument list, because
// releases reuse a name for different arguments. Each function writes the bytes that the kernel's work-items would,
// given the arguments and the grid, so that a wrong launch by HIP gives wrong bytes here too.
#include "builtins.h"

#include "../core/access.h"
#include "../core/notes.h"
#include "../isa/isa.h"

enum { LARGEST_PATTERN = 128, WORD = 4, VECTOR = 16 };

// Every argument is widened to four 64-bit lanes; scalars and pointers use only x.
struct argument {
  uint64_t x, y, z, w;
};

struct call {
  int gpu;
  const char *name;
  struct argument arguments[MAX_ARGUMENTS];
  struct grid grid;
  uint32_t group_size;
  const struct queue *queue;
};

#define ARG(index) (call->arguments[index].x)

struct builtin {
  const char *name; // without the prefix
  const char *signature;
  void (*run)(const struct call *call);
};

static void require_shape(const struct call *call, bool modelled) {
  if (!modelled) note_skip("does not run the kernel __amd_rocclr_%s with these arguments", call->name);
}

// Kernels that compute their own work-item ids are told the group size, which has to be the real one.
static void require_group_size(const struct call *call, uint64_t told) {
  require_shape(call, told == call->group_size || call->grid.x <= call->group_size);
}

// (from, to, from offset, to offset, items, remainder): a byte for each item if remainder is 8; otherwise a word, and
// the last item copies the remainder.
static void copy_by_item(const struct call *call) {
  uint64_t items = ARG(4), remainder = ARG(5), launched = smaller(items, call->grid.x);
  size_t size = launched * WORD;
  if (remainder == 8) {
    size = launched;
  } else if (items > 0 && launched == items) {
    size = (items - 1) * WORD + remainder;
  }
  gpu_copy(call->gpu, ARG(1) + ARG(3), ARG(0) + ARG(2), size);
}

// (from, to, from index, to index, items, item size)
static void copy_aligned(const struct call *call) {
  size_t width = ARG(5) == VECTOR ? VECTOR : WORD;
  gpu_copy(call->gpu, ARG(1) + ARG(3) * width, ARG(0) + ARG(2) * width, smaller(ARG(4), call->grid.x) * width);
}

static uint64_t items_before(uintptr_t end, uintptr_t start, size_t item_size) {
  return end > start ? (end - start - 1) / item_size + 1 : 0;
}

// tail is (size, remainder, item size, end of the destination's whole items, stride). Each work-item copies an item
// and strides on until the end; the first also copies the remainder.
static void copy_striding(const struct call *call, uintptr_t from, uintptr_t to, const struct argument *tail) {
  uint64_t size = tail[0].x, remainder = tail[1].x, stride = tail[4].x;
  size_t width = tail[2].x == VECTOR ? VECTOR : WORD;
  uint64_t items = items_before(tail[3].x, to, width), run = call->grid.x;
  require_shape(call, (stride > 0 || items == 0) && remainder <= size);
  if (run >= stride) run = stride = items;
  for (uint64_t first = 0; first < items; first += stride) {
    gpu_copy(call->gpu, to + first * width, from + first * width, smaller(run, items - first) * width);
  }
  gpu_copy(call->gpu, to + size - remainder, from + size - remainder, remainder);
}

// (from, to, from offset, to offset, tail...)
static void copy_striding_at_offsets(const struct call *call) {
  copy_striding(call, ARG(0) + ARG(2), ARG(1) + ARG(3), &call->arguments[4]);
}

// (from, to, tail...)
static void copy_striding_plain(const struct call *call) { copy_striding(call, ARG(0), ARG(1), &call->arguments[2]); }

// (from, to, tail..., group size)
static void copy_striding_grouped(const struct call *call) {
  require_group_size(call, ARG(7));
  copy_striding_plain(call);
}

// (from, to, from layout, to layout, extent), where a layout is (row pitch, slice pitch, start), all in items.
static void copy_box_of(const struct call *call, size_t width) {
  struct argument from = call->arguments[2], to = call->arguments[3], extent = call->arguments[4];
  gpu_copy_box(call->gpu, (struct box){.to = {ARG(1) + to.z * width, to.x * width, to.y * width},
                                       .from = {ARG(0) + from.z * width, from.x * width, from.y * width},
                                       .width = smaller(extent.x, call->grid.x) * width,
                                       .height = smaller(extent.y, call->grid.y),
                                       .depth = smaller(extent.z, call->grid.z)});
}

static void copy_box(const struct call *call) { copy_box_of(call, 1); }

static void copy_box_aligned(const struct call *call) {
  copy_box_of(call, call->arguments[4].w == VECTOR ? VECTOR : WORD);
}

// A fill writes a pattern made of items of one width.
struct fill {
  uintptr_t start;
  size_t width, pattern_size;
  unsigned char pattern[LARGEST_PATTERN];
};

static struct fill fill_of(const struct call *call, uintptr_t start, size_t width, uintptr_t pattern, uint64_t items) {
  struct fill fill = {.start = start, .width = width, .pattern_size = items * width};
  require_shape(call, items > 0 && fill.pattern_size <= LARGEST_PATTERN);
  gpu_read(call->gpu, fill.pattern, pattern, fill.pattern_size);
  return fill;
}

// The older fills start (one pointer for each width from 1 byte up..., pattern, items in it, first index), and use the
// widest pointer that is not null.
static struct fill fill_by_widest_pointer(const struct call *call, size_t pointers) {
  size_t widest = pointers - 1;
  while (widest > 0 && ARG(widest) == 0) widest--;
  size_t width = (size_t)1 << widest;
  return fill_of(call, ARG(widest) + ARG(pointers + 2) * width, width, ARG(pointers), ARG(pointers + 1));
}

// (4 pointers, pattern, items in it, first index, repeats)
static void fill_by_item(const struct call *call) {
  struct fill fill = fill_by_widest_pointer(call, 4);
  gpu_fill(call->gpu, fill.start, fill.pattern, fill.pattern_size, smaller(ARG(7), call->grid.x));
}

// (4 pointers, pattern, items in it, first index, width, height, pitch)
static void fill_rows(const struct call *call) {
  struct fill fill = fill_by_widest_pointer(call, 4);
  require_shape(call, fill.pattern_size == fill.width); // Otherwise neighbouring work-items race.
  for (uint64_t y = 0; y < smaller(ARG(8), call->grid.y); y++) {
    gpu_fill(call->gpu, fill.start + y * ARG(9) * fill.width, fill.pattern, fill.width, smaller(ARG(7), call->grid.x));
  }
}

// Each work-item writes the pattern and strides on, by a number of items, until the end.
static void fill_striding(const struct call *call, struct fill fill, uintptr_t end, uint64_t stride_in_items) {
  uint64_t stride = stride_in_items * fill.width, run = call->grid.x;
  require_shape(call, stride > 0 || end <= fill.start);
  if (run * fill.pattern_size >= stride && stride % fill.pattern_size == 0) {
    run = UINT64_MAX;
    stride = end - fill.start;
  }
  for (uintptr_t next = fill.start; next < end; next += stride) {
    gpu_fill(call->gpu, next, fill.pattern, fill.pattern_size,
             smaller(run, items_before(end, next, fill.pattern_size)));
  }
}

// (5 pointers, pattern, items in it, first index, end, stride)
static void fill_striding_by_pointer(const struct call *call) {
  fill_striding(call, fill_by_widest_pointer(call, 5), ARG(8), ARG(9));
}

// (start, pattern, items in it, item size, end, stride)
static void fill_striding_plain(const struct call *call) {
  size_t width = ARG(3) == 2 || ARG(3) == 4 || ARG(3) == 8 || ARG(3) == VECTOR ? ARG(3) : 1;
  fill_striding(call, fill_of(call, ARG(0), width, ARG(1), ARG(2)), ARG(4), ARG(5));
}

// (the same..., group size)
static void fill_striding_grouped(const struct call *call) {
  require_group_size(call, ARG(6));
  fill_striding_plain(call);
}

enum comparison { AT_LEAST, EQUAL, ANY_BIT, ANY_BIT_CLEAR_IN_BOTH };

struct word_wait {
  int gpu;
  uintptr_t address;
  size_t width;
  uint64_t value, comparison, mask;
};

static bool word_satisfies(const struct word_wait *wait) {
  uint64_t bits = wait->width == WORD ? UINT32_MAX : UINT64_MAX;
  uint64_t mask = wait->mask & bits, value = wait->value & bits;
  uint64_t word = gpu_load(wait->gpu, wait->address, wait->width) & mask;
  switch (wait->comparison) {
  case AT_LEAST: return word >= value;
  case EQUAL: return word == value;
  case ANY_BIT: return (word & value) != 0;
  case ANY_BIT_CLEAR_IN_BOTH: return ((word | value) & mask) != mask;
  default: return true;
  }
}

static void await_word(const struct call *call, struct word_wait wait) {
  QUEUE_AWAIT(call->queue, word_satisfies(&wait));
}

static void write_word(const struct call *call, uintptr_t address, size_t width, uint64_t value) {
  gpu_store(call->gpu, address, width, value);
  progress_announce(); // The word may be a signal's value.
}

// (32-bit word, 64-bit word, value, comparison, mask)
static void stream_wait(const struct call *call) {
  await_word(call, (struct word_wait){call->gpu, ARG(0) ? ARG(0) : ARG(1), ARG(0) ? 4 : 8, ARG(2), ARG(3), ARG(4)});
}

// (32-bit word, 64-bit word, value), and in older releases a size that says the same as the choice of word.
static void stream_write(const struct call *call) {
  write_word(call, ARG(0) ? ARG(0) : ARG(1), ARG(0) ? 4 : 8, ARG(2));
}

// (operations, count): a work-item for each. They run side by side, so no wait may hold up a write.
static void stream_batch(const struct call *call) {
  enum { WAIT_32 = 1, WRITE_32 = 2, WAIT_64 = 4, WRITE_64 = 5 };
  struct {
    uint32_t kind;
    uint64_t address, value;
    uint32_t comparison;
    uint64_t unread[2];
  } operation;
  for (int waiting = 0; waiting <= 1; waiting++) {
    for (uint64_t i = 0; i < call->grid.x; i++) {
      gpu_read(call->gpu, &operation, ARG(0) + i * sizeof operation, sizeof operation);
      size_t width = operation.kind <= WRITE_32 ? 4 : 8;
      if (!waiting && (operation.kind == WRITE_32 || operation.kind == WRITE_64)) {
        write_word(call, operation.address, width, operation.value);
      } else if (waiting && (operation.kind == WAIT_32 || operation.kind == WAIT_64)) {
        await_word(call, (struct word_wait){call->gpu, operation.address, width, operation.value, operation.comparison,
                                            UINT64_MAX});
      }
    }
  }
}

// These prepare state that only the program's own kernels read, so they can be left out where those cannot run.
static void prepare_for_program_kernels(const struct call *call) { (void)call; }

static const struct builtin builtins[] = {
    {"copyBuffer", "ppllli", copy_by_item},
    {"copyBuffer", "ppllliili", copy_striding_at_offsets},
    {"copyBuffer", "ppliili", copy_striding_plain},
    {"copyBuffer", "ppliilii", copy_striding_grouped},
    {"copyBufferAligned", "ppllli", copy_aligned},
    {"copyBufferRect", "ppvvv", copy_box},
    {"copyBufferRectAligned", "ppvvv", copy_box_aligned},
    {"fillBufferAligned", "pppppill", fill_by_item},
    {"fillBufferAligned", "ppppppilli", fill_striding_by_pointer},
    {"fillBufferAligned", "ppiili", fill_striding_plain},
    {"fillBufferAligned", "ppiilii", fill_striding_grouped},
    {"fillBufferAligned2D", "pppppillll", fill_rows},
    {"streamOpsWait", "pplll", stream_wait},
    {"streamOpsWrite", "ppll", stream_write},
    {"streamOpsWrite", "ppl", stream_write},
    {"batchMemOp", "pi", stream_batch},
    {"initHeap", "llii", prepare_for_program_kernels},
    {"gwsInit", "i", prepare_for_program_kernels},
};

static const struct builtin *find_builtin(const struct kernel *kernel) {
  static const char prefix[] = HIP_BUILTIN_PREFIX;
  if (!has_prefix(kernel->name, prefix)) return NULL;
  for (const struct builtin *each = builtins; each < builtins + LENGTH(builtins); each++) {
    bool same_name = strcmp(each->name, kernel->name + strlen(prefix)) == 0;
    if (same_name && strcmp(each->signature, kernel->parameters.signature) == 0) return each;
  }
  return NULL;
}

bool hip_builtin_run(const struct launch *launch) {
  const struct builtin *builtin = find_builtin(launch->kernel);
  if (!builtin || (builtin->run == prepare_for_program_kernels && isa_knows_arch())) return false;
  struct call call = {.gpu = launch->queue->gpu,
                      .name = builtin->name,
                      .grid = launch->grid,
                      .group_size = launch->group_size,
                      .queue = launch->queue};
  if (call.grid.x == 0 || call.grid.y == 0 || call.grid.z == 0) return true;
  const struct parameters *parameters = &launch->kernel->parameters;
  for (size_t i = 0; parameters->signature[i]; i++) {
    char letter = parameters->signature[i];
    size_t size = letter == 'i' ? 4 : letter == 'v' ? sizeof(struct argument) : 8;
    gpu_read(call.gpu, &call.arguments[i], launch->arguments + parameters->offsets[i], size);
  }
  builtin->run(&call);
  return true;
}
