// The interpreter of AMDGPU machine code. It uses core/, and knows nothing of the driver or of queues.
//
// disassemble.c turns an instruction into text the first time that a wave reaches it, and syntax.c takes the text
// apart. Each family of instructions has a file with a table, which is the allow-list and says how to run each of them.
// run.c shares a launch among threads, and turn.c holds the loop that runs a wave. See docs/kernels.md.
#pragma once

#include "../core/guard.h"

// The upper halves of the flat addresses that mean shared memory and scratch, as the driver reports them to ROCr.
#define ISA_SHARED_APERTURE UINT32_C(0x10000)
#define ISA_PRIVATE_APERTURE UINT32_C(0x20000)

// A kernel dispatch packet, with what the command processor adds to it. All addresses are the GPU's.
struct isa_launch {
  int gpu;
  const char *name;    // for notes
  bool built_in;       // The kernel is the runtime's own, so no profile varies how it runs.
  uint64_t descriptor; // the packet's kernel object
  uint64_t arguments, packet, queue, dispatch_id;
  uint32_t grid[3], group[3];         // in work-items; 1 in a dimension that is not used
  uint32_t shared_size, private_size; // in bytes, for a group and for a work-item
  const bool *cancelled;              // Setting this flag abandons the launch.
};

struct isa_result {
  enum isa_ending {
    ISA_FINISHED,
    ISA_CANCELLED,
    ISA_MEMORY_FAULT,       // an access to memory that is not mapped, or a write to read-only memory
    ISA_APERTURE_VIOLATION, // an address that no page table could hold
    ISA_TRAP,               // s_trap, as from assert and abort
    ISA_ILLEGAL_INSTRUCTION,
  } ending;
  struct fault fault;
};

// isa_knows_arch reports whether the GPUs' arch is on the allow-list.
bool isa_knows_arch(void);
// isa_wave_size gives the number of lanes for which a kernel was compiled.
unsigned isa_wave_size(int gpu, uint64_t descriptor);

// isa_run runs a kernel to its end on the calling thread, and on further ones if it takes long and processors are free.
// Whatever is not on the allow-list ends the process with a skip that names it.
struct isa_result isa_run(const struct isa_launch *launch);

// isa_forget_code is the invalidation of a GPU's instruction cache, which ROCr asks for whenever it loads code.
void isa_forget_code(int gpu);
