// Helpers for the files named wrap_*.c, which define functions that a preloaded library puts in front of others'.
// They run in every process that has the library, at any time, and do next to nothing until a device is opened.
#pragma once

#include "../core/base.h"

#include <dlfcn.h>

// WRAPPER declares a function that is exported as a name, whatever the C library's headers make of that name.
#define WRAPPER(type, name, ...)                                                                                       \
  type wrap_##name(__VA_ARGS__) __asm__(#name);                                                                        \
  type wrap_##name(__VA_ARGS__)

// ALSO_WRAPS exports a wrapper under a second name.
#define ALSO_WRAPS(name, other) __typeof__(wrap_##name) wrap_##other __asm__(#other) __attribute__((alias(#name)))

// WRAPPED gives the function that a wrapper hides. It looks that up at the first call, with find.
#define WRAPPED(name, find)                                                                                            \
  ({                                                                                                                   \
    static void *cached;                                                                                               \
    void *found = __atomic_load_n(&cached, __ATOMIC_ACQUIRE);                                                          \
    if (!found) {                                                                                                      \
      found = find(#name);                                                                                             \
      __atomic_store_n(&cached, found, __ATOMIC_RELEASE);                                                              \
    }                                                                                                                  \
    (__typeof__(wrap_##name) *)found;                                                                                  \
  })

static inline void *in_libc(const char *name) { return dlsym(RTLD_NEXT, name); }

static inline int fail_with(int error) {
  errno = error;
  return -1;
}
