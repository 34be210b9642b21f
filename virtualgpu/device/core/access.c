#include "access.h"

#include "guard.h"
#include "notes.h"
#include "pages.h"

#include <fcntl.h>
#include <unistd.h>

// Long writes go in steps, so that they notice when memory is unmapped, and when the host runs short.
#define LARGEST_STEP MIB
// Below this size it is not worth a system call to keep the file of buffers sparse.
#define SMALLEST_HOLE (64 * KIB)

// A piece is the part of an access that lies in one pin.
struct piece {
  struct pin *pin;
  char *bytes;
  size_t size;
};

static struct piece reach(int gpu, uint64_t address, size_t size, bool writing) {
  struct pin *pin = pages_pin(gpu, address);
  if (!pin) guard_abandon((struct fault){.address = address});
  if (writing && !pin->writable) {
    pages_unpin(pin);
    guard_abandon((struct fault){.address = address, .read_only = true});
  }
  uint64_t offset = address - pin->start;
  return (struct piece){pin, pin->bytes + offset, smaller(size, pin->size - offset)};
}

static off_t place_in_file(struct piece piece) {
  return (off_t)piece.pin->file_offset + (piece.bytes - piece.pin->bytes);
}

// unwritten_length gives how many bytes at the start of a piece are known to be zero. Reading them would take RAM.
static size_t unwritten_length(struct piece piece) {
  if (piece.pin->file < 0 || piece.size < SMALLEST_HOLE) return 0;
  off_t data = lseek(piece.pin->file, place_in_file(piece), SEEK_DATA);
  if (data < 0) return errno == ENXIO ? piece.size : 0;
  return smaller(piece.size, data - place_in_file(piece));
}

// clear zeroes a piece, or the start of it, and gives how much. A buffer's pages go back to the host.
static size_t clear(struct piece piece) {
  if (piece.pin->file >= 0 && piece.size >= SMALLEST_HOLE) {
    int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    if (fallocate(piece.pin->file, mode, place_in_file(piece), (off_t)piece.size) == 0) return piece.size;
  }
  size_t size = smaller(piece.size, LARGEST_STEP);
  host_require_room(piece.bytes, size);
  memset(piece.bytes, 0, size);
  return size;
}

void gpu_read(int gpu, void *to, uint64_t from, size_t size) {
  for (size_t done = 0; done < size;) {
    struct piece source = reach(gpu, from + done, size - done, false);
    memcpy((char *)to + done, source.bytes, source.size);
    pages_unpin(source.pin);
    done += source.size;
  }
}

// copy_step copies the start of a piece, and gives how much.
static size_t copy_step(struct piece target, struct piece source) {
  size_t zeros = unwritten_length(source);
  if (zeros > 0) {
    target.size = smaller(target.size, zeros);
    return clear(target);
  }
  size_t size = smaller(target.size, LARGEST_STEP);
  host_require_room(target.bytes, size);
  memmove(target.bytes, source.bytes, size);
  return size;
}

void gpu_copy(int gpu, uint64_t to, uint64_t from, size_t size) {
  if (to != from && (to - from < size || from - to < size)) {
    note_provisional("the source and destination of a copy overlap");
  }
  for (size_t done = 0; done < size;) {
    struct piece source = reach(gpu, from + done, size - done, false);
    struct piece target = reach(gpu, to + done, source.size, true);
    done += copy_step(target, source);
    pages_unpin(source.pin);
    pages_unpin(target.pin);
  }
}

void gpu_copy_box(int gpu, struct box box) {
  for (uint64_t z = 0; z < box.depth; z++) {
    for (uint64_t y = 0; y < box.height; y++) {
      gpu_copy(gpu, box.to.start + z * box.to.slice_pitch + y * box.to.row_pitch,
               box.from.start + z * box.from.slice_pitch + y * box.from.row_pitch, box.width);
    }
  }
}

// repeat fills the start of a piece with a pattern, from phase bytes into it, and gives how much.
static size_t repeat(struct piece piece, const unsigned char *pattern, size_t pattern_size, size_t phase) {
  size_t size = smaller(piece.size, LARGEST_STEP), filled = smaller(pattern_size, size);
  host_require_room(piece.bytes, size);
  for (size_t i = 0; i < filled; i++) piece.bytes[i] = (char)pattern[(phase + i) % pattern_size];
  for (; filled < size; filled *= 2) memcpy(piece.bytes + filled, piece.bytes, smaller(filled, size - filled));
  return size;
}

void gpu_fill(int gpu, uint64_t to, const void *pattern, size_t pattern_size, size_t count) {
  const unsigned char *bytes = pattern;
  bool is_zero = true;
  for (size_t i = 0; i < pattern_size; i++) is_zero = is_zero && bytes[i] == 0;
  size_t size;
  if (__builtin_mul_overflow(pattern_size, count, &size)) size = SIZE_MAX; // It faults long before.
  for (size_t done = 0; done < size;) {
    struct piece target = reach(gpu, to + done, size - done, true);
    done += is_zero ? clear(target) : repeat(target, bytes, pattern_size, done % pattern_size);
    pages_unpin(target.pin);
  }
}

static struct piece reach_word(int gpu, uint64_t address, size_t width, bool writing) {
  if (address % width != 0) note_skip("does not model atomic access to a misaligned address");
  return reach(gpu, address, width, writing);
}

uint64_t gpu_load(int gpu, uint64_t from, size_t width) {
  struct piece word = reach_word(gpu, from, width, false);
  uint64_t value = width == sizeof(uint32_t) ? __atomic_load_n((uint32_t *)word.bytes, __ATOMIC_SEQ_CST)
                                             : __atomic_load_n((uint64_t *)word.bytes, __ATOMIC_SEQ_CST);
  pages_unpin(word.pin);
  return value;
}

void gpu_store(int gpu, uint64_t to, size_t width, uint64_t value) {
  struct piece word = reach_word(gpu, to, width, true);
  if (width == sizeof(uint32_t)) {
    __atomic_store_n((uint32_t *)word.bytes, (uint32_t)value, __ATOMIC_SEQ_CST);
  } else {
    __atomic_store_n((uint64_t *)word.bytes, value, __ATOMIC_SEQ_CST);
  }
  pages_unpin(word.pin);
}

void gpu_add(int gpu, uint64_t to, uint64_t amount) {
  struct piece word = reach_word(gpu, to, sizeof amount, true);
  __atomic_add_fetch((uint64_t *)word.bytes, amount, __ATOMIC_SEQ_CST);
  pages_unpin(word.pin);
}
