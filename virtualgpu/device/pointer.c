// Says what an address is.
#include "memory.h"

static bool known_view(uintptr_t address, struct view *view) {
  return allocation_view(address, view) || mapping_view(address, view) || reservation_view(address, view) ||
         pinned_view(address, view);
}

bool memory_is_hidden_from_host(uintptr_t address) {
  for (int tries = 0; pthread_mutex_trylock(&memory_lock) != 0; tries++) {
    if (tries == 100) return false; // The interrupted thread may be the holder.
    host_sleep(MILLISECOND);
  }
  struct view view;
  bool hidden = known_view(address, &view) && !(view.writers & AGENT_BIT(CPU));
  pthread_mutex_unlock(&memory_lock);
  return hidden;
}

static hsa_status_t list_gpus(agent_set agents, void *(*allocate)(size_t), uint32_t *count, hsa_agent_t **list) {
  *list = allocate(config.gpus * sizeof **list);
  REQUIRE(*list, OUT_OF_RESOURCES);
  *count = 0;
  for (int gpu = 1; gpu <= config.gpus; gpu++) {
    if (agents & AGENT_BIT(gpu)) (*list)[(*count)++] = agent_handle(gpu);
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *pointer, hsa_amd_pointer_info_t *out, void *(*allocate)(size_t),
                                  uint32_t *agent_count, hsa_agent_t **agents) {
  REQUIRE_OPEN();
  REQUIRE(pointer && out && out->size > 0, INVALID_ARGUMENT);
  struct view view;
  bool known;
  {
    HOLD(&memory_lock);
    known = known_view((uintptr_t)pointer, &view) && range_has(view.object, (uintptr_t)pointer);
  }
  hsa_amd_pointer_info_t info = {.size = smaller(out->size, sizeof info), .type = HSA_EXT_POINTER_TYPE_UNKNOWN};
  if (known) {
    info.type = view.type;
    info.agentBaseAddress = info.hostBaseAddress = (void *)view.object.base;
    info.sizeInBytes = view.object.size;
    info.registered = view.type != HSA_EXT_POINTER_TYPE_RESERVED_ADDR || view.backing != BACKING_PROGRAM;
    if (view.pool.owner != NO_AGENT) {
      info.agentOwner = agent_handle(view.pool.owner);
      info.global_flags = pool_flags(view.pool);
    }
  }
  memcpy(out, &info, info.size);
  if (known && allocate && agent_count && agents) return list_gpus(view.readers, allocate, agent_count, agents);
  return HSA_STATUS_SUCCESS;
}
