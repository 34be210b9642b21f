// The call tracer of shim.c for Windows. It is linked into every reproducer, loads the runtime by its full path,
// stands in for each HIP function that the program uses, and announces the call before forwarding it.
//
// FUNCTIONS(X) is defined above this text: X(number, symbol, name, returns_status) for each.
#define _CRT_SECURE_NO_WARNINGS
#include <fcntl.h>
#include <io.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { LONGEST_PATH = 32768, RUNTIME = 0, COMPILER = 1 };

static HANDLE events;
static HMODULE libraries[2];

static void report(const char *format, ...) {
  char line[512];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  DWORD written, error = GetLastError();
  if (events && length > 0 && length < (int)sizeof line) WriteFile(events, line, (DWORD)length, &written, NULL);
  SetLastError(error);
}

static void announce(const char *name) {
  report("{\"event\":\"call\",\"thread\":%lu,\"call\":\"%s\"}\n", GetCurrentThreadId(), name);
}

static void returned(bool has_status, int status) {
  if (has_status && status) {
    report("{\"event\":\"return\",\"thread\":%lu,\"status\":\"error %d\"}\n", GetCurrentThreadId(), status);
  } else {
    report("{\"event\":\"return\",\"thread\":%lu,\"status\":\"%s\"}\n", GetCurrentThreadId(),
           has_status ? "hipSuccess" : "returned");
  }
}

// One signature forwards any function that takes no float among its first four arguments. Each argument is one word,
// because Windows passes a larger struct by its address. A long would not do: it has 32 bits here.
typedef intptr_t word;
#define PARAMETERS                                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, word n, \
      word o, word p
typedef word (*function)(PARAMETERS);

#define STAND_IN(number, symbol, name, has_status)                               \
  static function real_##number;                                                 \
  word stand_in_##number(PARAMETERS) __asm__(symbol);                            \
  word stand_in_##number(PARAMETERS) {                                           \
    announce(name);                                                              \
    word result = real_##number(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p); \
    returned(has_status, (int)result);                                           \
    return result;                                                               \
  }
FUNCTIONS(STAND_IN)

static wchar_t folder[LONGEST_PATH];

// The hiprtc functions are in a library beside the runtime, with a name such as hiprtc0602.dll.
static HMODULE load_compiler(void) {
  static wchar_t pattern[LONGEST_PATH + MAX_PATH];
  WIN32_FIND_DATAW found;
  HANDLE search = FindFirstFileW(wcscat(wcscpy(pattern, folder), L"\\hiprtc0*.dll"), &found);
  if (search == INVALID_HANDLE_VALUE) {
    report("{\"event\":\"skip\",\"text\":\"no library for run-time compilation is installed beside the runtime\"}\n");
    TerminateProcess(GetCurrentProcess(), 0);
  }
  FindClose(search);
  wcscpy(pattern + wcslen(folder) + 1, found.cFileName);
  return LoadLibraryExW(pattern, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

__attribute__((unused)) static function resolve(const char *symbol, const char *name) {
  FARPROC address = GetProcAddress(libraries[RUNTIME], symbol);
  if (!address && strncmp(name, "hiprtc", strlen("hiprtc")) == 0) {
    if (!libraries[COMPILER]) libraries[COMPILER] = load_compiler();
    if (libraries[COMPILER]) address = GetProcAddress(libraries[COMPILER], symbol);
  }
  if (!address) {
    report("{\"event\":\"verdict\",\"outcome\":\"missing\",\"call\":\"%s\","
           "\"text\":\"the library does not export %s\"}\n", name, name);
    TerminateProcess(GetCurrentProcess(), 0);
  }
  return (function)(void *)address;
}

static void load(void) {
  static wchar_t path[LONGEST_PATH];
  announce("dlopen");
  GetEnvironmentVariableW(L"HIPMATRIX_LIBRARY", path, LONGEST_PATH);
  wchar_t *separator = wcsrchr(wcscpy(folder, path), L'\\');
  if (separator) {
    *separator = L'\0';
    SetDllDirectoryW(folder); // The runtime must find its own code object manager, and not the driver's.
    libraries[RUNTIME] = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
  }
  if (!libraries[RUNTIME]) {
    report("{\"event\":\"error\",\"text\":\"the loader refused the runtime, with error %lu\"}\n", GetLastError());
    TerminateProcess(GetCurrentProcess(), 2);
  }
  returned(false, 0);
#define RESOLVE(number, symbol, name, has_status) real_##number = resolve(symbol, name);
  FUNCTIONS(RESOLVE)
}

// The earliest priority, because the program's own constructors may call HIP.
__attribute__((constructor(101))) static void start(void) {
  const char *handle = getenv("HIPMATRIX_EVENT_FD");
  if (handle) events = (HANDLE)(uintptr_t)strtoul(handle, NULL, 10);
  // A failed assertion opens no dialog, and the output is the same as on Linux, even if the program crashes.
  _set_error_mode(_OUT_TO_STDERR);
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  setvbuf(stdout, NULL, _IONBF, 0);
  load();
  // A child stays silent: its calls are not the program's.
  _putenv("HIPMATRIX_EVENT_FD=");
  SetHandleInformation(events, HANDLE_FLAG_INHERIT, 0);
}
