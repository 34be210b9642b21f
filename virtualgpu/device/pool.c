// Memory pools: what each agent offers, who can reach it, and how much is left.
#include "memory.h"

pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;

enum { FIRST_POOL_HANDLE = 0x900100, POISON_BYTE = 0xA5 };
#define GROUP_SIZE (64 * KIB)
#define SPILL_THRESHOLD (4 * GIB)

// Poison touches pages, so it is bounded for each allocation and for all live ones together.
#define POISON_EACH (4 * MIB)
#define POISON_TOTAL (64 * MIB)

static size_t used[MAX_GPUS + 1];
static size_t poisoned;

// The host's share does not depend on the machine, so that results do not.
static size_t capacity(int agent) { return agent == CPU ? 8 * config.memory : config.memory; }

static bool exists(struct pool pool) { return pool.kind != (pool.owner == CPU ? POOL_GROUP : POOL_KERNARG); }

hsa_amd_memory_pool_t pool_handle(struct pool pool) {
  return (hsa_amd_memory_pool_t){FIRST_POOL_HANDLE + pool.owner * POOL_KINDS + pool.kind};
}

struct pool pool_of(hsa_amd_memory_pool_t handle) {
  uint64_t index = handle.handle - FIRST_POOL_HANDLE;
  struct pool pool = {.owner = (int)(index / POOL_KINDS), .kind = index % POOL_KINDS};
  if (index / POOL_KINDS > (uint64_t)config.gpus || !exists(pool)) pool.owner = NO_AGENT;
  return pool;
}

uint32_t pool_flags(struct pool pool) {
  switch (pool.kind) {
  case POOL_FINE: return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
  case POOL_COARSE: return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
  case POOL_KERNARG: return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
  default: return 0;
  }
}

// The host and peers reach a GPU's memory through its BAR.
bool pool_is_reachable(struct pool pool, int agent) {
  return agent == pool.owner || pool.owner == CPU || (pool.kind != POOL_GROUP && !config.small_bar);
}

size_t pool_available(int agent) {
  HOLD(&memory_lock);
  return capacity(agent) - used[agent];
}

hsa_status_t pool_charge(struct pool pool, size_t size, struct charge *charge) {
  REQUIRE(pool.kind != POOL_GROUP, INVALID_ALLOCATION);
  int agent = config.large_spills && size > SPILL_THRESHOLD ? CPU : pool.owner;
  if (pool.owner == CPU && size > capacity(CPU) - used[CPU]) {
    note_provisional("the virtual GPU chose the limit on pinned host memory");
  }
  REQUIRE(size <= capacity(pool.owner), INVALID_ALLOCATION);
  size = round_up(size, PAGE);
  REQUIRE(size <= capacity(agent) - used[agent], OUT_OF_RESOURCES);
  used[agent] += size;
  *charge = (struct charge){.agent = agent, .bytes = size};
  return HSA_STATUS_SUCCESS;
}

void pool_poison(struct charge *charge, char *memory) {
  if (!config.poison || charge->agent == CPU) return;
  charge->poisoned = smaller(smaller(charge->bytes, POISON_EACH), POISON_TOTAL - poisoned);
  poisoned += charge->poisoned;
  memset(memory, POISON_BYTE, charge->poisoned);
}

void pool_refund(struct charge charge) {
  used[charge.agent] -= charge.bytes;
  poisoned -= charge.poisoned;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t handle,
                                                hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data) {
  static const enum pool_kind of_cpu[] = {POOL_FINE, POOL_KERNARG, POOL_COARSE};
  static const enum pool_kind of_gpu[] = {POOL_COARSE, POOL_FINE, POOL_GROUP};
  REQUIRE_OPEN();
  REQUIRE(visit, INVALID_ARGUMENT);
  int agent = agent_of(handle);
  REQUIRE(agent != NO_AGENT, INVALID_AGENT);
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (size_t i = 0; i < LENGTH(of_cpu) && status == HSA_STATUS_SUCCESS; i++) {
    status = visit(pool_handle((struct pool){agent, agent == CPU ? of_cpu[i] : of_gpu[i]}), data);
  }
  return status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  struct pool pool = pool_of(handle);
  REQUIRE(pool.owner != NO_AGENT, INVALID_MEMORY_POOL);
  bool global = pool.kind != POOL_GROUP;
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
    return ANSWER(out, uint32_t, global ? HSA_AMD_SEGMENT_GLOBAL : HSA_AMD_SEGMENT_GROUP);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: return ANSWER(out, uint32_t, pool_flags(pool));
  case HSA_AMD_MEMORY_POOL_INFO_SIZE: return ANSWER(out, size_t, global ? capacity(pool.owner) : GROUP_SIZE);
  case HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE: return ANSWER(out, size_t, global ? capacity(pool.owner) : 0);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: return ANSWER(out, bool, global);
  case HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: return ANSWER(out, bool, pool.owner == CPU);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT: return ANSWER(out, size_t, global ? PAGE : 0);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE:
    return ANSWER(out, size_t, !global ? 0 : pool.owner == CPU ? PAGE : BLOCK);
  default: return note_unknown_query("memory pool", attribute);
  }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent_handle, hsa_amd_memory_pool_t handle,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  int agent = agent_of(agent_handle);
  REQUIRE(agent != NO_AGENT, INVALID_AGENT);
  struct pool pool = pool_of(handle);
  REQUIRE(pool.owner != NO_AGENT, INVALID_MEMORY_POOL);
  bool linked = agent != pool.owner && pool_is_reachable(pool, agent);
  switch (attribute) {
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
    if (agent == pool.owner) return ANSWER(out, uint32_t, HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
    if (linked) return ANSWER(out, uint32_t, HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
    return ANSWER(out, uint32_t, HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: return ANSWER(out, uint32_t, linked);
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
    if (!linked) return HSA_STATUS_SUCCESS; // one entry for each hop
    return ANSWER(out, hsa_amd_memory_pool_link_info_t, .atomic_support_32bit = true, .atomic_support_64bit = true,
                  .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE, .numa_distance = 20);
  default: return note_unknown_query("link", attribute);
  }
}
