#include "helpers.h"

#include <sched.h>

hsa_agent_t cpu, gpu, second_gpu;
hsa_amd_memory_pool_t host_pool, device_pool;

static hsa_status_t keep_agent(hsa_agent_t agent, void *count) {
  *(hsa_agent_t *[]){&cpu, &gpu, &second_gpu}[(*(int *)count)++] = agent;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t keep_coarse_pool(hsa_amd_memory_pool_t pool, void *out) {
  uint32_t flags;
  OK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
  if (flags != HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) return HSA_STATUS_SUCCESS;
  *(hsa_amd_memory_pool_t *)out = pool;
  return HSA_STATUS_INFO_BREAK;
}

void open_system(void) {
  OK(hsa_init());
  OK(hsa_iterate_agents(keep_agent, &(int){0}));
  EQUAL(hsa_amd_agent_iterate_memory_pools(cpu, keep_coarse_pool, &host_pool), HSA_STATUS_INFO_BREAK);
  EQUAL(hsa_amd_agent_iterate_memory_pools(gpu, keep_coarse_pool, &device_pool), HSA_STATUS_INFO_BREAK);
}

size_t available(void) {
  uint64_t bytes;
  OK(hsa_agent_get_info(gpu, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_MEMORY_AVAIL, &bytes));
  return bytes;
}

char *allocate(hsa_amd_memory_pool_t pool, size_t size) {
  void *memory;
  OK(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
  OK(hsa_amd_agents_allow_access(1, &gpu, NULL, memory));
  return memory;
}

hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal;
  OK(hsa_signal_create(value, 0, NULL, &signal));
  return signal;
}

void await_zero(hsa_signal_t signal) {
  EQUAL(hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED), 0);
}

void copy(void *to, const void *from, size_t size) {
  hsa_signal_t done = new_signal(1);
  OK(hsa_amd_memory_async_copy(to, gpu, from, gpu, size, 0, NULL, done));
  await_zero(done);
  OK(hsa_signal_destroy(done));
}

hsa_queue_t *new_queue(void) {
  hsa_queue_t *queue;
  OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
  return queue;
}

void submit(hsa_queue_t *queue, const void *packet) {
  uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
  while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size) sched_yield();
  uint16_t *slot = (uint16_t *)((char *)queue->base_address + index % queue->size * 64);
  memcpy(slot + 1, (const uint16_t *)packet + 1, 62);
  __atomic_store_n(slot, *(const uint16_t *)packet, __ATOMIC_RELEASE);
  hsa_signal_store_screlease(queue->doorbell_signal, index);
}
