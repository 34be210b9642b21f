// Ordering and waiting, with enough threads for the thread sanitizer to judge.
#include "helpers.h"

#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 4, ROUNDS = 300 };

static bool count_down(hsa_signal_value_t value, void *counter) {
  EQUAL(value, 0);
  hsa_signal_subtract_relaxed(*(hsa_signal_t *)counter, 1);
  return false;
}

// Each round is a chain: a copy to the device, a barrier on the shared queue, a copy back, and a handler.
static void *run_chains(void *queue) {
  char *in = allocate(host_pool, PAGE), *out = allocate(host_pool, PAGE);
  for (int round = 0; round < ROUNDS; round++) {
    char *device = allocate(device_pool, PAGE);
    hsa_signal_t steps[] = {new_signal(1), new_signal(1), new_signal(1), new_signal(1)};
    memset(in, round % 256, PAGE);
    OK(hsa_amd_signal_async_handler(steps[2], HSA_SIGNAL_CONDITION_EQ, 0, count_down, &steps[3]));
    OK(hsa_amd_memory_async_copy(device, gpu, in, cpu, PAGE, 0, NULL, steps[0]));
    submit(queue, &(hsa_barrier_and_packet_t){
                      .header = HSA_PACKET_TYPE_BARRIER_AND, .dep_signal[3] = steps[0], .completion_signal = steps[1]});
    OK(hsa_amd_memory_async_copy(out, cpu, device, gpu, PAGE, 1, &steps[1], steps[2]));
    await_zero(steps[3]);
    CHECK(all_bytes_are(out, PAGE, round % 256));
    for (size_t i = 0; i < LENGTH(steps); i++) OK(hsa_signal_destroy(steps[i]));
    OK(hsa_amd_memory_pool_free(device));
  }
  return NULL;
}

SCENARIO(chains) {
  open_system();
  hsa_queue_t *queue = new_queue();
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, run_chains, queue));
  for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
  OK(hsa_queue_destroy(queue));
  EQUAL(available(), 8 * GIB);
  OK(hsa_shut_down());
}

SCENARIO(direct_write_releases_barrier) {
  open_system();
  hsa_signal_t gate, done = new_signal(1);
  volatile hsa_signal_value_t *value;
  OK(hsa_amd_signal_create(0, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &gate));
  OK(hsa_amd_signal_value_pointer(gate, &value));
  hsa_amd_barrier_value_packet_t barrier = {.header.AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE,
                                            .signal = gate,
                                            .value = 0x10,
                                            .mask = 0xF0,
                                            .cond = HSA_SIGNAL_CONDITION_EQ,
                                            .completion_signal = done};
  submit(new_queue(), &barrier);
  EQUAL(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 5000000, HSA_WAIT_STATE_BLOCKED), 1);
  __atomic_store_n(value, 0x1F, __ATOMIC_SEQ_CST);
  await_zero(done);
}

// A blocked queue, engine, handler and caller all sleep: polling would switch threads again and again.
SCENARIO(waits_block) {
  open_system();
  hsa_signal_t never = new_signal(1), done = new_signal(2);
  hsa_queue_t *queue = new_queue();
  char *memory = allocate(device_pool, 2);
  submit(queue, &(hsa_barrier_and_packet_t){
                    .header = HSA_PACKET_TYPE_BARRIER_AND, .dep_signal[0] = never, .completion_signal = done});
  OK(hsa_amd_memory_async_copy(memory, gpu, memory + 1, gpu, 1, 1, &never, done));
  OK(hsa_amd_signal_async_handler(never, HSA_SIGNAL_CONDITION_EQ, 0, count_down, &done));
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  EQUAL(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 2, 300000000, HSA_WAIT_STATE_ACTIVE), 2);
  getrusage(RUSAGE_SELF, &after);
  CHECK(after.ru_nvcsw - before.ru_nvcsw < 50);
  OK(hsa_queue_destroy(queue));
  EQUAL(hsa_signal_load_relaxed(done), 2);
}
