// Is preloaded before the virtual GPU, which leaves through _exit when it meets something that it does not model.
// The bridge must first pass on its last note, and tell Wine the status.
#include <sys/syscall.h>
#include <unistd.h>

void (*before_exit)(int status);

void _exit(int status) {
  if (before_exit) before_exit(status);
  for (;;) syscall(SYS_exit_group, status);
}
