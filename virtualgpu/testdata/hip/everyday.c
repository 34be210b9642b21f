// What ordinary host-side HIP programs do. None of this should give a note.
#include "helpers.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

SCENARIO(start_up) {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  printf("%s %zu MiB wave%d\n", properties.gcnArchName, properties.totalGlobalMem / MIB, properties.warpSize);
  hipStream_t stream = new_stream();
  char *memory = device_memory(MIB);
  OK(hipMemsetAsync(memory, 7, MIB, stream));
  OK(hipStreamSynchronize(stream));
  CHECK(device_bytes_are(memory, MIB, 7));
  OK(hipFree(memory));
  OK(hipHostFree(pinned_memory(MIB)));
  OK(hipStreamDestroy(stream));
}

SCENARIO(whole_device) {
  size_t before = free_memory();
  char *large = device_memory(7 * GIB);
  CHECK(before - free_memory() >= 7 * GIB);
  OK(hipMemset(large, 0, 7 * GIB));
  OK(hipMemset(large + 7 * GIB - PAGE, 9, PAGE));
  CHECK(device_bytes_are(large + 7 * GIB - PAGE, PAGE, 9));
  void *refused;
  EQUAL(hipMalloc(&refused, 2 * GIB), hipErrorOutOfMemory);
  OK(hipFree(large));
  CHECK(before - free_memory() < 64 * MIB);

  static void *pieces[1024];
  size_t count = 0;
  while (hipMalloc(&pieces[count], 8 * MIB) == hipSuccess) CHECK(++count <= LENGTH(pieces));
  CHECK(count > 1000);
  while (count > 0) OK(hipFree(pieces[--count]));
  CHECK(peak_resident_mib() < 512);
}

static void note_first_byte(hipStream_t stream, hipError_t status, void *bytes) {
  (void)stream;
  OK(status);
  ((char *)bytes)[1] = ((char *)bytes)[0];
}

SCENARIO(events) {
  hipStream_t producer = new_stream(), consumer = new_stream();
  char *device = device_memory(MIB), *host = pinned_memory(MIB);
  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventRecord(start, producer));
  OK(hipMemsetAsync(device, 3, MIB, producer));
  OK(hipEventRecord(stop, producer));
  OK(hipStreamWaitEvent(consumer, stop, 0));
  OK(hipMemcpyAsync(host, device, MIB, hipMemcpyDeviceToHost, consumer));
  char *first = pinned_memory(2);
  OK(hipMemcpyAsync(first, device, 1, hipMemcpyDeviceToHost, consumer));
  OK(hipStreamAddCallback(consumer, note_first_byte, first, 0));
  OK(hipStreamSynchronize(consumer));
  CHECK(all_bytes_are(host, MIB, 3));
  EQUAL(first[1], 3);
  OK(hipEventSynchronize(stop));
  OK(hipEventQuery(stop));
  float elapsed;
  OK(hipEventElapsedTime(&elapsed, start, stop));
  CHECK(elapsed > 0 && elapsed < 60000);
}

// The host releases the stream by a plain store, which no HSA call announces.
SCENARIO(stream_values) {
  hipStream_t stream = new_stream();
  uint64_t *gate;
  uint32_t *flag = (uint32_t *)pinned_memory(sizeof *flag);
  OK(hipExtMallocWithFlags((void **)&gate, sizeof *gate, hipMallocSignalMemory));
  *gate = *flag = 0;
  OK(hipStreamWaitValue64(stream, gate, 5, hipStreamWaitValueGte, UINT64_MAX));
  OK(hipStreamWriteValue32(stream, flag, 0xABCD, 0));
  usleep(5000);
  EQUAL(hipStreamQuery(stream), hipErrorNotReady);
  EQUAL(*flag, 0);
  __atomic_store_n(gate, 6, __ATOMIC_SEQ_CST);
  OK(hipStreamSynchronize(stream));
  EQUAL(*flag, 0xABCD);
}

SCENARIO(graphs) {
  hipStream_t stream = new_stream();
  char *first = device_memory(MIB), *second = device_memory(MIB), *in = pinned_memory(MIB), *out = pinned_memory(MIB);
  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMemcpyAsync(first, in, MIB, hipMemcpyHostToDevice, stream));
  OK(hipMemsetAsync(first, 0x5A, MIB / 2, stream));
  OK(hipMemcpyAsync(second, first, MIB, hipMemcpyDeviceToDevice, stream));
  OK(hipMemcpyAsync(out, second, MIB, hipMemcpyDeviceToHost, stream));
  OK(hipStreamEndCapture(stream, &graph));
  hipGraphExec_t executable;
  OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
  for (int round = 1; round <= 3; round++) {
    memset(in, round, MIB);
    memset(out, 0, MIB);
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    CHECK(all_bytes_are(out, MIB / 2, 0x5A));
    CHECK(all_bytes_are(out + MIB / 2, MIB / 2, round));
  }
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}

static void copy_to_peer(char *const memory[2], size_t size, int value) {
  OK(hipMemset(memory[0], value, size));
  OK(hipDeviceSynchronize());
  OK(hipMemcpyPeer(memory[1], 1, memory[0], 0, size));
  OK(hipDeviceSynchronize());
  CHECK(device_bytes_are(memory[1], size, value));
}

SCENARIO(two_devices) {
  int count;
  OK(hipGetDeviceCount(&count));
  EQUAL(count, 2);
  char *memory[2];
  OK(hipSetDevice(1));
  memory[1] = device_memory(GIB);
  size_t free_on_second = free_memory();
  OK(hipSetDevice(0));
  memory[0] = device_memory(2 * MIB);
  CHECK(free_memory() > free_on_second + GIB / 2);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, memory[1]));
  EQUAL(attributes.device, 1);

  copy_to_peer(memory, 100, 1);
  copy_to_peer(memory, 2 * MIB, 2);
  int can_access;
  OK(hipDeviceCanAccessPeer(&can_access, 0, 1));
  printf("peer access %d\n", can_access);
  if (can_access) OK(hipDeviceEnablePeerAccess(1, 0));
  copy_to_peer(memory, 100, 3);
  copy_to_peer(memory, 2 * MIB, 4);
}

// The device is still busy when HIP tears itself down.
SCENARIO(exit_with_work_in_flight) {
  char *device = device_memory(MIB), *host = pinned_memory(MIB);
  hipStream_t streams[] = {NULL, new_stream()};
  for (size_t i = 0; i < 3 * LENGTH(streams); i++) {
    OK(hipMemsetAsync(device, 1, MIB, streams[i % 2]));
    OK(hipMemcpyAsync(host, device, MIB, hipMemcpyDeviceToHost, streams[i % 2]));
  }
}

SCENARIO(reset) { OK(hipDeviceReset()); }

static void *spin(void *unused) {
  for (;;) continue;
  return unused;
}

// The scenarios after this one share a single core with a busy loop.
SCENARIO(busy_core) {
  cpu_set_t core = {0};
  CPU_SET(sched_getcpu(), &core);
  OK(sched_setaffinity(0, sizeof core, &core));
  OK(pthread_create(&(pthread_t){0}, NULL, spin, NULL));
}

static void *open_gate_later(void *gate) {
  usleep(400 * 1000);
  __atomic_store_n((uint64_t *)gate, 1, __ATOMIC_SEQ_CST);
  return NULL;
}

// HIP asks ROCr to spin here, which would take as much processor time as the wait lasts.
SCENARIO(waiting_sleeps) {
  uint64_t *gate;
  OK(hipExtMallocWithFlags((void **)&gate, sizeof *gate, hipMallocSignalMemory));
  *gate = 0;
  OK(hipStreamWaitValue64(new_stream(), gate, 1, hipStreamWaitValueEq, UINT64_MAX));
  pthread_t opener;
  clock_t before = clock();
  OK(pthread_create(&opener, NULL, open_gate_later, gate));
  OK(hipDeviceSynchronize());
  CHECK(clock() - before < CLOCKS_PER_SEC / 20);
  EQUAL(*gate, 1);
  OK(pthread_join(opener, NULL));
}

// HIP spins while a queue is full. The test makes queues short.
SCENARIO(full_queue_sleeps) {
  uint64_t *gate;
  OK(hipExtMallocWithFlags((void **)&gate, sizeof *gate, hipMallocSignalMemory));
  *gate = 0;
  hipStream_t stream = new_stream();
  char *memory = device_memory(PAGE);
  OK(hipMemsetAsync(memory, 0, PAGE, stream));
  OK(hipStreamSynchronize(stream));
  OK(hipStreamWaitValue64(stream, gate, 1, hipStreamWaitValueEq, UINT64_MAX));
  pthread_t opener;
  OK(pthread_create(&opener, NULL, open_gate_later, gate));
  struct timespec before, after;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
  for (int value = 1; value <= 100; value++) OK(hipMemsetAsync(memory, value, PAGE, stream));
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
  EQUAL(*gate, 1);
  CHECK((after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000 < 50);
  OK(hipStreamSynchronize(stream));
  CHECK(device_bytes_are(memory, PAGE, 100));
  OK(pthread_join(opener, NULL));
}

SCENARIO(product) {
  hipDeviceProp_t device;
  OK(hipGetDeviceProperties(&device, 0));
  printf("%s, %zu GiB, %d units, integrated %s\n", device.name, device.totalGlobalMem / GIB, device.multiProcessorCount,
         device.integrated ? "true" : "false");
  char *memory = device_memory(MIB);
  OK(hipMemset(memory, 7, MIB));
  CHECK(device_bytes_are(memory, MIB, 7));
}
