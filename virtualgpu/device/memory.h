// The model's memory: pools, the ranges handed out of them, and a GPU's way to reach those ranges.
#pragma once

#include "model.h"

// memory_lock guards all that is declared here. Functions marked "locked" need it held; the others take it.
extern pthread_mutex_t memory_lock;

// pool.c

// A GPU's page tables map its memory in blocks of this size.
#define BLOCK (2 * MIB)

enum pool_kind { POOL_FINE, POOL_COARSE, POOL_KERNARG, POOL_GROUP, POOL_KINDS };
struct pool {
  int owner; // NO_AGENT for an invalid handle
  enum pool_kind kind;
};

// A charge is what one allocation took from the accounts.
struct charge {
  int agent;
  size_t bytes;
  size_t poisoned;
};

struct pool pool_of(hsa_amd_memory_pool_t handle);
hsa_amd_memory_pool_t pool_handle(struct pool pool);
uint32_t pool_flags(struct pool pool);
// pool_is_reachable reports whether the agent could ever be given access to the pool's memory.
bool pool_is_reachable(struct pool pool, int agent);
size_t pool_available(int agent);
// pool_charge accounts for an allocation, or gives ROCr's status for refusing it. Locked.
hsa_status_t pool_charge(struct pool pool, size_t size, struct charge *charge);
// pool_poison spoils the start of fresh device memory under the profile poison. Locked.
void pool_poison(struct charge *charge, char *memory);
void pool_refund(struct charge charge); // Locked.

// ranges.c

// A range is the first member of whatever a table holds.
struct range {
  uintptr_t base;
  size_t size;
};
// A range table holds ranges that do not overlap.
struct range_table {
  struct range **entries;
  size_t count, capacity;
};

static inline uintptr_t range_end(struct range range) { return range.base + range.size; }
static inline bool range_has(struct range range, uintptr_t address) { return address - range.base < range.size; }
static inline struct range range_pages(uintptr_t base, size_t size) {
  return (struct range){round_down(base, PAGE), round_up(base + size, PAGE) - round_down(base, PAGE)};
}

void ranges_insert(struct range_table *table, struct range *range);
void ranges_remove(struct range_table *table, const struct range *range);
void *ranges_containing(const struct range_table *table, uintptr_t address);
void *ranges_starting_at(const struct range_table *table, uintptr_t address);
bool ranges_overlap(const struct range_table *table, struct range range);
// ranges_next_start gives the lowest start above an address, or UINTPTR_MAX.
uintptr_t ranges_next_start(const struct range_table *table, uintptr_t address);

// A view is what the model knows about an address, whichever kind of memory it lies in.
enum backing {
  BACKING_PROGRAM, // the program's own pages, which it can unmap without telling anyone
  BACKING_PRIVATE,
  BACKING_SHARED,
};
struct view {
  uint32_t type;       // HSA_EXT_POINTER_TYPE_*
  struct range object; // as it was asked for
  struct range mapped; // what a GPU can touch without a fault
  char *bytes;         // where the content of mapped.base lives
  enum backing backing;
  struct pool pool;
  agent_set readers, writers;
};

// Each of these fills in the view and returns true if its kind of memory holds the address. Locked.
bool allocation_view(uintptr_t address, struct view *view);
bool pinned_view(uintptr_t address, struct view *view);
bool mapping_view(uintptr_t address, struct view *view);
bool reservation_view(uintptr_t address, struct view *view);
bool svm_view(uintptr_t address, struct view *view);

// allocation.c

// allocation_for_code gives memory for a code object that the host and every GPU can use. It is not accounted for.
char *allocation_for_code(int gpu, size_t size);
void allocation_release(void *start);

// pointer.c

// memory_is_hidden_from_host reports whether the address is the model's, yet not mapped for the host. It is for
// signal handlers, and gives up rather than wait for long.
bool memory_is_hidden_from_host(uintptr_t address);

// vmem.c

// vmem_allow_access opens the run of mappings at an address to the agents. Locked.
hsa_status_t vmem_allow_access(uintptr_t address, agent_set agents);

// svm.c

void svm_forget(struct range range); // Locked.

// access.c: a GPU's reads and writes. They raise a memory access fault where the GPU has no access. As the agent CPU
// they reach whatever is mapped.

void device_copy(int agent, uintptr_t to, uintptr_t from, size_t size);
// device_fill writes count copies of a pattern.
void device_fill(int agent, uintptr_t to, const void *pattern, size_t pattern_size, size_t count);
void device_read(int agent, void *to, uintptr_t from, size_t size);
// device_load and device_store access an aligned word of 4 or 8 bytes atomically.
uint64_t device_load(int agent, uintptr_t from, size_t width);
void device_store(int agent, uintptr_t to, size_t width, uint64_t value);

// A box is rows of bytes, laid out with a row pitch and a slice pitch on each side.
struct box_side {
  uintptr_t start;
  size_t row_pitch, slice_pitch;
};
struct box {
  struct box_side to, from;
  size_t width, height, depth;
};
void device_copy_box(int agent, struct box box);

// device_dawdle holds back the calling thread's next piece of work under the profile slow.
void device_dawdle(void);
