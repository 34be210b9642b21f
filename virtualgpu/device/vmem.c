// Virtual memory management: reserved addresses, physical memory behind handles, and mappings between the two.
// The reported bugs in this area lie in ROCr and the driver, so reaching any of it makes a result provisional.
#include "memory.h"

#include <errno.h>
#include <sys/mman.h>

#define ENTER()                                                                                                        \
  REQUIRE_OPEN();                                                                                                      \
  note_provisional("reached %s", __func__);                                                                            \
  HOLD(&memory_lock)

// No process has room for more, with or without a GPU.
#define LARGEST_RESERVATION ((size_t)1 << 46)

struct reservation {
  struct range range;
  bool ordinary; // HSA_AMD_VMEM_ADDRESS_NO_REGISTER: plain host memory, which HIP uses as managed memory
  size_t mappings;
};

// Physical memory is a shared mapping, so that it can appear at several addresses. Its own address is its handle.
struct physical {
  struct range range;
  struct pool pool;
  struct charge charge;
  hsa_amd_memory_type_t type;
  size_t references, mappings;
};

struct mapping {
  struct range range;
  struct reservation *reservation;
  struct physical *physical;
  agent_set readers, writers;
};

static struct range_table reservations, physicals, mappings;

static int protection_of(const struct reservation *reservation) {
  return reservation->ordinary ? PROT_READ | PROT_WRITE : PROT_NONE;
}

static struct reservation *reservation_around(struct range range) {
  struct reservation *reservation = ranges_containing(&reservations, range.base);
  return reservation && range.size <= range_end(reservation->range) - range.base ? reservation : NULL;
}

bool reservation_view(uintptr_t address, struct view *view) {
  const struct reservation *reservation = ranges_containing(&reservations, address);
  if (!reservation) return false;
  agent_set allowed = reservation->ordinary ? AGENT_BIT(CPU) : 0;
  *view = (struct view){.type = HSA_EXT_POINTER_TYPE_RESERVED_ADDR,
                        .object = reservation->range,
                        .backing = reservation->ordinary ? BACKING_PROGRAM : BACKING_PRIVATE,
                        .pool.owner = NO_AGENT,
                        .readers = allowed,
                        .writers = allowed};
  return true;
}

bool mapping_view(uintptr_t address, struct view *view) {
  const struct mapping *mapping = ranges_containing(&mappings, address);
  if (!mapping) return false;
  *view = (struct view){.type = HSA_EXT_POINTER_TYPE_HSA_VMEM,
                        .object = mapping->range,
                        .mapped = mapping->range,
                        .bytes = (char *)mapping->physical->range.base,
                        .backing = BACKING_SHARED,
                        .pool = mapping->physical->pool,
                        .readers = mapping->readers,
                        .writers = mapping->writers};
  return true;
}

static hsa_status_t reserve(void **out, size_t size, uint64_t wanted, uint64_t alignment, uint64_t flags) {
  REQUIRE(out && size > 0, INVALID_ARGUMENT);
  bool ordinary = flags & HSA_AMD_VMEM_ADDRESS_NO_REGISTER;
  if (alignment == 0) alignment = PAGE;
  // The driver's refusals all come back as a lack of resources.
  REQUIRE(size <= LARGEST_RESERVATION && alignment <= LARGEST_RESERVATION, OUT_OF_RESOURCES);
  REQUIRE(ordinary || (size % PAGE == 0 && alignment >= PAGE), OUT_OF_RESOURCES);
  REQUIRE((alignment & (alignment - 1)) == 0, OUT_OF_RESOURCES);

  struct reservation *reservation = host_allocate(sizeof *reservation);
  reservation->ordinary = ordinary;
  size_t span = round_up(size, PAGE);
  char *start = wanted ? host_map(wanted, span, protection_of(reservation), MAP_PRIVATE) : NULL;
  if (start && ((uintptr_t)start != wanted || wanted % alignment != 0)) {
    host_unmap(start, span);
    start = NULL;
  }
  if (!start) start = host_map_aligned(span, round_up(alignment, PAGE), protection_of(reservation));
  reservation->range = (struct range){(uintptr_t)start, size};
  ranges_insert(&reservations, &reservation->range);
  *out = start;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_address_reserve(void **out, size_t size, uint64_t wanted, uint64_t flags) {
  ENTER();
  return reserve(out, size, wanted, 0, flags);
}

hsa_status_t hsa_amd_vmem_address_reserve_align(void **out, size_t size, uint64_t wanted, uint64_t alignment,
                                                uint64_t flags) {
  ENTER();
  return reserve(out, size, wanted, alignment, flags);
}

hsa_status_t hsa_amd_vmem_address_free(void *start, size_t size) {
  ENTER();
  REQUIRE(start && size > 0, INVALID_ARGUMENT);
  struct reservation *reservation = ranges_starting_at(&reservations, (uintptr_t)start);
  REQUIRE(reservation, INVALID_ALLOCATION);
  REQUIRE(size == reservation->range.size, INVALID_ARGUMENT);
  REQUIRE(reservation->mappings == 0, RESOURCE_FREE);
  ranges_remove(&reservations, &reservation->range);
  svm_forget(range_pages((uintptr_t)start, size));
  host_unmap(start, size);
  free(reservation);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool_handle, size_t size, hsa_amd_memory_type_t type,
                                        uint64_t flags, hsa_amd_vmem_alloc_handle_t *out) {
  (void)flags;
  ENTER();
  struct pool pool = pool_of(pool_handle);
  REQUIRE(out && size > 0 && size % PAGE == 0, INVALID_ARGUMENT);
  REQUIRE(type <= MEMORY_TYPE_PINNED && pool.owner != NO_AGENT, INVALID_ARGUMENT);
  REQUIRE(!config.vmm_fails, OUT_OF_RESOURCES);
  struct charge charge;
  hsa_status_t status = pool_charge(pool, size, &charge);
  if (status != HSA_STATUS_SUCCESS) return status;

  char *bytes = host_map(0, size, PROT_READ | PROT_WRITE, MAP_SHARED);
  pool_poison(&charge, bytes);
  struct physical *physical = host_allocate(sizeof *physical);
  *physical = (struct physical){
      .range = {(uintptr_t)bytes, size}, .pool = pool, .charge = charge, .type = type, .references = 1};
  ranges_insert(&physicals, &physical->range);
  out->handle = physical->range.base;
  return HSA_STATUS_SUCCESS;
}

static void free_if_unused(struct physical *physical) {
  if (physical->references > 0 || physical->mappings > 0) return;
  ranges_remove(&physicals, &physical->range);
  host_unmap((void *)physical->range.base, physical->range.size);
  pool_refund(physical->charge);
  free(physical);
}

hsa_status_t hsa_amd_vmem_handle_release(hsa_amd_vmem_alloc_handle_t handle) {
  ENTER();
  struct physical *physical = ranges_starting_at(&physicals, handle.handle);
  REQUIRE(physical && physical->references > 0, INVALID_ALLOCATION);
  physical->references--;
  free_if_unused(physical);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_retain_alloc_handle(hsa_amd_vmem_alloc_handle_t *out, void *start) {
  ENTER();
  REQUIRE(out && start, INVALID_ARGUMENT);
  struct mapping *mapping = ranges_starting_at(&mappings, (uintptr_t)start);
  REQUIRE(mapping, INVALID_ALLOCATION);
  mapping->physical->references++;
  out->handle = mapping->physical->range.base;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_get_alloc_properties_from_handle(hsa_amd_vmem_alloc_handle_t handle,
                                                           hsa_amd_memory_pool_t *pool, hsa_amd_memory_type_t *type) {
  ENTER();
  REQUIRE(pool && type, INVALID_ARGUMENT);
  const struct physical *physical = ranges_starting_at(&physicals, handle.handle);
  REQUIRE(physical, INVALID_ALLOCATION);
  *pool = pool_handle(physical->pool);
  *type = physical->type;
  return HSA_STATUS_SUCCESS;
}

// show_to_host makes the mapping's addresses agree with the host's rights: an alias of the memory, or no access.
static void show_to_host(const struct mapping *mapping) {
  void *start = (void *)mapping->range.base;
  size_t size = mapping->range.size;
  int protection =
      (mapping->readers & AGENT_BIT(CPU) ? PROT_READ : 0) | (mapping->writers & AGENT_BIT(CPU) ? PROT_WRITE : 0);
  if (protection == PROT_NONE) {
    host_map(mapping->range.base, size, PROT_NONE, MAP_PRIVATE | MAP_FIXED);
  } else if (mremap((void *)mapping->physical->range.base, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
             mprotect(start, size, protection) != 0) {
    note_error("could not map device memory for the host: %s", strerror(errno));
  }
}

hsa_status_t hsa_amd_vmem_map(void *start, size_t size, size_t offset, hsa_amd_vmem_alloc_handle_t handle,
                              uint64_t flags) {
  (void)offset; // ROCr ignores it too.
  (void)flags;
  ENTER();
  REQUIRE(start && size > 0, INVALID_ARGUMENT);
  struct range range = {(uintptr_t)start, size};
  struct reservation *reservation = reservation_around(range);
  struct physical *physical = ranges_starting_at(&physicals, handle.handle);
  REQUIRE(reservation && physical && !ranges_overlap(&mappings, range), INVALID_ARGUMENT);
  REQUIRE(size <= physical->range.size, OUT_OF_RESOURCES);
  if (range.base % PAGE != 0 || size % PAGE != 0) return HSA_STATUS_ERROR;

  struct mapping *mapping = host_allocate(sizeof *mapping);
  *mapping = (struct mapping){.range = range, .reservation = reservation, .physical = physical};
  ranges_insert(&mappings, &mapping->range);
  reservation->mappings++;
  physical->mappings++;
  show_to_host(mapping);
  return HSA_STATUS_SUCCESS;
}

// end_of_run follows adjacent mappings from the start of a range and gives the end of the one that completes it, or 0
// if there is a gap.
static uintptr_t end_of_run(struct range range) {
  uintptr_t end = range.base;
  while (end - range.base < range.size) {
    const struct mapping *mapping = ranges_starting_at(&mappings, end);
    if (!mapping) return 0;
    end = range_end(mapping->range);
  }
  return end;
}

hsa_status_t hsa_amd_vmem_unmap(void *start, size_t size) {
  ENTER();
  REQUIRE(start && size > 0, INVALID_ARGUMENT);
  struct range range = {(uintptr_t)start, size};
  uintptr_t end = end_of_run(range);
  REQUIRE(end && end == range_end(range), INVALID_ALLOCATION);
  for (uintptr_t next = range.base; next < end;) {
    struct mapping *mapping = ranges_starting_at(&mappings, next);
    next = range_end(mapping->range);
    host_map(mapping->range.base, mapping->range.size, protection_of(mapping->reservation), MAP_PRIVATE | MAP_FIXED);
    ranges_remove(&mappings, &mapping->range);
    mapping->reservation->mappings--;
    mapping->physical->mappings--;
    free_if_unused(mapping->physical);
    free(mapping);
  }
  return HSA_STATUS_SUCCESS;
}

static void grant(struct mapping *mapping, agent_set agents, hsa_access_permission_t permission) {
  mapping->readers = (mapping->readers & ~agents) | (permission & HSA_ACCESS_PERMISSION_RO ? agents : 0);
  mapping->writers = (mapping->writers & ~agents) | (permission & HSA_ACCESS_PERMISSION_WO ? agents : 0);
  if (agents & AGENT_BIT(CPU)) show_to_host(mapping);
}

hsa_status_t hsa_amd_vmem_set_access(void *start, size_t size, const hsa_amd_memory_access_desc_t *rights,
                                     size_t count) {
  ENTER();
  REQUIRE(start && size > 0 && rights && count > 0, INVALID_ARGUMENT);
  for (size_t i = 0; i < count; i++) REQUIRE(agent_of(rights[i].agent_handle) != NO_AGENT, INVALID_AGENT);
  struct range range = {(uintptr_t)start, size};
  REQUIRE(reservation_around(range), INVALID_ARGUMENT);
  uintptr_t end = end_of_run(range);
  REQUIRE(end, INVALID_ALLOCATION);
  for (uintptr_t next = range.base; next < end;) {
    struct mapping *mapping = ranges_starting_at(&mappings, next);
    next = range_end(mapping->range);
    for (size_t i = 0; i < count; i++) {
      grant(mapping, AGENT_BIT(agent_of(rights[i].agent_handle)), rights[i].permissions);
    }
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t vmem_allow_access(uintptr_t address, agent_set agents) {
  struct mapping *mapping = ranges_containing(&mappings, address);
  REQUIRE(mapping, INVALID_ALLOCATION);
  for (; mapping; mapping = ranges_starting_at(&mappings, range_end(mapping->range))) {
    grant(mapping, agents, HSA_ACCESS_PERMISSION_RW);
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_vmem_get_access(void *address, hsa_access_permission_t *out, hsa_agent_t handle) {
  ENTER();
  REQUIRE(address && out, INVALID_ARGUMENT);
  *out = HSA_ACCESS_PERMISSION_NONE;
  const struct mapping *mapping = ranges_containing(&mappings, (uintptr_t)address);
  REQUIRE(mapping, INVALID_ALLOCATION);
  int agent = agent_of(handle);
  REQUIRE(agent != NO_AGENT, INVALID_AGENT);
  *out = (mapping->readers & AGENT_BIT(agent) ? HSA_ACCESS_PERMISSION_RO : 0) |
         (mapping->writers & AGENT_BIT(agent) ? HSA_ACCESS_PERMISSION_WO : 0);
  return HSA_STATUS_SUCCESS;
}
