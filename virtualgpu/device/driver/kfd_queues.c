// Creates and destroys queues, with the checks of Linux's amdkfd/kfd_queue.c.
#include "kfd.h"

#include "../core/notes.h"
#include "../core/pages.h"
#include "../core/table.h"
#include "../queue/scheduler.h"
#include "exit.h"
#include "registers.h"
#include "topology.h"

struct known_queue {
  struct runner *runner; // NULL while it is being destroyed
  uint64_t ring;
};

// memory_lock guards this. A queue's id is one less than its number here, and is also the index of its doorbell.
static struct table queues;

AFTER_FORK { queues = (struct table){0}; }

static struct known_queue *queue_with_id(uint32_t id) {
  struct known_queue *queue = table_get(&queues, id + 1);
  return queue && queue->runner ? queue : NULL;
}

// Later versions keep other settings above the lowest byte of the percentage.
static uint32_t percentage_of(uint32_t field) { return field & 0xff; }

static bool are_valid_settings(uint32_t percentage, uint32_t priority, uint32_t ring_size) {
  return percentage_of(percentage) <= KFD_MAX_QUEUE_PERCENTAGE && priority <= KFD_MAX_QUEUE_PRIORITY &&
         (ring_size & (ring_size - 1)) == 0;
}

// is_whole_mapping says whether the pages at an address are exactly one mapping. A size below a page matches any.
static bool is_whole_mapping(int gpu, uint64_t address, uint64_t size) {
  const struct mapping *mapping = pages_first(gpu, address, address + 1);
  if (!mapping || mapping->range.start != round_down(address, PAGE)) return false;
  return size < PAGE || mapping->range.end - mapping->range.start == round_down(size, PAGE);
}

// The size that an older GPU is given counts both mappings of the ring.
static uint64_t ring_size_of(const struct kfd_ioctl_create_queue_args *request) {
  return is_before_gfx9() ? request->ring_size / 2 : request->ring_size;
}

static bool has_own_buffers(int gpu, const struct kfd_ioctl_create_queue_args *request) {
  return is_whole_mapping(gpu, request->ring_base_address, ring_size_of(request)) &&
         is_whole_mapping(gpu, request->write_pointer_address, PAGE) &&
         is_whole_mapping(gpu, request->read_pointer_address, PAGE);
}

static bool has_large_enough_save_area(const struct kfd_ioctl_create_queue_args *request) {
  struct save_area needed = topology_save_area();
  if (needed.size == 0) return true;
  if (request->ctl_stack_size == needed.control_stack && request->ctx_save_restore_size >= needed.size) return true;
  note_provisional("the driver refused a queue, because its save area has %u bytes with a control stack of %u, and "
                   "Linux 6.12 wants %u with %u on %s",
                   request->ctx_save_restore_size, request->ctl_stack_size, needed.size, needed.control_stack,
                   config.arch);
  return false;
}

static bool passes_checks_of_linux_6_12(int gpu, const struct kfd_ioctl_create_queue_args *request) {
  if (!has_own_buffers(gpu, request)) {
    note_provisional("the driver refused a queue, because its ring or a pointer is not a buffer of its own");
    return false;
  }
  return request->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL || has_large_enough_save_area(request);
}

static int check(int gpu, const struct kfd_ioctl_create_queue_args *request) {
  bool is_new = config.kfd_minor >= KFD_OF_LINUX_6_12;
  if (gpu == NO_GPU || ring_size_of(request) == 0) return -EINVAL;
  if (!are_valid_settings(request->queue_percentage, request->queue_priority, request->ring_size)) return -EINVAL;
  if (request->queue_type > (is_new ? KFD_IOC_QUEUE_TYPE_SDMA_BY_ENG_ID : KFD_IOC_QUEUE_TYPE_SDMA_XGMI))
    return -ENOTSUP;
  if (request->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE) note_skip("does not model queues of PM4 commands");
  if (is_before_gfx9() && request->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) {
    note_skip("does not model the copy engines of GPUs before gfx9");
  }
  return is_new && !passes_checks_of_linux_6_12(gpu, request) ? -EINVAL : 0;
}

int kfd_create_queue(struct kfd_ioctl_create_queue_args *request) {
  exit_waits_for_queues();
  HOLD(&memory_lock);
  int gpu = gpu_with_id(request->gpu_id);
  int error = check(gpu, request);
  if (error) return error;
  struct known_queue *known = host_allocate(sizeof *known);
  uint32_t id = table_add(&queues, known) - 1;
  if (id >= DOORBELLS_OF_A_GPU) {
    table_remove(&queues, id + 1);
    free(known);
    return -ENOMEM;
  }
  struct queue queue = {.gpu = gpu,
                        .kind = request->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL ? QUEUE_AQL : QUEUE_SDMA,
                        .ring = request->ring_base_address,
                        .ring_size = ring_size_of(request),
                        .read_pointer = request->read_pointer_address,
                        .write_pointer = request->write_pointer_address,
                        .save_area = request->ctx_save_restore_address};
  uint64_t place = id * doorbell_width();
  uint32_t *doorbell = (uint32_t *)(buffer_bytes(registers_of(gpu, DOORBELLS)) + place);
  known->ring = queue.ring;
  known->runner = scheduler_start(queue, doorbell, percentage_of(request->queue_percentage) == 0);
  request->queue_id = id;
  request->doorbell_offset = registers_offset(gpu, DOORBELLS) + (is_before_gfx9() ? 0 : place);
  return 0;
}

static struct runner *take_runner(uint32_t id) {
  HOLD(&memory_lock);
  struct known_queue *queue = queue_with_id(id);
  if (!queue) return NULL;
  struct runner *runner = queue->runner;
  queue->runner = NULL;
  return runner;
}

int kfd_destroy_queue(const struct kfd_ioctl_destroy_queue_args *request) {
  struct runner *runner = take_runner(request->queue_id);
  if (!runner) return -EINVAL;
  scheduler_stop(runner);
  HOLD(&memory_lock);
  free(table_get(&queues, request->queue_id + 1));
  table_remove(&queues, request->queue_id + 1);
  return 0;
}

int kfd_update_queue(const struct kfd_ioctl_update_queue_args *request) {
  if (!are_valid_settings(request->queue_percentage, request->queue_priority, request->ring_size)) return -EINVAL;
  HOLD(&memory_lock);
  const struct known_queue *queue = queue_with_id(request->queue_id);
  if (!queue) return -EFAULT;
  bool paused = percentage_of(request->queue_percentage) == 0 || request->ring_base_address == 0;
  if (!paused && request->ring_base_address != queue->ring) note_skip("does not model moving a queue's ring");
  scheduler_pause(queue->runner, paused);
  return 0;
}

// A mask chooses the compute units that a queue runs on, which changes only its speed.
int kfd_set_cu_mask(const struct kfd_ioctl_set_cu_mask_args *request) {
  if (request->num_cu_mask == 0 || request->num_cu_mask % 32 != 0) return -EINVAL;
  HOLD(&memory_lock);
  return queue_with_id(request->queue_id) ? 0 : -EFAULT;
}

// Global wave synchronisation is the hardware behind the barriers of cooperative launches.
int kfd_allocate_gws(struct kfd_ioctl_alloc_queue_gws_args *request) {
  HOLD(&memory_lock);
  if (!queue_with_id(request->queue_id)) return -EINVAL;
  request->first_gws = 0;
  return topology_gws_count() > 0 ? 0 : -ENODEV;
}
