#include <hip/hip_runtime_api.h>

int main() {
  const size_t bytes = 4096;
  void *memory = nullptr;
  if (hipMalloc(&memory, bytes) != hipSuccess) {
    return 1;
  }
  return hipFree(memory) != hipSuccess;
}
