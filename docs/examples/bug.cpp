#include <hip/hip_runtime.h>

int main() {
  hipStream_t stream;
  void *memory;
  if (hipStreamCreate(&stream) != hipSuccess) return 2;
  return hipMallocAsync(&memory, 0, stream) != hipSuccess;
}
