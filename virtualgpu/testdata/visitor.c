// Preloaded into a program of an old system, because a program built here would itself need a newer glibc.
#include <gnu/libc-version.h>
#include <hsa/hsa.h>
#include <stdio.h>

static hsa_status_t keep_last(hsa_agent_t agent, void *last) {
  *(hsa_agent_t *)last = agent;
  return HSA_STATUS_SUCCESS;
}

__attribute__((constructor)) static void visit(void) {
  hsa_agent_t gpu;
  hsa_queue_t *queue;
  hsa_signal_t done;
  if (hsa_init() || hsa_iterate_agents(keep_last, &gpu) || hsa_signal_create(1, 0, NULL, &done) ||
      hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue)) {
    return;
  }
  *(hsa_barrier_and_packet_t *)queue->base_address =
      (hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = done};
  hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_add_write_index_screlease(queue, 1));
  hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  if (!hsa_queue_destroy(queue)) printf("ran a queue on glibc %s\n", gnu_get_libc_version());
}
