#include "scenario.h"

#include <dlfcn.h>

void require_equal(int64_t got, int64_t want, const char *what, const char *file, int line) {
  if (got == want) return;
  fprintf(stderr, "%s:%d: %s is %ld (%#lx), want %ld (%#lx)\n", file, line, what, got, got, want, want);
  _exit(1);
}

static uint64_t next_random(void) {
  static uint64_t state = 0x9E3779B97F4A7C15;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

size_t random_below(size_t limit) { return (next_random() >> 16) % limit; }

void random_bytes(void *to, size_t size) {
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    uint64_t word = next_random();
    memcpy((char *)to + done, &word, size - done < sizeof word ? size - done : sizeof word);
  }
}

bool all_bytes_are(const void *start, size_t size, int value) {
  const unsigned char *bytes = start;
  return bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

size_t peak_resident_mib(void) {
  FILE *status = fopen("/proc/self/status", "r");
  CHECK(status);
  char line[256];
  size_t kib = 0;
  while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %zu", &kib);
  fclose(status);
  CHECK(kib > 0);
  return kib / KIB;
}

int main(int count, char **arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  CHECK(count > 1);
  for (int i = 1; i < count; i++) {
    char name[128];
    snprintf(name, sizeof name, "scenario_%s", arguments[i]);
    void (*scenario)(void) = dlsym(RTLD_DEFAULT, name);
    CHECK(scenario);
    scenario();
  }
  return 0;
}
