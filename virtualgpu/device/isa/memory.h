// What the files for loads, stores and atomic operations share.
#pragma once

#include "vector.h"

// How an instruction forms its addresses.
enum space {
  GLOBAL,
  FLAT, // like GLOBAL, but the apertures lead to shared memory and scratch
  SHARED,
  SCRATCH,
  BUFFER, // through a descriptor in four scalar registers
};

// The bit of a buffer descriptor's second word that only the descriptor of scratch has.
#define SWIZZLED UINT32_C(0x80000000)

enum action { LOAD, STORE, ATOMIC };

enum access_flag {
  SIGNED = 1,
  LOWER_HALF = 2,      // A load keeps the upper half of its register.
  UPPER_HALF = 4,      // The data is in the upper half of its register.
  TWICE = 8,           // It has two offsets, counted in elements.
  FAR_APART = 16,      // Those offsets count 64 elements.
  CONDITIONAL = 32,    // It has a second value, to compare with the old one.
  COMPARES_FIRST = 64, // The value to compare comes before the one to store.
};

// A row of the tables: one way to move or change the bytes at an address.
struct access {
  const char *names;        // after global_, flat_, scratch_ or buffer_
  const char *shared_names; // after ds_
  u8 action, size, flags;
  u64 (*update)(u64 old, u64 data, u64 compared);
};

// atomic.c

extern const struct access isa_atomic_accesses[]; // ends with a row that has no names
// isa_update does an atomic operation on the host's memory, and gives the old value.
u64 isa_update(const struct access *access, char *bytes, u64 data, u64 compared);

// memory.c

run_function isa_run_access, isa_run_scalar_load;
