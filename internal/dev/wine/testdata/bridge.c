// A Windows library that passes each call on to a Linux HIP runtime in the same process. winegcc builds it.
// functions.h names that runtime in RUNTIME and its hiprtc in COMPILER. It lists their functions in FUNCTIONS(X),
// and the other libraries of the release in PARTS.
//
// The runtime's own threads are unknown to Wine and may not call Windows code. They send errands to one that may.
#define _GNU_SOURCE
#include "functions.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <windows.h>

enum { MOST_WORDS = 16, REGISTERS = 6, READ_END = 0, WRITE_END = 1 };

typedef intptr_t word;
#define PARAMETERS                                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, word n, \
      word o, word p
typedef word (*linux_function)(PARAMETERS);
typedef word(WINAPI *windows_callback)(word, word, word);

struct errand {
  windows_callback callback; // If it is null, the process is to end with arguments[0].
  word arguments[3];
  sem_t done;
};

static void *runtime, *compiler;
static int errands[2], notes[2], output[2];
static HANDLE events;
static __thread BOOL is_windows_thread;

static void pass_on(const int pipe[2], HANDLE handle) {
  char text[65536];
  DWORD written;
  ssize_t length = read(pipe[READ_END], text, sizeof text);
  if (length > 0) WriteFile(handle, text, length, &written, NULL);
}

// The runtime and the virtual GPU write to descriptors, and the supervisor listens on handles.
static void pass_notes_on(void) {
  pass_on(notes, events);
  pass_on(output, GetStdHandle(STD_ERROR_HANDLE));
}

static BOOL open_pipe(int ends[2]) { return pipe(ends) == 0 && fcntl(ends[READ_END], F_SETFL, O_NONBLOCK) == 0; }

static DWORD WINAPI do_errand(void *argument) {
  struct errand *errand = argument;
  is_windows_thread = TRUE;
  if (!errand->callback) {
    pass_notes_on();
    TerminateProcess(GetCurrentProcess(), errand->arguments[0]);
  }
  errand->callback(errand->arguments[0], errand->arguments[1], errand->arguments[2]);
  sem_post(&errand->done);
  return 0;
}

static DWORD WINAPI serve(void *unused) {
  struct pollfd sources[] = {{errands[READ_END], POLLIN}, {notes[READ_END], POLLIN}, {output[READ_END], POLLIN}};
  for (struct errand *errand; poll(sources, 3, -1);) {
    pass_notes_on();
    if (read(errands[READ_END], &errand, sizeof errand) == sizeof errand) {
      CloseHandle(CreateThread(NULL, 0, do_errand, errand, 0, NULL));
    }
  }
  return 0;
}

static void send_errand(windows_callback callback, word first, word second, word third) {
  struct errand errand = {.callback = callback, .arguments = {first, second, third}}, *address = &errand;
  sem_init(&errand.done, 0, 0);
  if (write(errands[WRITE_END], &address, sizeof address) < 0) abort();
  while (sem_wait(&errand.done) != 0) continue;
}

// Wine ends every other thread before the libraries' destructors run, so from then on only one thread can end it.
static volatile BOOL is_exiting;

static void end_process(int code) {
  if (is_windows_thread) do_errand(&(struct errand){.arguments = {(DWORD)code}});
  if (!is_exiting) send_errand(NULL, (DWORD)code, 0, 0);
}

static struct sigaction wine_actions[NSIG];

// Wine makes an exception of a fault on one of its threads. On any other it would lose the process.
// abort raises no exception on Windows: it ends the process at once.
static void on_fault(int number, siginfo_t *info, void *context) {
  // When the stack is used up, Wine ends only the thread, where Windows ends the process.
  word stack = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
  if (number == SIGSEGV && labs((word)info->si_addr - stack) < getpagesize()) end_process(STATUS_STACK_OVERFLOW);
  if (is_windows_thread && number != SIGABRT) {
    wine_actions[number].sa_sigaction(number, info, context);
  } else {
    end_process(number == SIGABRT ? STATUS_STACK_BUFFER_OVERRUN : STATUS_ACCESS_VIOLATION);
    raise(SIGKILL);
  }
}

static void watch_faults(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    sigaction(faults[i], NULL, &wine_actions[faults[i]]);
    struct sigaction action = wine_actions[faults[i]];
    action.sa_sigaction = on_fault;
    sigaction(faults[i], &action, NULL);
  }
}

// Windows and Linux keep an environment each, and the runtime reads Linux's.
static void copy_variables(void) {
  for (const char *setting = GetEnvironmentStringsA(); *setting; setting += strlen(setting) + 1) {
    static const char *const prefixes[] = {"HIP_", "AMD_", "GPU_", "ROC", "DEBUG_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
      if (strncmp(setting, prefixes[i], strlen(prefixes[i])) == 0) putenv(strdup(setting));
    }
  }
}

static BOOL start(void) {
  char text[32] = "";
  GetEnvironmentVariableA("HIPMATRIX_EVENT_FD", text, sizeof text);
  events = (HANDLE)(word)atol(text);
  if (!open_pipe(errands) || !open_pipe(notes) || !open_pipe(output)) return FALSE;
  dup2(output[WRITE_END], STDOUT_FILENO);
  dup2(output[WRITE_END], STDERR_FILENO);
  snprintf(text, sizeof text, "%d", notes[WRITE_END]);
  setenv("HIPMATRIX_EVENT_FD", text, 1);
  copy_variables();
  is_windows_thread = TRUE;
  watch_faults();
  *(void (**)(int))dlsym(RTLD_DEFAULT, "before_exit") = end_process;
  CloseHandle(CreateThread(NULL, 0, serve, NULL, 0, NULL));
  static const char *const libraries[] = {PARTS RUNTIME};
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
    runtime = dlopen(libraries[i], RTLD_LAZY | RTLD_GLOBAL);
    if (!runtime) {
      fprintf(stderr, "%s\n", dlerror());
      return FALSE;
    }
  }
  return TRUE;
}

void __cxa_finalize(void *library);

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
  is_windows_thread = TRUE;
  if (reason == DLL_PROCESS_DETACH) {
    is_exiting = TRUE;
    __cxa_finalize(NULL); // The runtime's destructors run while Windows still counts the process as alive.
    pass_notes_on();
  }
  return reason != DLL_PROCESS_ATTACH || start();
}

struct callback {
  windows_callback function;
  word data;
};

static void on_stream(word stream, int status, struct callback *callback) {
  send_errand(callback->function, stream, status, callback->data);
}

static void on_host(struct callback *callback) { send_errand(callback->function, callback->data, 0, 0); }

// Puts a Linux function in the place of the Windows one in words[0], whose data is in words[1].
static void wrap_callback(word *words, void *wrapper) {
  if (!words[0]) return;
  struct callback *callback = malloc(sizeof *callback);
  *callback = (struct callback){(windows_callback)words[0], words[1]};
  words[0] = (word)wrapper;
  words[1] = (word)callback;
}

// The structs that functions take by value. Windows passes the address of each, and Linux copies it onto the stack.
static const struct {
  const char *function;
  int sizes[REGISTERS]; // in words, for each argument that is a struct
} by_value[] = {
    {"hipIpcOpenMemHandle", {0, 8}}, {"hipIpcOpenEventHandle", {0, 8}}, {"hipMalloc3D", {0, 3}},
    {"hipMemset3D", {4, 0, 3}},      {"hipMemset3DAsync", {4, 0, 3}},
};

static void copy_structs(word *words, const int *sizes) {
  word given[MOST_WORDS], *in_register = words, *on_stack = words + REGISTERS;
  memcpy(given, words, sizeof given);
  for (int i = 0; i < REGISTERS; i++) {
    if (!sizes[i]) *in_register++ = given[i];
    for (int part = 0; part < sizes[i]; part++) *on_stack++ = ((const word *)given[i])[part];
  }
}

static word forward(const char *name, word *w) {
  linux_function function = dlsym(runtime, name);
  if (!function && !compiler) compiler = dlopen(COMPILER, RTLD_NOW);
  if (!function) function = dlsym(compiler, name);
  if (strcmp(name, "hipStreamAddCallback") == 0) wrap_callback(w + 1, on_stream);
  if (strcmp(name, "hipLaunchHostFunc") == 0) wrap_callback(w + 1, on_host);
  for (size_t i = 0; i < sizeof by_value / sizeof *by_value; i++) {
    if (strcmp(name, by_value[i].function) == 0) copy_structs(w, by_value[i].sizes);
  }
  is_windows_thread = TRUE;
  word result =
      function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
  pass_notes_on();
  return result;
}

#define EXPORT(name) \
  word WINAPI name(PARAMETERS) { return forward(#name, (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p}); }
FUNCTIONS(EXPORT)
