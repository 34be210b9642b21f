// /dev/kfd. Each function here serves one request, and gives 0 or a negative errno.
#pragma once

#include "../core/buffer.h"
#include "kfd_abi.h"

// kfd.c

int kfd_ioctl(unsigned number, void *arguments);
// kfd_open prepares the driver for this process.
void kfd_open(void);

// kfd_memory.c

int kfd_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request);
int kfd_free(const struct kfd_ioctl_free_memory_of_gpu_args *request);
int kfd_map(struct kfd_ioctl_map_memory_to_gpu_args *request);
int kfd_unmap(struct kfd_ioctl_map_memory_to_gpu_args *request);
int kfd_available_memory(struct kfd_ioctl_get_available_memory_args *request);
int kfd_export_dmabuf(struct kfd_ioctl_export_dmabuf_args *request);
int kfd_describe_dmabuf(struct kfd_ioctl_get_dmabuf_info_args *request);
int kfd_import_dmabuf(struct kfd_ioctl_import_dmabuf_args *request);
// kfd_buffer gives the buffer that has a handle, or NULL. It needs memory_lock.
struct buffer *kfd_buffer(uint64_t handle);

// kfd_svm.c

int kfd_svm(struct kfd_ioctl_svm_args *request);
// kfd_svm_forget drops the attributes of pages that have left the process. It needs memory_lock.
void kfd_svm_forget(uint64_t start, uint64_t end);

// kfd_events.c

int kfd_create_event(struct kfd_ioctl_create_event_args *request);
int kfd_wait_events(struct kfd_ioctl_wait_events_args *request);

// kfd_queues.c

int kfd_create_queue(struct kfd_ioctl_create_queue_args *request);
int kfd_destroy_queue(const struct kfd_ioctl_destroy_queue_args *request);
int kfd_update_queue(const struct kfd_ioctl_update_queue_args *request);
int kfd_set_cu_mask(const struct kfd_ioctl_set_cu_mask_args *request);
int kfd_allocate_gws(struct kfd_ioctl_alloc_queue_gws_args *request);
