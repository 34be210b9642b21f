#include <hip/hip_runtime_api.h>
#include <stdlib.h>

// Takes as many bytes from a stream's memory pool as its argument says.
int main(int count, char **arguments) {
  hipStream_t stream;
  void *memory;
  if (count != 2 || hipStreamCreate(&stream) != hipSuccess) return 2;
  return hipMallocAsync(&memory, strtoul(arguments[1], NULL, 10), stream) != hipSuccess;
}
