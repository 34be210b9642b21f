#include "buffer.h"

#include "notes.h"
#include "table.h"

#include <fcntl.h>
#include <unistd.h>

#define SPILL_THRESHOLD (4 * GIB)

// Poison touches pages, so it is bounded for each buffer and for all live ones together.
enum { POISON_BYTE = 0xA5 };
#define POISON_EACH (4 * MIB)
#define POISON_TOTAL (64 * MIB)

pthread_mutex_t memory_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct store {
  struct table buffers;
  int file;
  uint64_t file_size; // Offsets are never used twice, so a fresh slice reads as zero.
  uint64_t poisoned;
  int lingering;
} store = {.file = -1};

AFTER_FORK {
  if (store.file >= 0) close(store.file);
  store = (struct store){.file = -1};
  memory_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static struct buffer *create(const struct description *description, struct charge charge, int file) {
  if (!budget_take(charge)) return NULL;
  struct buffer *buffer = host_allocate(sizeof *buffer);
  *buffer = (struct buffer){.is = *description, .file = file, .charge = charge, .users = 1};
  buffer->id = table_add(&store.buffers, buffer);
  return buffer;
}

static void poison(struct buffer *buffer) {
  buffer->poisoned = smaller(smaller(buffer->is.size, POISON_EACH), POISON_TOTAL - store.poisoned);
  store.poisoned += buffer->poisoned;
  memset(buffer_bytes(buffer), POISON_BYTE, buffer->poisoned);
}

struct buffer *buffer_allocate(int gpu, enum placement placement, uint64_t size, bool host_visible) {
  if (store.file < 0) store.file = host_create_file("hipmatrix-gpu-memory");
  bool spills = config.large_spills && placement == IN_DEVICE && size > SPILL_THRESHOLD;
  struct description description = {
      .size = size, .offset = store.file_size, .gpu = gpu, .placement = placement, .host_visible = host_visible};
  struct buffer *buffer = create(&description, (struct charge){spills ? IN_HOST : placement, gpu, size}, store.file);
  if (!buffer) return NULL;
  store.file_size += size;
  host_resize_file(store.file, store.file_size);
  if (config.poison && placement == IN_DEVICE) poison(buffer);
  return buffer;
}

struct buffer *buffer_of_program_pages(int gpu, uintptr_t start, uint64_t size) {
  struct description description = {.size = size, .gpu = gpu, .placement = IN_PROGRAM, .host_visible = true};
  struct buffer *buffer = create(&description, (struct charge){IN_PROGRAM, gpu, size}, -1);
  if (buffer) buffer->bytes = (char *)start;
  return buffer;
}

struct buffer *buffer_of_other_process(int file, const struct description *description) {
  struct buffer *buffer = create(description, (struct charge){.placement = UNCOUNTED}, file);
  buffer_share(buffer);
  return buffer;
}

struct buffer *buffer_with_id(uint32_t id) {
  return table_get(&store.buffers, id);
}

char *buffer_bytes(struct buffer *buffer) {
  if (!buffer->bytes) buffer->bytes = host_map_file(buffer->file, buffer->is.offset, buffer->is.size);
  return buffer->bytes;
}

// Each process that shares a slice holds a read lock on it, so the one that can lock it for writing is the last.
static bool lock_slice(const struct buffer *buffer, short type) {
  struct flock lock = {.l_type = type, .l_start = (off_t)buffer->is.offset, .l_len = (off_t)buffer->is.size};
  return fcntl(buffer->file, F_OFD_SETLK, &lock) == 0;
}

void buffer_share(struct buffer *buffer) {
  if (!buffer->shared && !lock_slice(buffer, F_RDLCK)) note_error("could not share a buffer: %s", strerror(errno));
  buffer->shared = true;
}

static void give_back_slice(const struct buffer *buffer) {
  if (buffer->bytes) host_unmap(buffer->bytes, buffer->is.size);
  if (!buffer->shared || lock_slice(buffer, F_WRLCK)) {
    fallocate(buffer->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->is.offset,
              (off_t)buffer->is.size);
  }
  if (buffer->shared) lock_slice(buffer, F_UNLCK);
  if (buffer->file != store.file) close(buffer->file);
}

static void destroy_if_unused(struct buffer *buffer) {
  if (buffer->users > 0 || buffer->pins > 0) return;
  if (buffer->file >= 0) give_back_slice(buffer);
  free(buffer);
}

struct buffer *buffer_hold(struct buffer *buffer) {
  buffer->users++;
  return buffer;
}

void buffer_release(struct buffer *buffer) {
  if (--buffer->users > 0) return;
  table_remove(&store.buffers, buffer->id);
  budget_refund(buffer->charge);
  store.poisoned -= buffer->poisoned;
  store.lingering -= buffer->lingers;
  destroy_if_unused(buffer);
}

void buffer_free(struct buffer *buffer) {
  buffer->lingers = buffer->charge.placement == IN_DEVICE;
  store.lingering += buffer->lingers;
  buffer_release(buffer);
}

bool buffers_linger(void) { return store.lingering > 0; }

void buffer_pin(struct buffer *buffer) { buffer->pins++; }

void buffer_unpin(struct buffer *buffer) {
  buffer->pins--;
  destroy_if_unused(buffer);
}
