// The work that a GPU does: copies on its engines, and the runtime's built-in kernels on its queues.
#pragma once

#include "memory.h"

// engine.c

// Each agent has these engines. All but the last run their jobs in order, and HIP relies on that.
enum engine_id { ENGINE_TO_DEVICE, ENGINE_FROM_DEVICE, ENGINE_WITHIN_DEVICE, ENGINE_ANY_ORDER, ENGINES };

// An ordering is the signals that a job waits for, and the one that it decrements when done.
struct ordering {
  uint32_t dependency_count;
  const hsa_signal_t *dependencies;
  hsa_signal_t completion;
};

void engine_submit(int agent, enum engine_id id, struct box box, struct ordering ordering);

// metadata.c

enum { MAX_ARGUMENTS = 15 };
struct parameters {
  // One letter for each visible argument: p a pointer, i 4 bytes, l 8 bytes, v 32 bytes, ? anything else.
  char signature[MAX_ARGUMENTS + 1];
  uint32_t offsets[MAX_ARGUMENTS];
};

// metadata_parameters finds a kernel's parameters in a code object's MessagePack note, by the name of its descriptor.
// It leaves them alone if it cannot.
void metadata_parameters(const unsigned char *note, size_t size, const char *symbol, struct parameters *parameters);

// elf.c

struct symbol {
  const char *name;
  char *address;
  size_t size;
  bool is_kernel; // address is then that of its descriptor
  bool is_constant;
  bool described; // parameters has been read from the metadata, which waits until the first launch
  struct parameters parameters;
};

struct code_object {
  int gpu;
  char *file;  // a copy, which names and the note point into
  char *image; // the loaded segments
  struct symbol *symbols;
  size_t symbol_count;
  const unsigned char *metadata;
  size_t metadata_size;
};

// code_object_load returns false, and holds on to nothing, if the file is not a sound code object.
bool code_object_load(struct code_object *code, int gpu, const void *file, size_t size);
void code_object_unload(struct code_object *code);

// executable.c

struct kernel {
  char name[256];
  struct parameters parameters; // empty if the metadata does not give them
};

// executable_find_kernel describes the kernel whose descriptor is at an address.
bool executable_find_kernel(uint64_t descriptor, struct kernel *kernel);

// kernels.c

// A launch is a dispatch packet whose kernel is known to be built in.
struct builtin;
struct launch {
  const struct builtin *builtin;
  struct parameters parameters;
};

// launch_prepare recognises a kernel, and ends the process with a skip if it is not one that the model runs.
void launch_prepare(uint64_t descriptor, struct launch *launch);
// launch_run runs the kernel. One that waits gives up when *cancelled, which wait_lock guards, becomes true.
void launch_run(int gpu, const struct launch *launch, const hsa_kernel_dispatch_packet_t *packet,
                const bool *cancelled);
