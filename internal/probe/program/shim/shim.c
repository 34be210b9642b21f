// Linked into every reproducer, so that it reports as a built-in case does.
// It loads the runtime, stands in for each HIP function that the program uses
// and announces the call before forwarding it. It compiles as C and as C++.
//
// FUNCTIONS(X) is defined above this text: X(symbol, name, returns_status) for each.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

static int events = -1;
static pid_t owner;

// A forked child stays silent: its calls and its exit are not the program's.
#define REPORT(...)                                                                       \
  do {                                                                                    \
    char line[512];                                                                       \
    int length = snprintf(line, sizeof line, __VA_ARGS__);                                \
    if (events >= 0 && getpid() == owner && length < (int)sizeof line &&                  \
        write(events, line, (size_t)length) < 0) events = -1;                             \
  } while (0)

static int thread_number(void) {
  static int threads;
  static __thread int number;
  if (!number) number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
  return number;
}

static void announce(const char *name) {
  REPORT("{\"event\":\"call\",\"thread\":%d,\"call\":\"%s\"}\n", thread_number(), name);
}

static void returned(int has_status, int status) {
  if (has_status && status)
    REPORT("{\"event\":\"return\",\"thread\":%d,\"status\":\"error %d\"}\n", thread_number(), status);
  else
    REPORT("{\"event\":\"return\",\"thread\":%d,\"status\":\"%s\"}\n", thread_number(), has_status ? "hipSuccess" : "returned");
}

// One signature forwards any function under the x86-64 calling convention: it
// names every argument register, and more of the stack than any HIP function takes.
typedef struct { long words[24]; } stack_arguments;
#define PARAMETERS long a, long b, long c, long d, long e, long f, double x0, double x1, double x2, double x3, stack_arguments rest
typedef long (*function)(PARAMETERS);

#define STAND_IN(symbol, name, has_status)                                \
  static function real_##symbol;                                          \
  __attribute__((visibility("hidden"))) long symbol(PARAMETERS) {         \
    announce(name);                                                       \
    long result = real_##symbol(a, b, c, d, e, f, x0, x1, x2, x3, rest);  \
    returned(has_status, (int)result);                                    \
    return result;                                                        \
  }
FUNCTIONS(STAND_IN)

__attribute__((unused)) static function resolve(void *library, const char *symbol, const char *name) {
  static const char *const compilers[] = {"libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5"};
  void *address = dlsym(library, symbol);
  // The hiprtc functions have a library of their own in later releases.
  for (size_t i = 0; !address && name[3] == 'r' && i < sizeof compilers / sizeof *compilers; i++) {
    void *compiler = dlopen(compilers[i], RTLD_NOW);
    if (compiler) address = dlsym(compiler, symbol);
  }
  if (!address) {
    REPORT("{\"event\":\"verdict\",\"outcome\":\"missing\",\"call\":\"%s\",\"text\":\"the library does not export %s\"}\n", name, name);
    _exit(0);
  }
  return (function)address;
}

static void load(void) {
  announce("dlopen");
  void *library = dlopen(getenv("HIPMATRIX_LIBRARY"), RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    REPORT("{\"event\":\"error\",\"text\":\"the loader refused the runtime\"}\n");
    _exit(1);
  }
  returned(0, 0);
#define RESOLVE(symbol, name, has_status) real_##symbol = resolve(library, #symbol, name);
  FUNCTIONS(RESOLVE)
}

// The earliest priority, because the program's own constructors may call HIP.
__attribute__((constructor(101))) static void start(void) {
  const char *descriptor = getenv("HIPMATRIX_EVENT_FD");
  owner = getpid();
  if (descriptor) events = fcntl(*descriptor - '0', F_DUPFD_CLOEXEC, 100);
  setvbuf(stdout, NULL, _IOLBF, 0);
  load();
}

static int leaving(int status) {
  fflush(stdout); // the teardown may crash before the C library flushes
  REPORT("{\"event\":\"call\",\"thread\":%d,\"call\":\"exit\",\"args\":\"%d\"}\n", thread_number(), status & 255);
  return status;
}

int __real_main(int, char **, char **);
__attribute__((noreturn)) void __real_exit(int);
int __wrap_main(int count, char **arguments, char **environment) { return leaving(__real_main(count, arguments, environment)); }
void __wrap_exit(int status) { __real_exit(leaving(status)); }

#ifdef __cplusplus
}
#endif
