// The GPUs' page tables. A GPU reaches the buffers that are mapped for it, and the ranges of the program's own memory
// that it has been given through the driver's shared virtual memory (SVM) interface.
#pragma once

#include "buffer.h"
#include "ranges.h"

struct mapping {
  struct range range;
  struct buffer *buffer;
  uint64_t offset; // in the buffer
  bool writable;
  bool through_gem; // The render node made it, and not KFD.
};

// The attributes of a range of the program's memory. Nothing migrates, so most of them are only remembered.
struct svm_range {
  struct range range;
  uint32_t preferred_location, prefetch_location, flags, granularity;
  uint32_t access, access_in_place; // a bit for each GPU
  bool read_only;
};

// These need memory_lock.

extern struct ranges svm_ranges;
// With XNACK on, a GPU can retry an access after a fault, and so reaches all of the program's memory.
extern bool xnack_enabled;

// pages_map gives false if the mapping would overlap another.
bool pages_map(int gpu, struct mapping mapping);
void pages_unmap(int gpu, struct mapping *mapping);
// pages_first gives a GPU's lowest mapping that overlaps the addresses from start up to end, or NULL.
struct mapping *pages_first(int gpu, uint64_t start, uint64_t end);
// pages_withdraw is called whenever a GPU may have lost access to something.
void pages_withdraw(void);

// These take memory_lock themselves.

// A pin is a run of GPU addresses that are mapped alike. Its bytes stay valid until it is released, even if the buffer
// is unmapped and freed. The program can take its own pages away at any time, so touch them only under guard_run.
struct pin {
  uint64_t start, size;
  char *bytes;
  bool writable;
  int file; // -1 for the program's own pages
  uint64_t file_offset;
  struct buffer *buffer;
  struct pin *next, **link;
};

// pages_pin gives NULL if the GPU cannot read an address.
struct pin *pages_pin(int gpu, uint64_t address);
void pages_unpin(struct pin *pin);
// pages_withdrawals counts the calls of pages_withdraw, so that those who hold pins for long know when to let go.
extern uint64_t pages_withdrawals;

// pages_find_pinned gives the GPU's address of a byte of the program's own memory, if that is pinned.
bool pages_find_pinned(uintptr_t host_address, uint64_t *address);
// pages_hide_from_host says whether an address is device memory that the host may not touch. It does not block.
bool pages_hide_from_host(uint64_t address);
