// A test program is a set of scenarios; its arguments name the ones to run.
#pragma once

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PAGE (4 * KIB)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define SCENARIO(name)                                                                                                 \
  void scenario_##name(void);                                                                                          \
  void scenario_##name(void)

#define EQUAL(got, want) require_equal((int64_t)(got), (int64_t)(want), #got, __FILE__, __LINE__)
#define CHECK(condition) EQUAL((condition) != 0, true)
#define OK(call) EQUAL(call, 0)

void require_equal(int64_t got, int64_t want, const char *what, const char *file, int line);
// random_below draws from a fixed sequence.
size_t random_below(size_t limit);
void random_bytes(void *to, size_t size);
bool all_bytes_are(const void *start, size_t size, int value);
size_t peak_resident_mib(void);
