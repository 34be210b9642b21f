// Is preloaded before the virtual GPU, which leaves through _exit when it meets something that it does not model.
// The bridge must first pass on its last note, and tell Wine the status. Wine's own calls go straight through.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void (*before_exit)(int status);

void _exit(int status) {
  Dl_info caller;
  if (before_exit && dladdr(__builtin_return_address(0), &caller) && !strstr(caller.dli_fname, "ntdll.so")) {
    before_exit(status);
  }
  for (;;) syscall(SYS_exit_group, status);
}
