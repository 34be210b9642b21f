// KFD's handles to buffers, and their mappings for GPUs.
#include "kfd.h"

#include "../core/notes.h"
#include "../core/pages.h"
#include "../core/table.h"
#include "dmabuf.h"
#include "gem.h"
#include "registers.h"

// An allocation is a buffer with the one address at which KFD maps it, for any number of GPUs.
struct allocation {
  struct buffer *buffer;
  uint64_t address; // 0 if only a render node will map it
  bool writable;
  bool owns_buffer;
  uint32_t mapped; // a bit for each GPU
};

static struct table allocations;

AFTER_FORK { allocations = (struct table){0}; }

// A handle holds a GPU's id in its upper half.
static uint64_t new_handle(int gpu, struct allocation allocation) {
  struct allocation *kept = host_allocate(sizeof *kept);
  *kept = allocation;
  return (uint64_t)gpu_id_of(gpu) << 32 | table_add(&allocations, kept);
}

static struct allocation *allocation_of(uint64_t handle) {
  return gpu_with_id(handle >> 32) == NO_GPU ? NULL : table_get(&allocations, (uint32_t)handle);
}

struct buffer *kfd_buffer(uint64_t handle) {
  const struct allocation *allocation = allocation_of(handle);
  return allocation ? allocation->buffer : NULL;
}

// An older GPU wants a queue's ring mapped twice in a row, and the request counts both. The model reads only the first.
static uint64_t size_of(const struct kfd_ioctl_alloc_memory_of_gpu_args *request) {
  return round_up(request->flags & KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM ? request->size / 2 : request->size, PAGE);
}

static void note_if_buffers_linger(void) {
  if (buffers_linger()) note_provisional("the virtual GPU's driver counts freed memory that is still mapped or shared");
}

static int allocate_registers(int gpu, struct kfd_ioctl_alloc_memory_of_gpu_args *request, struct buffer **buffer) {
  enum register_kind kind = request->flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL ? DOORBELLS : FLUSH_REGISTERS;
  if (request->size != registers_of(gpu, kind)->is.size) return -EINVAL;
  *buffer = buffer_hold(registers_of(gpu, kind));
  request->mmap_offset = registers_offset(gpu, kind);
  return 0;
}

// The address of the program's pages comes in the field for an offset.
static int pin_pages(int gpu, const struct kfd_ioctl_alloc_memory_of_gpu_args *request, struct buffer **buffer) {
  uint64_t start = request->mmap_offset, size = size_of(request);
  if (start == 0 || start % PAGE != 0) return -EINVAL;
  if (ranges_first(&svm_ranges, start, start + size)) return -EADDRINUSE;
  if (!host_range_is_readable(start, size)) {
    note_provisional("the virtual GPU refused to lock memory that is not mapped");
    return -EFAULT;
  }
  *buffer = buffer_of_program_pages(gpu, start, size);
  return *buffer ? 0 : -ENOMEM;
}

static int allocate_memory(int gpu, struct kfd_ioctl_alloc_memory_of_gpu_args *request, struct buffer **buffer) {
  bool in_device = request->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM;
  bool host_visible = !in_device || !config.small_bar;
  if (!host_visible && request->flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC) return -EINVAL;
  if (config.vmm_fails && request->va_addr == 0) return -ENOMEM;
  *buffer = buffer_allocate(gpu, in_device ? IN_DEVICE : IN_HOST, size_of(request), host_visible);
  if (!*buffer) {
    note_if_buffers_linger();
    return -ENOMEM;
  }
  request->mmap_offset = gem_offset_of(*buffer);
  return 0;
}

int kfd_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request) {
  int gpu = gpu_with_id(request->gpu_id);
  if (gpu == NO_GPU || size_of(request) == 0) return -EINVAL;
  HOLD(&memory_lock);
  dmabufs_release_closed();
  if (request->va_addr != 0 && ranges_first(&svm_ranges, request->va_addr, request->va_addr + request->size)) {
    return -EADDRINUSE;
  }
  struct allocation allocation = {.address = request->va_addr,
                                  .writable = request->flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE};
  int error = -EINVAL;
  if (request->flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT)) {
    allocation.owns_buffer = true;
    error = allocate_memory(gpu, request, &allocation.buffer);
  } else if (request->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
    error = pin_pages(gpu, request, &allocation.buffer);
  } else if (request->flags & (KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL | KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP)) {
    error = allocate_registers(gpu, request, &allocation.buffer);
  }
  if (!error) request->handle = new_handle(gpu, allocation);
  return error;
}

int kfd_free(const struct kfd_ioctl_free_memory_of_gpu_args *request) {
  HOLD(&memory_lock);
  struct allocation *allocation = allocation_of(request->handle);
  if (!allocation) return -EINVAL;
  if (allocation->mapped) return -EBUSY;
  dmabufs_release_closed();
  table_remove(&allocations, (uint32_t)request->handle);
  if (allocation->owns_buffer) {
    buffer_free(allocation->buffer);
  } else {
    buffer_release(allocation->buffer);
  }
  free(allocation);
  return 0;
}

static int map_for(int gpu, struct allocation *allocation) {
  struct buffer *buffer = allocation->buffer;
  if (allocation->mapped & GPU_BIT(gpu)) return 0;
  if (allocation->address == 0 || allocation->address % PAGE != 0) return -EINVAL;
  if (gpu != buffer->is.gpu && !buffer->is.host_visible) return -EINVAL; // A peer comes in through the BAR too.
  struct mapping mapping = {.range = {allocation->address, allocation->address + buffer->is.size},
                            .buffer = buffer,
                            .writable = allocation->writable};
  if (mapping.range.end < mapping.range.start || !pages_map(gpu, mapping)) return -EINVAL;
  allocation->mapped |= GPU_BIT(gpu);
  return 0;
}

static int unmap_for(int gpu, struct allocation *allocation) {
  if (!allocation->mapped) return -EINVAL;
  if (allocation->mapped & GPU_BIT(gpu)) pages_unmap(gpu, pages_first(gpu, allocation->address, UINT64_MAX));
  allocation->mapped &= ~GPU_BIT(gpu);
  return 0;
}

// for_each_gpu counts the GPUs that are done in the request, so that a caller can go on after a failure.
static int for_each_gpu(struct kfd_ioctl_map_memory_to_gpu_args *request, int (*change)(int, struct allocation *)) {
  if (request->n_devices == 0 || request->n_success > request->n_devices) return -EINVAL;
  HOLD(&memory_lock);
  struct allocation *allocation = allocation_of(request->handle);
  if (!allocation) return -ENOMEM;
  const uint32_t *ids = (const uint32_t *)request->device_ids_array_ptr;
  for (; request->n_success < request->n_devices; request->n_success++) {
    int gpu = gpu_with_id(ids[request->n_success]);
    int error = gpu == NO_GPU ? -EINVAL : change(gpu, allocation);
    if (error) return error;
  }
  return 0;
}

int kfd_map(struct kfd_ioctl_map_memory_to_gpu_args *request) { return for_each_gpu(request, map_for); }

int kfd_unmap(struct kfd_ioctl_map_memory_to_gpu_args *request) { return for_each_gpu(request, unmap_for); }

int kfd_available_memory(struct kfd_ioctl_get_available_memory_args *request) {
  int gpu = gpu_with_id(request->gpu_id);
  if (gpu == NO_GPU) return -EINVAL;
  HOLD(&memory_lock);
  dmabufs_release_closed();
  note_if_buffers_linger();
  request->available = budget_available(gpu);
  return 0;
}

int kfd_export_dmabuf(struct kfd_ioctl_export_dmabuf_args *request) {
  HOLD(&memory_lock);
  struct buffer *buffer = kfd_buffer(request->handle);
  if (!buffer) return -EINVAL;
  if (buffer->is.placement == IN_PROGRAM) return -EPERM;
  request->dmabuf_fd = dmabuf_export(buffer, (int)request->flags);
  return 0;
}

int kfd_describe_dmabuf(struct kfd_ioctl_get_dmabuf_info_args *request) {
  HOLD(&memory_lock);
  struct description buffer;
  if (!dmabuf_describe((int)request->dmabuf_fd, &buffer)) return -EINVAL;
  if (request->metadata_ptr != 0) {
    if (request->metadata_size < buffer.metadata_size) return -EINVAL;
    memcpy((void *)request->metadata_ptr, buffer.metadata, buffer.metadata_size);
  }
  request->metadata_size = buffer.metadata_size;
  request->size = buffer.size;
  request->gpu_id = gpu_id_of(buffer.gpu);
  request->flags = KFD_IOC_ALLOC_MEM_FLAGS_GTT;
  if (buffer.placement == IN_DEVICE && !config.product->is_apu) {
    request->flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | (buffer.host_visible ? KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC : 0);
  }
  return 0;
}

int kfd_import_dmabuf(struct kfd_ioctl_import_dmabuf_args *request) {
  int gpu = gpu_with_id(request->gpu_id);
  HOLD(&memory_lock);
  struct buffer *buffer = gpu == NO_GPU ? NULL : dmabuf_import((int)request->dmabuf_fd);
  if (!buffer) return -EINVAL;
  request->handle =
      new_handle(gpu, (struct allocation){.buffer = buffer, .address = request->va_addr, .writable = true});
  return 0;
}
