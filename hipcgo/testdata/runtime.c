// Enough of HIP and of CUDA to see what the binding passes. VERSION is defined by the test.
#include <stdint.h>

int hipRuntimeGetVersion(int *version) {
  *version = VERSION;
  return 0;
}

// Gives the type 1, and as the device whether the pointer is on this thread's stack.
int hipPointerGetAttributes(int *attributes, const void *pointer) {
  char here;
  attributes[0] = 1;
  attributes[1] = (uintptr_t)pointer - (uintptr_t)&here < 4096;
  return 0;
}

// Gives the first five words of the properties as decimal digits.
int hipMemCreate(uint64_t *digits, uint64_t size, const int *properties) {
  for (int i = 0; i < 5; i++) *digits = *digits * 10 + properties[i];
  return size == 0;
}

int cudaRuntimeGetVersion(int *version) { return hipRuntimeGetVersion(version); }
int cudaFreeHost(void *memory) { return memory ? 12345 : 0; }
