#include "gem.h"

#include "../core/notes.h"
#include "../core/pages.h"
#include "dmabuf.h"

enum { OFFSET_SHIFT = 40 };

// The addresses that have been mapped at some time, for each GPU.
static struct ranges once_mapped[MAX_GPUS];

AFTER_FORK { memset(once_mapped, 0, sizeof once_mapped); }

uint64_t gem_offset_of(const struct buffer *buffer) { return (uint64_t)buffer->id << OFFSET_SHIFT; }

struct buffer *gem_buffer_at(uint64_t offset) {
  struct buffer *buffer = buffer_with_id(offset >> OFFSET_SHIFT);
  return buffer && gem_offset_of(buffer) == offset && buffer->file >= 0 ? buffer : NULL;
}

static struct buffer *buffer_of(int gpu, uint32_t handle) {
  struct buffer *buffer = buffer_with_id(handle);
  return buffer && buffer->gem_handles & GPU_BIT(gpu) ? buffer : NULL;
}

int gem_import(int gpu, struct drm_prime_handle *request) {
  HOLD(&memory_lock);
  struct buffer *buffer = dmabuf_import(request->fd);
  if (!buffer) return -EINVAL;
  request->handle = buffer->id;
  bool had_handle = buffer->gem_handles & GPU_BIT(gpu);
  buffer->gem_handles |= GPU_BIT(gpu);
  if (had_handle) buffer_release(buffer);
  return 0;
}

int gem_export(int gpu, struct drm_prime_handle *request) {
  HOLD(&memory_lock);
  struct buffer *buffer = buffer_of(gpu, request->handle);
  if (!buffer) return -ENOENT;
  request->fd = dmabuf_export(buffer, (int)request->flags);
  return 0;
}

// Closing a handle takes away the mappings that were made with it.
int gem_close(int gpu, const struct drm_gem_close *request) {
  HOLD(&memory_lock);
  struct buffer *buffer = buffer_of(gpu, request->handle);
  if (!buffer) return -EINVAL;
  struct mapping *mapping;
  for (uint64_t next = 0; buffer->gem_mappings > 0 && (mapping = pages_first(gpu, next, UINT64_MAX));) {
    next = mapping->range.end;
    if (mapping->buffer != buffer || !mapping->through_gem) continue;
    pages_unmap(gpu, mapping);
    buffer->gem_mappings--;
  }
  buffer->gem_handles &= ~GPU_BIT(gpu);
  buffer_release(buffer);
  return 0;
}

int gem_find_offset(int gpu, void *request) {
  HOLD(&memory_lock);
  const struct buffer *buffer = buffer_of(gpu, ((struct drm_amdgpu_gem_mmap_in *)request)->handle);
  if (!buffer) return -ENOENT;
  ((struct drm_amdgpu_gem_mmap_out *)request)->addr_ptr = gem_offset_of(buffer);
  return 0;
}

int gem_metadata(int gpu, struct drm_amdgpu_gem_metadata *request) {
  HOLD(&memory_lock);
  struct buffer *buffer = buffer_of(gpu, request->handle);
  if (!buffer) return -ENOENT;
  struct description *kept = &buffer->is;
  if (request->op == AMDGPU_GEM_METADATA_OP_GET_METADATA) {
    request->data.flags = kept->metadata_flags;
    request->data.tiling_info = kept->tiling;
    request->data.data_size_bytes = kept->metadata_size;
    memcpy(request->data.data, kept->metadata, kept->metadata_size);
    return 0;
  }
  if (request->op != AMDGPU_GEM_METADATA_OP_SET_METADATA || request->data.data_size_bytes > METADATA_SIZE) {
    return -EINVAL;
  }
  kept->metadata_flags = request->data.flags;
  kept->tiling = request->data.tiling_info;
  kept->metadata_size = request->data.data_size_bytes;
  memcpy(kept->metadata, request->data.data, kept->metadata_size);
  return 0;
}

int gem_describe(int gpu, const struct drm_amdgpu_gem_op *request) {
  if (request->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO) note_skip("does not model the GEM operation %u", request->op);
  HOLD(&memory_lock);
  const struct buffer *buffer = buffer_of(gpu, request->handle);
  if (!buffer) return -ENOENT;
  bool in_vram = buffer->is.placement == IN_DEVICE && !config.product->is_apu;
  *(struct drm_amdgpu_gem_create_in *)request->value =
      (struct drm_amdgpu_gem_create_in){.bo_size = buffer->is.size,
                                        .alignment = PAGE,
                                        .domains = in_vram ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT};
  return 0;
}

// A real driver has to flush a GPU's cached translations when an address changes hands, and has got that wrong.
// Here the new mapping always takes effect at once.
static void note_if_reused(int gpu, struct range range, const struct buffer *buffer) {
  struct use {
    struct range range;
    uint64_t offset_in_file;
  } *use = ranges_first(&once_mapped[gpu], range.start, range.end);
  if (!use) {
    use = host_allocate(sizeof *use);
    *use = (struct use){range, buffer->is.offset};
    ranges_insert(&once_mapped[gpu], &use->range);
  } else if (use->offset_in_file != buffer->is.offset) {
    note_provisional("an address was mapped to other memory, which the virtual GPU's driver never gets wrong");
  }
}

static int map(int gpu, struct buffer *buffer, const struct drm_amdgpu_gem_va *request) {
  uint64_t start = request->va_address, size = request->map_size, offset = request->offset_in_bo;
  if (start == 0 || size == 0 || (start | size | offset) % PAGE != 0 || start + size < start) return -EINVAL;
  if (offset > buffer->is.size || size > buffer->is.size - offset) return -EINVAL;
  struct mapping mapping = {.range = {start, start + size},
                            .buffer = buffer,
                            .offset = offset,
                            .writable = request->flags & AMDGPU_VM_PAGE_WRITEABLE,
                            .through_gem = true};
  if (!pages_map(gpu, mapping)) return -EINVAL;
  buffer->gem_mappings++;
  note_if_reused(gpu, mapping.range, buffer);
  return 0;
}

// The address has to be the start of a mapping, and all of that mapping goes, whatever the size.
static int unmap(int gpu, struct buffer *buffer, uint64_t start) {
  struct mapping *mapping = pages_first(gpu, start, start + 1);
  if (!mapping || mapping->range.start != start || mapping->buffer != buffer || !mapping->through_gem) return -ENOENT;
  pages_unmap(gpu, mapping);
  buffer->gem_mappings--;
  return 0;
}

int gem_change_mapping(int gpu, const struct drm_amdgpu_gem_va *request) {
  if (request->operation != AMDGPU_VA_OP_MAP && request->operation != AMDGPU_VA_OP_UNMAP) {
    note_skip("does not model the operation %u of the ioctl GEM_VA", request->operation);
  }
  HOLD(&memory_lock);
  struct buffer *buffer = buffer_of(gpu, request->handle);
  if (!buffer) return -ENOENT;
  return request->operation == AMDGPU_VA_OP_MAP ? map(gpu, buffer, request) : unmap(gpu, buffer, request->va_address);
}
