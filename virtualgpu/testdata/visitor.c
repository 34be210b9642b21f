// Preloaded into a program of an old system, because a program built here would itself need a newer glibc.
#include "driver/helpers.h"

#include <gnu/libc-version.h>

void require_equal(int64_t got, int64_t want, const char *what, const char *file, int line) {
  if (got == want) return;
  fprintf(stderr, "%s:%d: %s is %ld, want %ld\n", file, line, what, got, want);
  _exit(1);
}

__attribute__((constructor)) static void visit(void) {
  char *memory = allocate(PAGE, VRAM | WRITABLE).bytes;
  memory[0] = 1;
  copy(memory + 1, memory, 1);
  if (memory[1] == 1) printf("ran a queue on glibc %s\n", gnu_get_libc_version());
}
