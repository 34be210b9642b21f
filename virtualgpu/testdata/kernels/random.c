// Compares the generated function on the virtual GPU with the same source on the host, bit for bit.
#include "rig.h"

#include <dlfcn.h>

SCENARIO(random) {
  enum { ITEMS = 500 };
  void *library = dlopen(getenv("KERNELS_ON_HOST"), RTLD_NOW);
  CHECK(library);
  void (*on_host)(const u64 *, u64 *) = dlsym(library, "on_host");
  const int *sizes = dlsym(library, "sizes");
  int inputs = sizes[0], outputs = sizes[1];

  u64 *in = visible(ITEMS * inputs * sizeof *in);
  u64 *out[] = {visible(ITEMS * outputs * sizeof *in), visible(ITEMS * outputs * sizeof *in)};
  for (int i = 0; i < ITEMS * inputs; i++) in[i] = interesting_bits();
  RUN("random_in_lanes", LINE(ITEMS / 100, 100), &in, &out[0]);
  RUN("random_in_waves", LINE(ITEMS, 1), &in, &out[1]);
  for (int item = 0; item < ITEMS; item++) {
    u64 want[outputs];
    on_host(in + item * inputs, want);
    for (int i = 0; i < 2 * outputs; i++) {
      u64 got = out[i / outputs][item * outputs + i % outputs];
      if (got == want[i % outputs]) continue;
      fprintf(stderr, "v%d is %#llx in %s %d, and %#llx on the host\n", i % outputs, got, i < outputs ? "lane" : "wave",
              item, want[i % outputs]);
      for (int j = 0; j < i % outputs; j++) fprintf(stderr, "v%d=%#llx ", j, want[j]);
      _exit(1);
    }
  }
}
