// A GPU's reads and writes, checked against what it has been given access to.
#include "memory.h"
#include "wait.h"

#include <sys/mman.h>

// memory_lock is held for each piece, so that memory cannot be freed under it and other threads are not held up long.
#define LARGEST_PIECE (4 * MIB)

// Under the profile slow, a piece of work waits this long, and less as the budget for all such waits runs out.
#define LONGEST_DAWDLE (25 * MILLISECOND)
#define DAWDLE_BUDGET (800 * MILLISECOND)

// A piece is the part of an access that lies in one range.
struct piece {
  char *bytes;
  size_t size;
  enum backing backing;
};

static bool find_view(int agent, uintptr_t address, struct view *view) {
  if (allocation_view(address, view) || mapping_view(address, view) || pinned_view(address, view)) return true;
  if (svm_view(address, view)) return true;
  size_t size = signal_bytes_from(address);
  if (size == 0 && (agent == CPU || config.pageable)) size = UINTPTR_MAX - address;
  *view = (struct view){.object = {address, size},
                        .mapped = {address, size},
                        .bytes = (char *)address,
                        .readers = EVERY_AGENT,
                        .writers = EVERY_AGENT};
  return size > 0;
}

_Noreturn static void fault(int agent, uintptr_t address, uint32_t reason) {
  pthread_mutex_unlock(&memory_lock);
  if (agent == CPU) note_error("was asked to copy host memory that is not mapped, at %#lx", (unsigned long)address);
  system_memory_fault(agent, address, reason);
}

// reach gives the first piece of an access. It needs memory_lock, and releases it only to raise a fault.
static struct piece reach(int agent, uintptr_t address, size_t size, bool writing) {
  struct view view;
  if (!find_view(agent, address, &view)) fault(agent, address, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
  if (agent != CPU && !((writing ? view.writers : view.readers) & AGENT_BIT(agent))) {
    bool readable = view.readers & AGENT_BIT(agent);
    fault(agent, address, readable ? HSA_AMD_MEMORY_FAULT_READ_ONLY : HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
  }
  size = smaller(smaller(size, LARGEST_PIECE), range_end(view.mapped) - address);
  if (view.backing == BACKING_PROGRAM && !host_range_is_readable(address, size)) {
    fault(agent, address, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
  }
  if (address + size > round_up(range_end(view.object), PAGE) && view.type == HSA_EXT_POINTER_TYPE_HSA) {
    note_provisional("device work ran past the end of an allocation");
  }
  return (struct piece){view.bytes + (address - view.mapped.base), size, view.backing};
}

void device_copy(int agent, uintptr_t to, uintptr_t from, size_t size) {
  if (to != from && (to - from < size || from - to < size)) {
    note_provisional("the source and destination of a copy overlap");
  }
  for (size_t done = 0; done < size;) {
    pthread_mutex_lock(&memory_lock);
    struct piece source = reach(agent, from + done, size - done, false);
    struct piece target = reach(agent, to + done, source.size, true);
    host_require_room(target.bytes, target.size);
    memmove(target.bytes, source.bytes, target.size);
    pthread_mutex_unlock(&memory_lock);
    done += target.size;
  }
}

void device_copy_box(int agent, struct box box) {
  for (size_t z = 0; z < box.depth; z++) {
    for (size_t y = 0; y < box.height; y++) {
      device_copy(agent, box.to.start + z * box.to.slice_pitch + y * box.to.row_pitch,
                  box.from.start + z * box.from.slice_pitch + y * box.from.row_pitch, box.width);
    }
  }
}

void device_read(int agent, void *to, uintptr_t from, size_t size) {
  for (size_t done = 0; done < size;) {
    pthread_mutex_lock(&memory_lock);
    struct piece source = reach(agent, from + done, size - done, false);
    memcpy((char *)to + done, source.bytes, source.size);
    pthread_mutex_unlock(&memory_lock);
    done += source.size;
  }
}

// clear_by_discarding zeroes a piece of the model's own memory by giving its whole pages back to the host, so that
// clearing gigabytes costs nothing.
static bool clear_by_discarding(struct piece piece) {
  if (piece.backing == BACKING_PROGRAM || piece.size < 16 * PAGE) return false;
  size_t head = round_up((uintptr_t)piece.bytes, PAGE) - (uintptr_t)piece.bytes;
  size_t body = round_down(piece.size - head, PAGE);
  if (madvise(piece.bytes + head, body, piece.backing == BACKING_SHARED ? MADV_REMOVE : MADV_DONTNEED) != 0)
    return false;
  memset(piece.bytes, 0, head);
  memset(piece.bytes + head + body, 0, piece.size - head - body);
  return true;
}

// repeat fills a piece with a pattern, starting phase bytes into it.
static void repeat(struct piece piece, const unsigned char *pattern, size_t pattern_size, size_t phase) {
  host_require_room(piece.bytes, piece.size);
  size_t filled = smaller(pattern_size, piece.size);
  for (size_t i = 0; i < filled; i++) piece.bytes[i] = (char)pattern[(phase + i) % pattern_size];
  for (; filled < piece.size; filled *= 2)
    memcpy(piece.bytes + filled, piece.bytes, smaller(filled, piece.size - filled));
}

void device_fill(int agent, uintptr_t to, const void *pattern, size_t pattern_size, size_t count) {
  const unsigned char *bytes = pattern;
  bool zero = true;
  for (size_t i = 0; i < pattern_size; i++) zero = zero && bytes[i] == 0;
  size_t size;
  if (__builtin_mul_overflow(pattern_size, count, &size)) size = SIZE_MAX; // It faults long before.
  for (size_t done = 0; done < size;) {
    pthread_mutex_lock(&memory_lock);
    struct piece target = reach(agent, to + done, size - done, true);
    if (!zero || !clear_by_discarding(target)) repeat(target, bytes, pattern_size, done % pattern_size);
    pthread_mutex_unlock(&memory_lock);
    done += target.size;
  }
}

static void require_aligned(uintptr_t address, size_t width) {
  if (address % width != 0) note_skip("does not model atomic access to a misaligned address");
}

uint64_t device_load(int agent, uintptr_t from, size_t width) {
  require_aligned(from, width);
  pthread_mutex_lock(&memory_lock);
  void *word = reach(agent, from, width, false).bytes;
  uint64_t value = width == sizeof(uint32_t) ? __atomic_load_n((uint32_t *)word, __ATOMIC_SEQ_CST)
                                             : __atomic_load_n((uint64_t *)word, __ATOMIC_SEQ_CST);
  pthread_mutex_unlock(&memory_lock);
  return value;
}

void device_store(int agent, uintptr_t to, size_t width, uint64_t value) {
  require_aligned(to, width);
  pthread_mutex_lock(&memory_lock);
  void *word = reach(agent, to, width, true).bytes;
  if (width == sizeof(uint32_t)) {
    __atomic_store_n((uint32_t *)word, (uint32_t)value, __ATOMIC_SEQ_CST);
  } else {
    __atomic_store_n((uint64_t *)word, value, __ATOMIC_SEQ_CST);
  }
  pthread_mutex_unlock(&memory_lock);
}

void device_dawdle(void) {
  static uint64_t spent;
  if (!config.slow) return;
  uint64_t left = DAWDLE_BUDGET - smaller(DAWDLE_BUDGET, __atomic_load_n(&spent, __ATOMIC_RELAXED));
  uint64_t delay = smaller(LONGEST_DAWDLE, left / 16);
  if (delay < MILLISECOND / 10) return;
  __atomic_add_fetch(&spent, delay, __ATOMIC_RELAXED);
  host_sleep(delay);
}
