// The calls that copy memory. They refuse what ROCr refuses, because HIP then takes another path.
#include "wait.h"
#include "work.h"

static hsa_status_t check_ordering(struct ordering ordering) {
  REQUIRE((ordering.dependency_count > 0) == (ordering.dependencies != NULL), INVALID_ARGUMENT);
  for (uint32_t i = 0; i < ordering.dependency_count; i++) {
    hsa_status_t status = signal_check(ordering.dependencies[i]);
    if (status != HSA_STATUS_SUCCESS) return status;
  }
  return signal_check(ordering.completion);
}

struct linear_copy {
  void *to;
  const void *from;
  size_t size;
  int to_agent, from_agent;
  struct ordering ordering;
};

static hsa_status_t check_linear(const struct linear_copy *copy) {
  REQUIRE_OPEN();
  REQUIRE(copy->to && copy->from, INVALID_ARGUMENT);
  REQUIRE(copy->to_agent != NO_AGENT && copy->from_agent != NO_AGENT, INVALID_AGENT);
  return check_ordering(copy->ordering);
}

static void submit_linear(const struct linear_copy *copy, enum engine_id engine) {
  struct box box = {.to.start = (uintptr_t)copy->to,
                    .from.start = (uintptr_t)copy->from,
                    .width = copy->size,
                    .height = 1,
                    .depth = 1};
  engine_submit(copy->from_agent != CPU ? copy->from_agent : copy->to_agent, engine, box, copy->ordering);
}

// As in ROCr, an empty copy succeeds and never completes its signal.
hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent,
                                       size_t size, uint32_t dependency_count, const hsa_signal_t *dependencies,
                                       hsa_signal_t completion) {
  struct linear_copy copy = {
      to, from, size, agent_of(to_agent), agent_of(from_agent), {dependency_count, dependencies, completion}};
  hsa_status_t status = check_linear(&copy);
  if (status != HSA_STATUS_SUCCESS || size == 0) return status;
  if (copy.to_agent == copy.from_agent) {
    submit_linear(&copy, copy.to_agent == CPU ? ENGINE_ANY_ORDER : ENGINE_WITHIN_DEVICE);
  } else {
    submit_linear(&copy, copy.from_agent == CPU ? ENGINE_TO_DEVICE : ENGINE_FROM_DEVICE);
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                                 hsa_agent_t from_agent, size_t size, uint32_t dependency_count,
                                                 const hsa_signal_t *dependencies, hsa_signal_t completion,
                                                 hsa_amd_sdma_engine_id_t engine, bool force_sdma) {
  struct linear_copy copy = {
      to, from, size, agent_of(to_agent), agent_of(from_agent), {dependency_count, dependencies, completion}};
  hsa_status_t status = check_linear(&copy);
  if (status != HSA_STATUS_SUCCESS || size == 0) return status;
  REQUIRE(engine == HSA_AMD_SDMA_ENGINE_0 || engine == HSA_AMD_SDMA_ENGINE_1, INVALID_ARGUMENT);
  if (copy.to_agent == CPU && copy.from_agent == CPU) return HSA_STATUS_ERROR;
  if (copy.to_agent == copy.from_agent && !force_sdma) {
    submit_linear(&copy, ENGINE_WITHIN_DEVICE);
  } else {
    submit_linear(&copy, engine == HSA_AMD_SDMA_ENGINE_0 ? ENGINE_TO_DEVICE : ENGINE_FROM_DEVICE);
  }
  return HSA_STATUS_SUCCESS;
}

// Both engines always count as free, so that the path HIP takes does not depend on timing.
hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to_agent, hsa_agent_t from_agent, uint32_t *free_engines) {
  REQUIRE_OPEN();
  REQUIRE(agent_of(to_agent) != NO_AGENT && agent_of(from_agent) != NO_AGENT, INVALID_AGENT);
  REQUIRE(to_agent.handle != from_agent.handle, INVALID_AGENT);
  *free_engines = HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_get_preferred_copy_engine(hsa_agent_t to_agent, hsa_agent_t from_agent,
                                                      uint32_t *preferred_engines) {
  REQUIRE_OPEN();
  REQUIRE(agent_of(to_agent) != NO_AGENT && agent_of(from_agent) != NO_AGENT, INVALID_AGENT);
  *preferred_engines = 0; // none
  return HSA_STATUS_SUCCESS;
}

static bool engine_accepts(const hsa_pitched_ptr_t *side, const hsa_dim3_t *offset, const hsa_dim3_t *extent) {
  if ((uintptr_t)side->base % 4 != 0 || side->pitch % 4 != 0 || side->slice % 4 != 0) return false;
  if ((uint64_t)offset->x + extent->x > side->pitch) return false;
  return side->slice == 0 ? extent->z == 1 : (uint64_t)offset->y + extent->y <= side->slice / side->pitch;
}

static struct box_side side_of(const hsa_pitched_ptr_t *side, const hsa_dim3_t *offset) {
  uintptr_t start = (uintptr_t)side->base + offset->z * side->slice + offset->y * side->pitch + offset->x;
  return (struct box_side){start, side->pitch, side->slice};
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                            const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                            const hsa_dim3_t *extent, hsa_agent_t copier,
                                            hsa_amd_copy_direction_t direction, uint32_t dependency_count,
                                            const hsa_signal_t *dependencies, hsa_signal_t completion) {
  REQUIRE_OPEN();
  REQUIRE(to && to_offset && from && from_offset && extent && direction != hsaHostToHost, INVALID_ARGUMENT);
  int gpu = agent_of(copier);
  REQUIRE(gpu > CPU, INVALID_AGENT);
  struct ordering ordering = {dependency_count, dependencies, completion};
  hsa_status_t status = check_ordering(ordering);
  if (status != HSA_STATUS_SUCCESS || extent->x == 0 || extent->y == 0 || extent->z == 0) return status;
  REQUIRE(engine_accepts(to, to_offset, extent) && engine_accepts(from, from_offset, extent), INVALID_ARGUMENT);
  struct box box = {side_of(to, to_offset), side_of(from, from_offset), extent->x, extent->y, extent->z};
  engine_submit(gpu, direction == hsaHostToDevice ? ENGINE_TO_DEVICE : ENGINE_FROM_DEVICE, box, ordering);
  return HSA_STATUS_SUCCESS;
}

// ROCr locks whatever is not already its own, and fails if it cannot.
static bool can_lock(const void *start, size_t size) {
  HOLD(&memory_lock);
  struct view view;
  uintptr_t address = (uintptr_t)start;
  return allocation_view(address, &view) || mapping_view(address, &view) || host_range_is_readable(address, size);
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size) {
  REQUIRE_OPEN();
  REQUIRE(to && from, INVALID_ARGUMENT);
  if (size == 0) return HSA_STATUS_SUCCESS;
  if (!can_lock(to, size) || !can_lock(from, size)) {
    note_provisional("the virtual GPU refused to lock memory that is not mapped");
    return HSA_STATUS_ERROR;
  }
  doing_device_work = true;
  device_copy(CPU, (uintptr_t)to, (uintptr_t)from, size);
  doing_device_work = false;
  return HSA_STATUS_SUCCESS;
}
