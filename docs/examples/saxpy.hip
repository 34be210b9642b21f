#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

__global__ void saxpy(int count, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = a * x[i] + y[i];
}

int main() {
  const int count = 4096;
  const size_t bytes = count * sizeof(float);
  std::vector<float> x(count, 1.0f), y(count, 2.0f);
  float *deviceX, *deviceY;
  if (hipMalloc(&deviceX, bytes) != hipSuccess) return 1;
  if (hipMalloc(&deviceY, bytes) != hipSuccess) return 1;
  if (hipMemcpy(deviceX, x.data(), bytes, hipMemcpyHostToDevice) != hipSuccess) return 1;
  if (hipMemcpy(deviceY, y.data(), bytes, hipMemcpyHostToDevice) != hipSuccess) return 1;

  saxpy<<<count / 256, 256>>>(count, 3.0f, deviceX, deviceY);

  if (hipMemcpy(y.data(), deviceY, bytes, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  for (int i = 0; i < count; i++) {
    if (y[i] != 5.0f) {
      std::printf("y[%d] is %g, not 5\n", i, y[i]);
      return 1;
    }
  }
  return 0;
}
