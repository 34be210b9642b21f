#include "rig.h"

#include <hip/hiprtc.h>

// This compiles the source $KERNELS_SOURCE with the options in $KERNELS_OPTIONS, which has one on each line.
SCENARIO(compile) {
  const char *options[32];
  int count = 0;
  for (char *option = strtok(getenv("KERNELS_OPTIONS"), "\n"); option; option = strtok(NULL, "\n")) {
    options[count++] = option;
  }
  hiprtcProgram program;
  OK(hiprtcCreateProgram(&program, getenv("KERNELS_SOURCE"), "kernels.hip", 0, NULL, NULL));
  hiprtcResult status = hiprtcCompileProgram(program, count, options);
  size_t size = 0;
  if (status != HIPRTC_SUCCESS && hiprtcGetProgramLogSize(program, &size) == HIPRTC_SUCCESS) {
    char *log = calloc(1, size + 1);
    hiprtcGetProgramLog(program, log);
    fputs(log, stderr);
  }
  OK(status);
  OK(hiprtcGetCodeSize(program, &size));
  char *code = malloc(size);
  OK(hiprtcGetCode(program, code));
  FILE *file = fopen(getenv("KERNELS_CODE"), "w");
  CHECK(file && fwrite(code, size, 1, file) == 1 && fclose(file) == 0);
}

hipModule_t module(void) {
  static hipModule_t loaded;
  if (!loaded) OK(hipModuleLoad(&loaded, getenv("KERNELS_CODE")));
  return loaded;
}

hipFunction_t kernel(const char *name) {
  hipFunction_t function;
  OK(hipModuleGetFunction(&function, module(), name));
  return function;
}

void start(const char *name, struct shape shape, void **arguments) {
  for (int axis = 1; axis < 3; axis++) {
    if (shape.grid[axis] == 0) shape.grid[axis] = 1;
    if (shape.group[axis] == 0) shape.group[axis] = 1;
  }
  OK(hipModuleLaunchKernel(kernel(name), shape.grid[0], shape.grid[1], shape.grid[2], shape.group[0], shape.group[1],
                           shape.group[2], shape.shared, shape.stream, arguments, NULL));
}

void *visible(size_t size) {
  void *memory;
  OK(hipHostMalloc(&memory, size, hipHostMallocCoherent));
  return memset(memory, 0, size);
}

unsigned wave_size(void) {
  static u32 *size;
  if (!size) {
    size = visible(sizeof *size);
    RUN("report_wave_size", LINE(1, 1), &size);
  }
  return *size;
}

static u64 interesting_part(int size) {
  static const f64 floats[] = {0,     1,       0.5,     2.5,    3.5,      255,      65504,
                               65520, 0x1p-14, 0x1p-24, 0x1p31, 0x1p-126, 0x1p-140, 1e300};
  u64 bits;
  random_bytes(&bits, sizeof bits);
  u64 top = 1ull << (size - 1);
  f64 value = random_below(2) ? floats[random_below(LENGTH(floats))] : random_below(1 << 20) / 1024.0;
  if (random_below(2)) value = -value;
  switch (random_below(8)) {
  case 0: return random_below(70);
  case 1: return -random_below(4);
  case 2: return top - random_below(2);
  case 3: return bits >> random_below(64);
  case 4:
  case 5: return size == 16 ? bits_of_f16(value) : size == 32 ? bits_of_f32(value) : bits_of_f64(value);
  default: return bits;
  }
}

u64 interesting_bits(void) {
  int size = 16 << random_below(3);
  u64 bits = 0;
  for (int place = 0; place < 64; place += size) bits |= (interesting_part(size) & ~0ull >> (64 - size)) << place;
  return bits;
}
