// The program's own memory, locked so that GPUs can reach it. Locks may overlap.
#include "memory.h"

static struct pin {
  struct range object;
  struct pool pool;
  size_t count; // Unlocking names only the start, so locks with the same start are one pin.
  struct pin *next;
} * pins;

static struct pin **link_to_pin(uintptr_t start) {
  struct pin **link = &pins;
  while (*link && (*link)->object.base != start) link = &(*link)->next;
  return link;
}

bool pinned_view(uintptr_t address, struct view *view) {
  const struct pin *found = NULL;
  for (const struct pin *pin = pins; pin && !(found && range_has(found->object, address)); pin = pin->next) {
    if (range_has(range_pages(pin->object.base, pin->object.size), address)) found = pin;
  }
  if (!found) return false;
  struct range pages = range_pages(found->object.base, found->object.size);
  *view = (struct view){.type = HSA_EXT_POINTER_TYPE_LOCKED,
                        .object = found->object,
                        .mapped = pages,
                        .bytes = (char *)pages.base,
                        .pool = found->pool,
                        .readers = EVERY_AGENT,
                        .writers = EVERY_AGENT};
  return true;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *start, size_t size, hsa_agent_t *agents, int agent_count,
                                         hsa_amd_memory_pool_t handle, uint32_t flags, void **out) {
  (void)flags; // Newer releases use them to choose caching.
  REQUIRE_OPEN();
  REQUIRE(start && size > 0 && out, INVALID_ARGUMENT);
  *out = NULL;
  REQUIRE((agents != NULL) == (agent_count != 0), INVALID_ARGUMENT);
  struct pool pool = pool_of(handle);
  REQUIRE(pool.owner == CPU, INVALID_MEMORY_POOL);
  REQUIRE(!agents || agent_set_of(agents, agent_count), INVALID_AGENT);
  if (!host_range_is_readable((uintptr_t)start, size)) {
    note_provisional("the virtual GPU refused to lock memory that is not mapped");
    return HSA_STATUS_ERROR;
  }

  HOLD(&memory_lock);
  struct pin **link = link_to_pin((uintptr_t)start);
  if (!*link) {
    *link = host_allocate(sizeof **link);
    **link = (struct pin){.object.base = (uintptr_t)start, .pool = pool};
  }
  struct pin *pin = *link;
  if (size > pin->object.size) pin->object.size = size;
  pin->count++;
  *out = start;
  return HSA_STATUS_SUCCESS;
}

// ROCr reports success for memory that was never locked.
hsa_status_t hsa_amd_memory_unlock(void *start) {
  REQUIRE_OPEN();
  HOLD(&memory_lock);
  struct pin **link = link_to_pin((uintptr_t)start);
  struct pin *pin = *link;
  if (pin && --pin->count == 0) {
    *link = pin->next;
    free(pin);
  }
  return HSA_STATUS_SUCCESS;
}

// Registering is only a hint, in ROCr too.
hsa_status_t hsa_memory_register(void *start, size_t size) {
  REQUIRE_OPEN();
  REQUIRE(size > 0 || !start, INVALID_ARGUMENT);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_deregister(void *start, size_t size) {
  (void)start;
  (void)size;
  REQUIRE_OPEN();
  return HSA_STATUS_SUCCESS;
}
