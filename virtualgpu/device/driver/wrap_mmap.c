// Maps buffers and registers for the host, and follows the mappings that go away.
#include "wrap.h"

#include "../core/notes.h"
#include "gem.h"
#include "host_maps.h"
#include "kfd.h"
#include "nodes.h"
#include "registers.h"

#include <sys/syscall.h>
#include <unistd.h>

// forget needs memory_lock, from before the addresses were given up, so that no other thread has used them since.
static void forget(void *start, size_t size) {
  uint64_t end = (uintptr_t)start + round_up(size, PAGE);
  host_maps_remove((uintptr_t)start, end);
  kfd_svm_forget((uintptr_t)start, end);
}

static struct buffer *buffer_behind(const struct node *node, uint64_t offset) {
  if (node->inherited) return NULL;
  if (node->file->kind == RENDER_NODE) return gem_buffer_at(offset);
  struct buffer *registers = registers_at(offset);
  if (!registers) note_skip("does not model mapping /dev/kfd at the offset %#lx", offset);
  return registers;
}

static void *map_node(const struct node *node, void *address, size_t size, int protection, int flags, uint64_t offset) {
  HOLD(&memory_lock);
  struct buffer *buffer = buffer_behind(node, offset);
  if (!buffer || size > buffer->is.size) {
    errno = EINVAL;
    return MAP_FAILED;
  }
  void *start = host_mmap(address, size, protection, flags, buffer->file, buffer->is.offset);
  if (start == MAP_FAILED) return start;
  buffer_hold(buffer); // The mapping that this one replaces may be the buffer's last user.
  forget(start, size);
  host_maps_add((uintptr_t)start, (uintptr_t)start + round_up(size, PAGE), buffer);
  buffer_release(buffer);
  return start;
}

WRAPPER(void *, mmap, void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
  const struct node *node = flags & MAP_ANONYMOUS ? NULL : node_of(descriptor);
  if (node) return map_node(node, address, size, protection, flags, offset);
  if (!nodes_have_been_opened()) return host_mmap(address, size, protection, flags, descriptor, offset);
  // Even fresh addresses are forgotten, because free unmaps large blocks without calling munmap by its name.
  HOLD(&memory_lock);
  void *start = host_mmap(address, size, protection, flags, descriptor, offset);
  if (start != MAP_FAILED) forget(start, size);
  return start;
}
ALSO_WRAPS(mmap, mmap64);

WRAPPER(int, munmap, void *start, size_t size) {
  if (!nodes_have_been_opened()) return (int)syscall(SYS_munmap, start, size);
  HOLD(&memory_lock);
  int result = (int)syscall(SYS_munmap, start, size);
  if (result == 0) forget(start, size);
  return result;
}
