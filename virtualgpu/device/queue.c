// Queues of AQL packets. Each is a thread that runs its packets in order.
#include "wait.h"
#include "work.h"

#include <sys/mman.h>

enum { MIN_QUEUE_PACKETS = 64 };

union packet {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t barrier_value;
};

struct queue {
  amd_queue_t shared;
  char longer_descriptor[2560]; // Newer releases append to amd_queue_t; those fields read as zero.
  int gpu;
  pthread_t thread;
  // Guarded by wait_lock.
  uint64_t rung;     // how many packets the doorbell has announced
  uint64_t admitted; // how many of those are written, and known to be modelled
  bool closing;
  struct queue *next;
};

static struct queue *queues; // guarded by wait_lock

static union packet *slot(const struct queue *queue, uint64_t index) {
  return (union packet *)queue->shared.hsa_queue.base_address + index % queue->shared.hsa_queue.size;
}

static uint8_t type_of(const union packet *packet) { return __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff; }

static uint64_t read_index(const struct queue *queue) {
  return __atomic_load_n(&queue->shared.read_dispatch_id, __ATOMIC_SEQ_CST);
}

static void require_modelled(const union packet *packet) {
  uint8_t type = type_of(packet);
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
    launch_prepare(packet->dispatch.kernel_object, &(struct launch){0});
  } else if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
    uint8_t format = packet->barrier_value.header.AmdFormat;
    if (format != HSA_AMD_PACKET_TYPE_BARRIER_VALUE) note_skip("does not run AMD's packets of format %d", format);
  } else if (type != HSA_PACKET_TYPE_BARRIER_AND) {
    note_skip("does not run packets of type %d", type);
  }
}

// Packets are checked on the thread that rings the doorbell. A program that launches its own kernel is then always a
// skip, even if it exits without waiting.
static void admit(struct queue *queue) {
  uint64_t end = smaller(queue->rung, read_index(queue) + queue->shared.hsa_queue.size);
  for (; queue->admitted < end && type_of(slot(queue, queue->admitted)) != HSA_PACKET_TYPE_INVALID; queue->admitted++) {
    require_modelled(slot(queue, queue->admitted));
  }
}

// Producers that share a queue can ring out of order.
void queue_ring(struct queue *queue, hsa_signal_value_t index) {
  HOLD(&wait_lock);
  if ((uint64_t)index + 1 > queue->rung) queue->rung = (uint64_t)index + 1;
  admit(queue);
}

static bool has_been_rung(void *context) {
  struct queue *queue = context;
  return queue->closing || read_index(queue) < queue->rung;
}

static bool has_packet(void *context) {
  struct queue *queue = context;
  admit(queue);
  return queue->closing || read_index(queue) < queue->admitted;
}

static bool is_closing(struct queue *queue) {
  HOLD(&wait_lock);
  return queue->closing;
}

static void await(struct queue *queue, struct signal_wait wait) {
  wait.cancelled = &queue->closing;
  if (wait.signal.handle != 0) signal_await(wait, NO_DEADLINE);
}

// run_packet gives the time at which the packet's own work began.
static uint64_t run_packet(struct queue *queue, const union packet *packet) {
  if (type_of(packet) == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
    uint64_t started = host_now();
    struct launch launch;
    launch_prepare(packet->dispatch.kernel_object, &launch);
    device_dawdle();
    if (!is_closing(queue)) launch_run(queue->gpu, &launch, &packet->dispatch, &queue->closing);
    return started;
  }
  if (type_of(packet) == HSA_PACKET_TYPE_BARRIER_AND) {
    for (size_t i = 0; i < LENGTH(packet->barrier.dep_signal); i++) {
      await(queue, (struct signal_wait){.signal = packet->barrier.dep_signal[i], .condition = HSA_SIGNAL_CONDITION_EQ});
    }
  } else {
    const hsa_amd_barrier_value_packet_t *barrier = &packet->barrier_value;
    await(queue, (struct signal_wait){.signal = barrier->signal,
                                      .condition = barrier->cond,
                                      .compared = barrier->value,
                                      .ignored_bits = ~barrier->mask});
  }
  return host_now();
}

static void *run_queue(void *context) {
  struct queue *queue = context;
  doing_device_work = true;
  for (;;) {
    wait_until(has_been_rung, queue, NO_DEADLINE);
    watch_until(has_packet, queue, NO_DEADLINE); // It waits only if the doorbell came before the packet's header.
    if (is_closing(queue)) return NULL;

    union packet *packet = slot(queue, read_index(queue));
    uint64_t started = run_packet(queue, packet);
    if (is_closing(queue)) return NULL;

    hsa_signal_t completion = packet->barrier.completion_signal; // at the same place in every packet
    __atomic_store_n(&packet->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
    __atomic_add_fetch(&queue->shared.read_dispatch_id, 1, __ATOMIC_SEQ_CST);
    signal_complete(completion, started);
  }
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *error_data,
                              uint32_t private_segment_size, uint32_t group_segment_size, hsa_queue_t **out) {
  static uint64_t next_id;
  // These concern the program's own kernels, which never run.
  (void)on_error;
  (void)error_data;
  (void)private_segment_size;
  (void)group_segment_size;
  REQUIRE_OPEN();
  REQUIRE(out && size > 0 && (size & (size - 1)) == 0 && type <= HSA_QUEUE_TYPE_COOPERATIVE, INVALID_ARGUMENT);
  int gpu = agent_of(agent);
  REQUIRE(gpu != NO_AGENT, INVALID_AGENT);
  if (gpu == CPU) return HSA_STATUS_ERROR;
  REQUIRE(size <= MAX_QUEUE_PACKETS, OUT_OF_RESOURCES);
  if (size < MIN_QUEUE_PACKETS) size = MIN_QUEUE_PACKETS;

  _Static_assert(sizeof(struct queue) <= PAGE, "a queue is mapped as one page");
  struct queue *queue = (struct queue *)host_map(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
  union packet *ring =
      (union packet *)host_map(0, size * sizeof *ring, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_POPULATE);
  for (uint32_t i = 0; i < size; i++) ring[i].header = HSA_PACKET_TYPE_INVALID;
  struct signal *doorbell = signal_new(-1);
  doorbell->queue = queue;
  queue->gpu = gpu;
  queue->shared.hsa_queue = (hsa_queue_t){.type = type,
                                          .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                          .base_address = ring,
                                          .doorbell_signal = signal_handle(doorbell),
                                          .size = size};
  HOLD(&wait_lock);
  queue->shared.hsa_queue.id = next_id++;
  queue->next = queues;
  queues = queue;
  queue->thread = host_start_thread(run_queue, queue);
  *out = &queue->shared.hsa_queue;
  return HSA_STATUS_SUCCESS;
}

static struct queue **link_to_queue(const hsa_queue_t *handle) {
  struct queue **link = &queues;
  while (*link && &(*link)->shared.hsa_queue != handle) link = &(*link)->next;
  return link;
}

static bool is_queue(const hsa_queue_t *handle) {
  HOLD(&wait_lock);
  return *link_to_queue(handle) != NULL;
}

// Packets that have not run are dropped, as on hardware.
hsa_status_t hsa_queue_destroy(hsa_queue_t *handle) {
  REQUIRE_OPEN();
  REQUIRE(handle, INVALID_ARGUMENT);
  struct queue *queue;
  {
    HOLD(&wait_lock);
    struct queue **link = link_to_queue(handle);
    queue = *link;
    REQUIRE(queue, INVALID_QUEUE);
    *link = queue->next;
    queue->closing = true;
  }
  wake_waiters();
  pthread_join(queue->thread, NULL);
  struct signal *doorbell = signal_find(handle->doorbell_signal);
  doorbell->queue = NULL;
  signal_release(doorbell);
  host_unmap(handle->base_address, handle->size * sizeof(union packet));
  host_unmap(queue, PAGE);
  return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *handle, uint64_t count) {
  return __atomic_fetch_add(&((amd_queue_t *)handle)->write_dispatch_id, count, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_write_index_scacquire(const hsa_queue_t *handle) {
  return __atomic_load_n(&((const amd_queue_t *)handle)->write_dispatch_id, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *handle) {
  return hsa_queue_load_write_index_scacquire(handle);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *handle) {
  return read_index((const struct queue *)handle);
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *handle) {
  return read_index((const struct queue *)handle);
}

hsa_status_t hsa_amd_queue_get_info(hsa_queue_t *handle, hsa_queue_info_attribute_t attribute, void *out) {
  REQUIRE_OPEN();
  REQUIRE(is_queue(handle), INVALID_QUEUE);
  REQUIRE(out, INVALID_ARGUMENT);
  switch (attribute) {
  case HSA_AMD_QUEUE_INFO_AGENT: return ANSWER(out, uint64_t, agent_handle(((struct queue *)handle)->gpu).handle);
  case HSA_AMD_QUEUE_INFO_DOORBELL_ID: return ANSWER(out, uint64_t, handle->id);
  default: return note_unknown_query("queue", attribute);
  }
}

// Priorities and masks of compute units are checked, and change nothing. Work is always timed.

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *handle, hsa_amd_queue_priority_t priority) {
  REQUIRE_OPEN();
  REQUIRE(handle, INVALID_ARGUMENT);
  REQUIRE(is_queue(handle), INVALID_QUEUE);
  REQUIRE(priority <= HSA_AMD_QUEUE_PRIORITY_HIGH, INVALID_ARGUMENT);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t *handle, uint32_t bits, const uint32_t *mask) {
  REQUIRE_OPEN();
  REQUIRE(is_queue(handle), INVALID_QUEUE);
  REQUIRE((bits == 0 || mask) && bits % 32 == 0, INVALID_ARGUMENT);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *handle, int enable) {
  (void)enable;
  REQUIRE_OPEN();
  REQUIRE(is_queue(handle), INVALID_QUEUE);
  return HSA_STATUS_SUCCESS;
}
