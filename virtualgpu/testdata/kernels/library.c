// Launches the kernels of library.hip.
#include "rig.h"

#include "library.h"

#include <math.h>

SCENARIO(printf) {
  u32 number = 7;
  RUN("say", LINE(1, 128), &number);
}

SCENARIO(malloc) {
  u32 *out = visible(5 * sizeof *out);
  RUN("allocate", LINE(1, 5), &out);
  for (u32 i = 0; i < 5; i++) EQUAL(out[i], i + 1);
}

enum { ITEMS = 200 };

static void require_close(const char *what, f64 x, f64 y, f64 got, f64 want, f64 allowed) {
  if (fabs(got - want) <= allowed) return;
  fprintf(stderr, "%s is %a for x = %a and y = %a, want %a\n", what, got, x, y, want);
  _exit(1);
}

// A result may be off by the tolerance times its size. Under -ffast-math, small ones may be off by as much as 1 may.
#define F(name) name
#define COMPARE(expression)                                                                                            \
  if (!is_fast || column < FUNCTION_COUNT - 1) {                                                                       \
    f64 want = (expression);                                                                                           \
    require_close(#expression, x, y, out[i * FUNCTION_COUNT + column], want, allowed * (fabs(want) + is_fast));        \
  }                                                                                                                    \
  column++;
#define CHECK_MATHEMATICS(Type, tolerance)                                                                             \
  do {                                                                                                                 \
    Type *in = visible(2 * ITEMS * sizeof *in);                                                                        \
    Type *out = visible(ITEMS * FUNCTION_COUNT * sizeof *out);                                                         \
    for (int i = 0; i < 2 * ITEMS; i++) in[i] = (random_below(48000) - 23999.5) / 3001;                                \
    RUN("mathematics_" #Type, LINE(1, ITEMS), &in, &out);                                                              \
    for (int i = 0; i < ITEMS; i++) {                                                                                  \
      f64 x = in[2 * i], y = in[2 * i + 1], allowed = (tolerance);                                                     \
      int column = 0;                                                                                                  \
      FUNCTIONS(COMPARE)                                                                                               \
    }                                                                                                                  \
  } while (0)

static void check_mathematics(bool is_fast) {
  CHECK_MATHEMATICS(f32, is_fast ? 0x1p-17 : 0x1p-21);
  CHECK_MATHEMATICS(f64, is_fast ? 0x1p-46 : 0x1p-50);
}

SCENARIO(mathematics) { check_mathematics(false); }
SCENARIO(fast_mathematics) { check_mathematics(true); }
