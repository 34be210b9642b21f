// Prints a digest of what copies and fills leave, so that the two ways of running the built-in kernels can be compared.
#include "rig.h"

enum { SIZE = 256 * KIB };

static void print_digest(const char *what, size_t size, const u8 *device) {
  static u8 bytes[SIZE];
  OK(hipMemcpy(bytes, device, SIZE, hipMemcpyDeviceToHost));
  u64 digest = 0;
  for (size_t i = 0; i < SIZE; i++) digest = digest * 1099511628211 + bytes[i];
  printf("%s %zu: %llx\n", what, size, digest);
}

SCENARIO(builtins) {
  static u8 initial[SIZE];
  u8 *from, *to;
  OK(hipMalloc((void **)&from, SIZE));
  OK(hipMalloc((void **)&to, SIZE));
  random_bytes(initial, SIZE);
  OK(hipMemcpy(from, initial, SIZE, hipMemcpyHostToDevice));
  OK(hipMemset(to, 0, SIZE));
  for (int round = 0; round < 24; round++) {
    // HIP picks a kernel by how the addresses and the size are aligned.
    size_t unit = (size_t[]){1, 4, 16}[round % 3];
    size_t size = unit * (7 + random_below((round % 2 ? 100 * KIB : 300) / unit));
    u8 *start = to + unit * random_below(64);
    OK(hipMemcpy(start, from + unit * random_below(64), size, hipMemcpyDeviceToDevice));
    print_digest("copy", size, to);
    OK(hipMemset(start + unit, round, size / 2 + 7));
    print_digest("fill", size, to);
    OK(hipMemsetD32(to + 4 * round, 0x01020304 * round, size / 8 + 2));
    print_digest("fill words", size, to);
    size_t width = unit * (7 + random_below(20)), height = 2 + random_below(200);
    OK(hipMemcpy2D(start, width + 3 * unit, from, width + unit, width, height, hipMemcpyDeviceToDevice));
    print_digest("copy rows", width, to);
    OK(hipMemset2D(start + unit, width + 2 * unit, round + 100, width, height / 2));
    print_digest("fill rows", width, to);
  }
}
