// Loads and launches the kernels of the code object that $KERNELS_CODE names.
#pragma once

#include "../scenario.h"
#include "common.h"

#include <hip/hip_runtime_api.h>

// A shape's grid counts groups. A size that is left out is 1.
struct shape {
  unsigned grid[3], group[3], shared;
  hipStream_t stream;
};
#define LINE(groups, items) ((struct shape){.grid = {groups}, .group = {items}})

hipModule_t module(void);
hipFunction_t kernel(const char *name);

// These take the addresses of a kernel's arguments. START does not wait for the kernel, and RUN does.
void start(const char *name, struct shape shape, void **arguments);
#define START(name, shape, ...) start(name, shape, (void *[]){__VA_ARGS__})
#define RUN(name, shape, ...) (START(name, shape, __VA_ARGS__), OK(hipDeviceSynchronize()))

// visible gives zeroed memory that both the host and the device can use.
void *visible(size_t size);
unsigned wave_size(void);
// interesting_bits gives bits that are often an edge case of some integer or float type.
u64 interesting_bits(void);
