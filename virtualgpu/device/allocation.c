// Ordinary allocations from the pools. Pages are mapped but not touched, so size costs nothing until it is written.
#include "memory.h"

#include <sys/mman.h>

struct allocation {
  struct range mapped;
  size_t requested;
  char *bytes; // differs from mapped.base when the host may not touch the memory
  struct pool pool;
  struct charge charge;
  agent_set allowed;
};
static struct range_table allocations;

static struct allocation *map_allocation(struct pool pool, size_t size, bool host_visible) {
  // ROCr carves device memory out of whole blocks, so a small overrun does not fault.
  size_t unit = pool.owner == CPU ? PAGE : BLOCK;
  size_t span = round_up(size, unit);
  char *bytes = host_map_aligned(span, unit, PROT_READ | PROT_WRITE);
  if (size < BLOCK && unit == BLOCK) madvise(bytes, span, MADV_NOHUGEPAGE); // A first write should cost one page.
  char *address = host_visible ? bytes : host_map_aligned(span, unit, PROT_NONE);

  struct allocation *allocation = host_allocate(sizeof *allocation);
  *allocation = (struct allocation){.mapped = {(uintptr_t)address, span},
                                    .requested = size,
                                    .bytes = bytes,
                                    .pool = pool,
                                    .allowed = AGENT_BIT(pool.owner) | (host_visible ? AGENT_BIT(CPU) : 0)};
  ranges_insert(&allocations, &allocation->mapped);
  return allocation;
}

static void unmap_allocation(struct allocation *allocation) {
  ranges_remove(&allocations, &allocation->mapped);
  host_unmap(allocation->bytes, allocation->mapped.size);
  if ((uintptr_t)allocation->bytes != allocation->mapped.base) {
    host_unmap((void *)allocation->mapped.base, allocation->mapped.size);
  }
  svm_forget(allocation->mapped);
  pool_refund(allocation->charge);
  free(allocation);
}

char *allocation_for_code(int gpu, size_t size) {
  HOLD(&memory_lock);
  struct allocation *allocation = map_allocation((struct pool){gpu, POOL_COARSE}, size, true);
  allocation->allowed = EVERY_AGENT;
  return allocation->bytes;
}

void allocation_release(void *start) {
  HOLD(&memory_lock);
  struct allocation *allocation = ranges_starting_at(&allocations, (uintptr_t)start);
  if (allocation) unmap_allocation(allocation);
}

bool allocation_view(uintptr_t address, struct view *view) {
  const struct allocation *allocation = ranges_containing(&allocations, address);
  if (!allocation) return false;
  *view = (struct view){.type = HSA_EXT_POINTER_TYPE_HSA,
                        .object = {allocation->mapped.base, allocation->requested},
                        .mapped = allocation->mapped,
                        .bytes = allocation->bytes,
                        .backing = BACKING_PRIVATE,
                        .pool = allocation->pool,
                        .readers = allocation->allowed,
                        .writers = allocation->allowed};
  return true;
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t flags, void **out) {
  (void)flags; // They choose caching and placement, neither of which can be observed here.
  REQUIRE_OPEN();
  REQUIRE(size > 0 && out, INVALID_ARGUMENT);
  struct pool pool = pool_of(handle);
  REQUIRE(pool.owner != NO_AGENT, INVALID_MEMORY_POOL);

  HOLD(&memory_lock);
  struct charge charge;
  hsa_status_t status = pool_charge(pool, size, &charge);
  if (status != HSA_STATUS_SUCCESS) return status;
  struct allocation *allocation = map_allocation(pool, size, pool_is_reachable(pool, CPU));
  pool_poison(&charge, allocation->bytes);
  allocation->charge = charge;
  *out = (void *)allocation->mapped.base;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_free(void *start) {
  REQUIRE_OPEN();
  if (!start) return HSA_STATUS_SUCCESS;
  HOLD(&memory_lock);
  struct allocation *allocation = ranges_starting_at(&allocations, (uintptr_t)start);
  REQUIRE(allocation, INVALID_ALLOCATION);
  unmap_allocation(allocation);
  return HSA_STATUS_SUCCESS;
}

// Access only grows. ROCr withdraws it from agents left off the list, except within a shared block.
hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *handles, const uint32_t *flags,
                                         const void *start) {
  REQUIRE_OPEN();
  REQUIRE(count > 0 && handles && !flags && start, INVALID_ARGUMENT);
  agent_set agents = agent_set_of(handles, count);
  REQUIRE(agents, INVALID_AGENT);

  HOLD(&memory_lock);
  struct allocation *allocation = ranges_starting_at(&allocations, (uintptr_t)start);
  if (!allocation) return vmem_allow_access((uintptr_t)start, agents);
  for (int agent = CPU; agent <= config.gpus; agent++) {
    REQUIRE(!(agents & AGENT_BIT(agent)) || pool_is_reachable(allocation->pool, agent), OUT_OF_RESOURCES);
  }
  allocation->allowed |= agents;
  return HSA_STATUS_SUCCESS;
}
