// What every part of the model shares. Each C file includes it first, through its own header.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// glibc 2.32 and 2.34 gave these functions new versions when they took in libpthread and libdl. Binding the old ones
// lets a library built on a new host start in an image with glibc 2.31.
__asm__(".symver pthread_create,pthread_create@GLIBC_2.2.5");
__asm__(".symver pthread_join,pthread_join@GLIBC_2.2.5");
__asm__(".symver pthread_once,pthread_once@GLIBC_2.2.5");
__asm__(".symver pthread_sigmask,pthread_sigmask@GLIBC_2.2.5");
__asm__(".symver pthread_mutex_trylock,pthread_mutex_trylock@GLIBC_2.2.5");
__asm__(".symver dlopen,dlopen@GLIBC_2.2.5");
__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define PAGE (4 * KIB)
#define MICROSECOND UINT64_C(1000) // The model's clock ticks in nanoseconds.
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NO_DEADLINE UINT64_MAX
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// A signal handler may use such a variable, because reaching it allocates nothing.
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

// HOLD locks a mutex until the end of the enclosing block.
#define HOLD(mutex) pthread_mutex_t *held __attribute__((cleanup(unlock_held), unused)) = lock_held(mutex)
static inline pthread_mutex_t *lock_held(pthread_mutex_t *mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}
static inline void unlock_held(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

// AFTER_FORK heads a block that runs in the child of a fork. The driver knows nothing of a new process, so each file
// forgets its state there. It frees nothing, because another thread may have been changing that state.
#define AFTER_FORK                                                                                                     \
  static void after_fork(void);                                                                                        \
  __attribute__((constructor)) static void register_after_fork(void) { pthread_atfork(NULL, NULL, after_fork); }       \
  static void after_fork(void)

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t round_down(uint64_t value, uint64_t unit) { return value - value % unit; }
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return round_down(value + unit - 1, unit); }
static inline bool has_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}
