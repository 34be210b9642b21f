// Times saxpy on the virtual GPU and the same loop on the host. It prints the median of each, in nanoseconds.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 1 << 24, GROUP = 256, ROUNDS = 7 };

#define REQUIRE(condition)                                                                                             \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition);                                                 \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)
#define OK(call) REQUIRE((call) == 0)

static const char source[] = "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y) {"
                             "  int i = blockIdx.x * blockDim.x + threadIdx.x;"
                             "  if (i < n) y[i] = a * x[i] + y[i];"
                             "}";

// noipa keeps the compiler from knowing more than the kernel's compiler does.
__attribute__((noipa)) static void saxpy(int n, float a, const float *x, float *y) {
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

static hipFunction_t compile(void) {
  hiprtcProgram program;
  size_t size;
  OK(hiprtcCreateProgram(&program, source, "saxpy.hip", 0, NULL, NULL));
  OK(hiprtcCompileProgram(program, 0, NULL));
  OK(hiprtcGetCodeSize(program, &size));
  char *code = malloc(size);
  OK(hiprtcGetCode(program, code));
  hipModule_t module;
  hipFunction_t function;
  OK(hipModuleLoadData(&module, code));
  OK(hipModuleGetFunction(&function, module, "saxpy"));
  return function;
}

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

static long median(long *times) {
  qsort(times, ROUNDS, sizeof *times, ascending);
  return times[ROUNDS / 2];
}

int main(void) {
  hipFunction_t kernel = compile();
  size_t size = COUNT * sizeof(float);
  float *x = malloc(size);
  float *y = malloc(size);
  for (int i = 0; i < COUNT; i++) x[i] = y[i] = i % 1000;
  void *device_x, *device_y;
  OK(hipMalloc(&device_x, size));
  OK(hipMalloc(&device_y, size));
  OK(hipMemcpy(device_x, x, size, hipMemcpyHostToDevice));
  OK(hipMemcpy(device_y, y, size, hipMemcpyHostToDevice));

  int count = COUNT;
  float a = 2;
  void *arguments[] = {&count, &a, &device_x, &device_y};
  long on_device[ROUNDS], on_host[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    long start = now();
    OK(hipModuleLaunchKernel(kernel, COUNT / GROUP, 1, 1, GROUP, 1, 1, 0, NULL, arguments, NULL));
    OK(hipDeviceSynchronize());
    on_device[round] = now() - start;
    start = now();
    saxpy(count, a, x, y);
    on_host[round] = now() - start;
  }

  OK(hipMemcpy(x, device_y, size, hipMemcpyDeviceToHost));
  for (int i = 0; i < COUNT; i++) REQUIRE(x[i] == y[i]);
  printf("%ld %ld\n", median(on_device), median(on_host));
}
