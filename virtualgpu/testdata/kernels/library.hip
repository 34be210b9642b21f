// Kernels that use the device's libraries: for printf, malloc and mathematics.
#include "library.h"

KERNEL say(u32 number) {
  if (threadIdx.x == 2 || threadIdx.x == 70) printf("%s %u %.2f\n", "hello", number, 2.5);
}

KERNEL allocate(u32 *out) {
  volatile u32 *block = (u32 *)malloc(64);
  if (!block) return;
  block[15] = ITEM + 1;
  __syncthreads();
  out[ITEM] = block[15];
  free((void *)block);
}

#define STORE(expression) *out++ = (expression);
KERNEL mathematics_f32(const f32 *in, f32 *out) {
  f32 x = in[2 * ITEM], y = in[2 * ITEM + 1];
  out += ITEM * FUNCTION_COUNT;
#define F(name) name##f
  FUNCTIONS(STORE)
#undef F
}

KERNEL mathematics_f64(const f64 *in, f64 *out) {
  f64 x = in[2 * ITEM], y = in[2 * ITEM + 1];
  out += ITEM * FUNCTION_COUNT;
#define F(name) name
  FUNCTIONS(STORE)
#undef F
}
