// Two processes share memory or an event. They fork before either starts HIP.
#include "helpers.h"

#include <sys/socket.h>
#include <sys/wait.h>

// fork_with_channel gives each of the two processes its end of a socket.
static int fork_with_channel(bool *is_child) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  *is_child = fork() == 0;
  OK(close(ends[!*is_child]));
  return ends[*is_child];
}

static void await_child(int channel) {
  int status;
  CHECK(close(channel) == 0 && wait(&status) > 0);
  EQUAL(status, 0);
}

SCENARIO(share_memory) {
  bool is_child;
  int channel = fork_with_channel(&is_child);
  hipIpcMemHandle_t handle;
  void *memory;
  if (is_child) {
    if (read(channel, &handle, sizeof handle) == 0) exit(0);
    if (hipIpcOpenMemHandle(&memory, handle, hipIpcMemLazyEnablePeerAccess) != hipSuccess) {
      puts("not opened");
      exit(0);
    }
    CHECK(device_bytes_are(memory, 2 * MIB, 1));
    OK(hipMemset(memory, 2, 2 * MIB) || hipDeviceSynchronize());
    OK(hipIpcCloseMemHandle(memory));
    exit(0);
  }
  memory = device_memory(2 * MIB);
  OK(hipMemset(memory, 1, 2 * MIB) || hipDeviceSynchronize());
  bool exported = hipIpcGetMemHandle(&handle, memory) == hipSuccess;
  if (exported) EQUAL(write(channel, &handle, sizeof handle), sizeof handle);
  await_child(channel);
  if (!exported) puts("not exported");
  if (device_bytes_are(memory, 2 * MIB, 2)) puts("shared");
}

// The child looks at the event while the parent's stream is held up, and then waits for it.
SCENARIO(share_event) {
  bool is_child;
  int channel = fork_with_channel(&is_child);
  hipIpcEventHandle_t handle;
  hipEvent_t event;
  char byte = 0;
  if (is_child) {
    EQUAL(read(channel, &handle, sizeof handle), sizeof handle);
    OK(hipIpcOpenEventHandle(&event, handle));
    puts(hipEventQuery(event) == hipErrorNotReady ? "pending" : "complete");
    EQUAL(write(channel, &byte, 1), 1);
    OK(hipEventSynchronize(event));
    exit(0);
  }
  hipStream_t stream = new_stream();
  uint64_t *gate;
  OK(hipExtMallocWithFlags((void **)&gate, sizeof *gate, hipMallocSignalMemory));
  *gate = 0;
  OK(hipEventCreateWithFlags(&event, hipEventInterprocess | hipEventDisableTiming));
  OK(hipIpcGetEventHandle(&handle, event));
  OK(hipStreamWaitValue64(stream, gate, 1, hipStreamWaitValueEq, UINT64_MAX));
  OK(hipEventRecord(event, stream));
  CHECK(write(channel, &handle, sizeof handle) == sizeof handle && read(channel, &byte, 1) == 1);
  __atomic_store_n(gate, 1, __ATOMIC_SEQ_CST);
  await_child(channel);
  OK(hipEventDestroy(event));
}
