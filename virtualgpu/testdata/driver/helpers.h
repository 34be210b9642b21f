// These scenarios speak to the driver directly, as libhsakmt does, so that sanitizers can see all that runs.
#pragma once

#include "../scenario.h"

#include "../../device/driver/drm_abi.h"
#include "../../device/driver/kfd_abi.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

// These give 0 or a negative errno.
#define KFD(name, arguments) request(kfd, 'K', NUMBER_OF_AMDKFD_IOC_##name, arguments, sizeof *(arguments))
#define DRM(name, arguments) request(render_nodes[0], 'd', NUMBER_OF_DRM_IOCTL_##name, arguments, sizeof *(arguments))
int request(int node, int type, int number, void *arguments, size_t size);

enum { VRAM = KFD_IOC_ALLOC_MEM_FLAGS_VRAM, GTT = KFD_IOC_ALLOC_MEM_FLAGS_GTT };
enum { WRITABLE = KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE };

extern int kfd, render_nodes[16];
extern uint32_t gpu_ids[16];

// open_driver does nothing if this process has opened it.
void open_driver(void);
// property reads a key of the first GPU's node, or gives 0.
uint64_t property(const char *key);
uint64_t available_memory(void);

struct memory {
  char *bytes; // the address for the host and the GPU
  size_t size;
  uint64_t handle;
};
char *reserve(size_t size);
// allocate maps new memory for the host and the first GPU.
struct memory allocate(size_t size, uint32_t flags);
int map_for(int gpu, uint64_t handle);
int unmap_for(int gpu, uint64_t handle);
void release(struct memory memory);
// set_attribute sets an attribute of the program's own pages.
int set_attribute(void *start, size_t size, uint32_t type, uint32_t value);

uint32_t new_event(uint32_t type);
// wait_for gives the wait's result.
uint32_t wait_for(struct kfd_event_data *events, uint32_t count, bool all, uint32_t milliseconds);

// A signal as a GPU sees it.
struct signal {
  int64_t kind, value;
  uint64_t mailbox, event, start, end;
};
struct signal *new_signal(int64_t value);
void await_zero(struct signal *signal);

enum { SDMA = 1, AQL = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL };
struct queue {
  struct kfd_ioctl_create_queue_args made;
  uint64_t *doorbell, written;
  struct signal *done;
};
// queue_request prepares a queue's buffers.
struct kfd_ioctl_create_queue_args queue_request(int gpu, uint32_t type);
struct queue *new_queue(int gpu, uint32_t type);
void destroy_queue(struct queue *queue);

// submit_aql takes a packet of 64 bytes. Neither function waits for room in the ring.
void submit_aql(struct queue *queue, const void *packet);
void submit_sdma(struct queue *queue, const uint32_t *words, size_t count);
#define SUBMIT_SDMA(queue, ...) submit_sdma(queue, (uint32_t[]){__VA_ARGS__}, LENGTH(((uint32_t[]){__VA_ARGS__})))
#define HALVES(value) (uint32_t)(uint64_t)(value), (uint32_t)((uint64_t)(value) >> 32)
void start_copy(struct queue *queue, void *to, const void *from, size_t size);
// finish_sdma waits until a copy engine has done all that it was given.
void finish_sdma(struct queue *queue);
// copy uses an engine of the first GPU, and waits.
void copy(void *to, const void *from, size_t size);
