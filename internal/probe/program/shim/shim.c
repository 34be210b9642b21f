// Linked into every reproducer, so that it reports as a built-in case does.
// It loads the runtime, stands in for each HIP function that the program uses
// and announces the call before forwarding it. It compiles as C and as C++.
//
// FUNCTIONS(X) is defined above this text: X(symbol, name, returns_status) for each.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

int __real_main(int, char **, char **);
__attribute__((noreturn)) void __real_exit(int);
__attribute__((noreturn)) void __real__exit(int);
__attribute__((noreturn)) void __real_quick_exit(int);

// This is wire.EventFD. The tracer writes to a copy, which a program is less likely to close or replace.
enum { EVENT_FD = 3 };
static int events = -1;
static pid_t owner;

// A child stays silent: its calls and its exit are not the program's.
#define REPORT(...)                                                                       \
  do {                                                                                    \
    char line[512];                                                                       \
    int length = snprintf(line, sizeof line, __VA_ARGS__);                                \
    if (events >= 0 && getpid() == owner && length < (int)sizeof line &&                  \
        write(events, line, (size_t)length) < 0) events = -1;                             \
  } while (0)

// A thread gets its number when it first calls HIP.
static __thread int number;

static int thread_number(void) {
  static int threads;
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
    REPORT("{\"event\":\"return\",\"thread\":%d,\"status\":\"%s\"}\n", thread_number(),
           has_status ? "hipSuccess" : "returned");
}

// One signature forwards any function under the x86-64 calling convention: it
// names every argument register, and more of the stack than any HIP function takes.
typedef struct { long words[24]; } stack_arguments;
#define PARAMETERS long a, long b, long c, long d, long e, long f, \
  double x0, double x1, double x2, double x3, stack_arguments rest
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
    REPORT("{\"event\":\"verdict\",\"outcome\":\"missing\",\"call\":\"%s\","
           "\"text\":\"the library does not export %s\"}\n", name, name);
    __real__exit(0);
  }
  return (function)address;
}

static void load(void) {
  if (!getenv("HIPMATRIX_LIBRARY")) {
    owner = getpid(); // even a child must say this
    REPORT("{\"event\":\"error\","
           "\"text\":\"the program started itself without its environment, which names the runtime\"}\n");
    __real__exit(1);
  }
  announce("dlopen");
  void *library = dlopen(getenv("HIPMATRIX_LIBRARY"), RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    REPORT("{\"event\":\"error\",\"text\":\"the loader refused the runtime\"}\n");
    __real__exit(1);
  }
  returned(0, 0);
#define RESOLVE(symbol, name, has_status) real_##symbol = resolve(library, #symbol, name);
  FUNCTIONS(RESOLVE)
}

// The libraries of another system's root suit this program and none of the host's, so the loader's variables are
// removed once they have been read. A copy that the program starts of itself lacks them, and starts over with them.
static void hide_loader_variables(char **arguments) {
  const char *path = getenv("HIPMATRIX_LIBRARY_PATH");
  const char *preload = getenv("HIPMATRIX_PRELOAD");
  if (!path || !preload) return;
  if (!getenv("HIPMATRIX_LOADED")) {
    setenv("HIPMATRIX_LOADED", "1", 1);
    setenv("LD_LIBRARY_PATH", path, 1);
    setenv("LD_PRELOAD", preload, 1);
    execv("/proc/self/exe", arguments);
    REPORT("{\"event\":\"error\",\"text\":\"the program could not be started under the runtime's loader\"}\n");
    __real__exit(1);
  }
  unsetenv("HIPMATRIX_LOADED");
  unsetenv("LD_LIBRARY_PATH");
  unsetenv("LD_PRELOAD");
}

// The first process owns the report, also after it has executed itself again.
static void find_owner(void) {
  char own[24];
  snprintf(own, sizeof own, "%d", (int)getpid());
  setenv("HIPMATRIX_OWNER", own, 0);
  const char *first = getenv("HIPMATRIX_OWNER");
  owner = atoi(first ? first : own);
}

static struct sigaction earlier_actions[NSIG];

// Says which thread crashed, then lets the signal take the course that it would have taken.
static void report_signal(int signal, siginfo_t *info, void *context) {
  (void)context;
  REPORT("{\"event\":\"signal\",\"thread\":%d}\n", number);
  sigaction(signal, &earlier_actions[signal], NULL);
  if (info->si_code <= 0) raise(signal); // it was sent; a fault comes again by itself
}

static void watch_signals(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = report_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &action, &earlier_actions[fatal[i]]);
}

// The earliest priority, because the program's own constructors may call HIP. The C library passes main's arguments.
__attribute__((constructor(101))) static void start(int count, char **arguments) {
  (void)count;
  events = fcntl(EVENT_FD, F_DUPFD_CLOEXEC, 100);
  find_owner();
  hide_loader_variables(arguments);
  watch_signals();
  setvbuf(stdout, NULL, _IOLBF, 0);
  load();
}

// Every way in which a program ends itself is announced. An exit without this is the runtime's doing.
static int announce_exit(int status) {
  REPORT("{\"event\":\"call\",\"thread\":%d,\"call\":\"exit\",\"args\":\"%d\"}\n", thread_number(), status & 255);
  return status;
}

static int flush_and_announce_exit(int status) {
  fflush(stdout); // the teardown may crash before the C library flushes
  return announce_exit(status);
}

int __wrap_main(int count, char **arguments, char **environment) {
  return flush_and_announce_exit(__real_main(count, arguments, environment));
}

void __wrap_exit(int status) { __real_exit(flush_and_announce_exit(status)); }
void __wrap__exit(int status) { __real__exit(announce_exit(status)); }
void __wrap__Exit(int status) { __real__exit(announce_exit(status)); }
void __wrap_quick_exit(int status) { __real_quick_exit(announce_exit(status)); }

#ifdef __cplusplus
}
#endif
