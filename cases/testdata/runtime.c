// A runtime that misbehaves as the variable FAULT says.
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int fault(const char *name) { return getenv("FAULT") && !strcmp(getenv("FAULT"), name); }

int hipRuntimeGetVersion(int *version) {
  *version = fault("no-version") ? 0 : 60443484;
  return 0;
}

int hipGetDeviceCount(int *count) {
  *count = 0;
  return 100;
}

int hipMalloc(void **memory, size_t size) {
  static int *volatile nowhere;
  if (fault("segv")) *nowhere = 1;
  if (fault("abort")) abort();
  if (fault("out-of-memory")) return 2;
  *memory = fault("null") ? NULL : malloc(size);
  return 0;
}

int hipFree(void *memory) {
  free(memory);
  return 0;
}

int hipPointerGetAttributes(int *attributes, const void *memory) {
  (void)memory;
  attributes[0] = 1;
  return 0;
}

__attribute__((destructor)) static void tear_down(void) {
  if (fault("teardown")) raise(SIGBUS);
}
