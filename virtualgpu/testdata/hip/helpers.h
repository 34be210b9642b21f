#pragma once

#include "../scenario.h"

#include <hip/hip_runtime_api.h>

static inline hipStream_t new_stream(void) {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

static inline char *device_memory(size_t size) {
  void *memory;
  OK(hipMalloc(&memory, size));
  return memory;
}

static inline char *pinned_memory(size_t size) {
  void *memory;
  OK(hipHostMalloc(&memory, size, 0));
  return memory;
}

static inline size_t free_memory(void) {
  size_t available, total;
  OK(hipMemGetInfo(&available, &total));
  return available;
}

static inline bool device_bytes_are(const void *start, size_t size, int value) {
  void *fetched = malloc(size);
  OK(hipMemcpy(fetched, start, size, hipMemcpyDeviceToHost));
  bool same = all_bytes_are(fetched, size, value);
  free(fetched);
  return same;
}
