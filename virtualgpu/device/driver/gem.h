// A render node's handles to buffers. A handle is the buffer's id. These functions give 0 or a negative errno.
#pragma once

#include "../core/buffer.h"
#include "drm_abi.h"

int gem_import(int gpu, struct drm_prime_handle *request);
int gem_export(int gpu, struct drm_prime_handle *request);
int gem_close(int gpu, const struct drm_gem_close *request);
// gem_find_offset reads a drm_amdgpu_gem_mmap_in, and overwrites it with a drm_amdgpu_gem_mmap_out.
int gem_find_offset(int gpu, void *request);
int gem_metadata(int gpu, struct drm_amdgpu_gem_metadata *request);
int gem_describe(int gpu, const struct drm_amdgpu_gem_op *request);
int gem_change_mapping(int gpu, const struct drm_amdgpu_gem_va *request);

// gem_offset_of gives the offset at which a render node is mapped to reach a buffer, and gem_buffer_at is its
// inverse. They need memory_lock.
uint64_t gem_offset_of(const struct buffer *buffer);
struct buffer *gem_buffer_at(uint64_t offset);
