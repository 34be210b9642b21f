// Counts the threads of as many blocks as its argument says, through shared memory and atomics.
#include <hip/hip_runtime.h>

#include <cstdlib>

constexpr int blockSize = 256;

__global__ void count(int *total) {
  __shared__ int inBlock;
  if (threadIdx.x == 0) inBlock = 0;
  __syncthreads();
  atomicAdd(&inBlock, 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, inBlock);
}

int main(int argc, char **argv) {
  const int blocks = argc > 1 ? std::atoi(argv[1]) : 64;
  int *device, total = 0;
  if (blocks < 1 || hipMalloc(&device, sizeof total) != hipSuccess) return 1;
  if (hipMemset(device, 0, sizeof total) != hipSuccess) return 1;
  count<<<blocks, blockSize>>>(device);
  if (hipMemcpy(&total, device, sizeof total, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  return total != blocks * blockSize;
}
