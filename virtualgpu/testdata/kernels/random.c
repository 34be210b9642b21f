// Compares the generated function on the virtual GPU with the same source on the host, bit for bit.
#include "rig.h"

#include <dlfcn.h>

// explain prints the statements that set a variable, and the host's values of the variables in them.
static void explain(const char *source, int variable, const u64 *values) {
  char assignment[32];
  snprintf(assignment, sizeof assignment, " v%d = ", variable);
  FILE *file = fopen(source, "r");
  for (char line[1024]; file && fgets(line, sizeof line, file);) {
    if (!strstr(line, assignment)) continue;
    fputs(line, stderr);
    for (const char *name = line; (name = strchr(name, 'v')); name++) {
      fprintf(stderr, "    v%d is %#llx\n", atoi(name + 1), values[atoi(name + 1)]);
    }
  }
}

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
      explain(dlsym(library, "source"), i % outputs, want);
      _exit(1);
    }
  }
}
