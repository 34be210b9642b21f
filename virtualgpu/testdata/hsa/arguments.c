// Answers to bad arguments. The expected statuses are those in ROCr's core/runtime: hsa.cpp, hsa_ext_amd.cpp,
// runtime.cpp, amd_memory_region.cpp and amd_blit_sdma.cpp.
#include "helpers.h"

#include <sys/mman.h>

static const hsa_agent_t no_agent = {0};
static const hsa_amd_memory_pool_t no_pool = {0};
static const hsa_signal_t no_signal = {0};

SCENARIO(lifetime) {
  uint64_t time;
  REFUSED(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time), NOT_INITIALIZED);
  REFUSED(hsa_shut_down(), NOT_INITIALIZED);
  OK(hsa_init());
  OK(hsa_init());
  OK(hsa_shut_down());
  OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time));
  OK(hsa_shut_down());
  REFUSED(hsa_amd_memory_pool_free(&time), NOT_INITIALIZED);
}

SCENARIO(memory_arguments) {
  open_system();
  void *memory;
  char name[64];
  REFUSED(hsa_agent_get_info(no_agent, HSA_AGENT_INFO_NAME, name), INVALID_AGENT);
  REFUSED(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, NULL), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 0, 0, &memory), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 1, 0, NULL), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_pool_allocate(no_pool, 1, 0, &memory), INVALID_MEMORY_POOL);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, SIZE_MAX, 0, &memory), INVALID_ALLOCATION);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 8 * GIB + 1, 0, &memory), INVALID_ALLOCATION);
  char *one = allocate(device_pool, 1);
  EQUAL(available(), 8 * GIB - PAGE);
  REFUSED(hsa_amd_memory_pool_allocate(device_pool, 8 * GIB, 0, &memory), OUT_OF_RESOURCES);

  REFUSED(hsa_amd_agents_allow_access(0, &gpu, NULL, one), INVALID_ARGUMENT);
  REFUSED(hsa_amd_agents_allow_access(1, &gpu, &(uint32_t){0}, one), INVALID_ARGUMENT);
  REFUSED(hsa_amd_agents_allow_access(1, &no_agent, NULL, one), INVALID_AGENT);
  REFUSED(hsa_amd_agents_allow_access(1, &gpu, NULL, name), INVALID_ALLOCATION);

  hsa_amd_pointer_info_t info = {.size = sizeof info};
  REFUSED(hsa_amd_pointer_info(NULL, &info, NULL, NULL, NULL), INVALID_ARGUMENT);
  REFUSED(hsa_amd_pointer_info(one, &(hsa_amd_pointer_info_t){0}, NULL, NULL, NULL), INVALID_ARGUMENT);
  uint32_t count;
  hsa_agent_t *allowed;
  OK(hsa_amd_pointer_info(one, &info, malloc, &count, &allowed));
  CHECK(info.type == HSA_EXT_POINTER_TYPE_HSA && info.sizeInBytes == 1 && info.agentOwner.handle == gpu.handle);
  CHECK(count == 1 && allowed[0].handle == gpu.handle);
  free(allowed);
  OK(hsa_amd_pointer_info(one + 1, &info, NULL, NULL, NULL));
  EQUAL(info.type, HSA_EXT_POINTER_TYPE_UNKNOWN);
  info = (hsa_amd_pointer_info_t){.size = offsetof(hsa_amd_pointer_info_t, global_flags), .global_flags = 99};
  OK(hsa_amd_pointer_info(one, &info, NULL, NULL, NULL));
  EQUAL(info.global_flags, 99); // An older caller's structure ends before it.

  OK(hsa_amd_memory_pool_free(NULL));
  REFUSED(hsa_amd_memory_pool_free(one + 1), INVALID_ALLOCATION);
  OK(hsa_amd_memory_pool_free(one));
  REFUSED(hsa_amd_memory_pool_free(one), INVALID_ALLOCATION);
  EQUAL(available(), 8 * GIB);
}

SCENARIO(lock_arguments) {
  open_system();
  char *pages = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *locked;
  REFUSED(hsa_amd_memory_lock_to_pool(NULL, 1, NULL, 0, host_pool, 0, &locked), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_lock_to_pool(pages, 0, NULL, 0, host_pool, 0, &locked), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_lock_to_pool(pages, 1, &gpu, 0, host_pool, 0, &locked), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_lock_to_pool(pages, 1, NULL, 0, device_pool, 0, &locked), INVALID_MEMORY_POOL);
  OK(hsa_amd_memory_unlock(pages));

  // Overlapping locks, and two with one start, each last until their own unlock.
  OK(hsa_amd_memory_lock_to_pool(pages, 3 * PAGE, NULL, 0, host_pool, 0, &locked));
  OK(hsa_amd_memory_lock_to_pool(pages, 1, NULL, 0, host_pool, 0, &locked));
  OK(hsa_amd_memory_lock_to_pool(pages + 100, PAGE, NULL, 0, host_pool, 0, &locked));
  OK(hsa_amd_memory_unlock(pages + 100));
  OK(hsa_amd_memory_unlock(pages));
  copy(allocate(device_pool, 3 * PAGE), pages, 3 * PAGE);
  OK(hsa_amd_memory_unlock(pages));
  hsa_amd_pointer_info_t info = {.size = sizeof info};
  OK(hsa_amd_pointer_info(pages, &info, NULL, NULL, NULL));
  EQUAL(info.type, HSA_EXT_POINTER_TYPE_UNKNOWN);

  OK(munmap(pages + PAGE, PAGE));
  EQUAL(hsa_amd_memory_lock_to_pool(pages, 3 * PAGE, NULL, 0, host_pool, 0, &locked), HSA_STATUS_ERROR);
  EQUAL(hsa_memory_copy(pages + PAGE, pages, 1), HSA_STATUS_ERROR);
}

static hsa_status_t copy_box(hsa_pitched_ptr_t to, hsa_dim3_t extent, hsa_amd_copy_direction_t direction) {
  hsa_pitched_ptr_t from = {allocate(host_pool, PAGE), 64, 256};
  hsa_signal_t done = new_signal(1);
  hsa_dim3_t origin = {0};
  hsa_status_t status =
      hsa_amd_memory_async_copy_rect(&to, &origin, &from, &origin, &extent, gpu, direction, 0, NULL, done);
  if (status == HSA_STATUS_SUCCESS) await_zero(done);
  return status;
}

SCENARIO(copy_arguments) {
  open_system();
  char *to = allocate(device_pool, PAGE), *from = allocate(host_pool, PAGE);
  hsa_signal_t done = new_signal(1);
  REFUSED(hsa_amd_memory_async_copy(NULL, gpu, from, cpu, 1, 0, NULL, done), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_async_copy(to, no_agent, from, cpu, 1, 0, NULL, done), INVALID_AGENT);
  REFUSED(hsa_amd_memory_async_copy(to, gpu, from, cpu, 1, 1, NULL, done), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_async_copy(to, gpu, from, cpu, 1, 0, &done, done), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_async_copy(to, gpu, from, cpu, 1, 0, NULL, no_signal), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_async_copy_on_engine(to, gpu, from, cpu, 1, 0, NULL, done, 3, false), INVALID_ARGUMENT);
  REFUSED(hsa_amd_memory_copy_engine_status(gpu, gpu, &(uint32_t){0}), INVALID_AGENT);
  OK(hsa_amd_memory_async_copy(to, gpu, from, cpu, 0, 0, NULL, done));
  EQUAL(hsa_signal_load_relaxed(done), 1);

  hsa_dim3_t extent = {32, 4, 2};
  OK(copy_box((hsa_pitched_ptr_t){to, 64, 256}, extent, hsaHostToDevice));
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 64, 256}, extent, hsaHostToHost), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to + 2, 64, 256}, extent, hsaHostToDevice), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 62, 256}, extent, hsaHostToDevice), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 64, 258}, extent, hsaHostToDevice), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 28, 256}, extent, hsaHostToDevice), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 64, 192}, extent, hsaHostToDevice), INVALID_ARGUMENT);
  REFUSED(copy_box((hsa_pitched_ptr_t){to, 64, 0}, extent, hsaHostToDevice), INVALID_ARGUMENT);
}

static bool never_again(hsa_signal_value_t value, void *argument) {
  (void)value;
  (void)argument;
  return false;
}

SCENARIO(signal_and_queue_arguments) {
  open_system();
  hsa_signal_t ordinary = new_signal(1), polled;
  volatile hsa_signal_value_t *value;
  REFUSED(hsa_signal_create(0, 0, NULL, NULL), INVALID_ARGUMENT);
  REFUSED(hsa_signal_create(0, 2, ((hsa_agent_t[]){gpu, gpu}), &polled), INVALID_ARGUMENT);
  OK(hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &polled));
  REFUSED(hsa_amd_signal_value_pointer(ordinary, &value), INVALID_ARGUMENT);
  REFUSED(hsa_amd_signal_async_handler(polled, HSA_SIGNAL_CONDITION_EQ, 0, never_again, NULL), INVALID_SIGNAL);
  REFUSED(hsa_amd_signal_async_handler(ordinary, HSA_SIGNAL_CONDITION_EQ, 0, NULL, NULL), INVALID_ARGUMENT);
  REFUSED(hsa_signal_destroy(no_signal), INVALID_ARGUMENT);
  REFUSED(hsa_signal_destroy((hsa_signal_t){ordinary.handle + 8}), INVALID_SIGNAL);
  OK(hsa_signal_destroy(ordinary));
  REFUSED(hsa_signal_destroy(ordinary), INVALID_SIGNAL);

  hsa_queue_t *queue;
  REFUSED(hsa_queue_create(gpu, 100, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue), INVALID_ARGUMENT);
  REFUSED(hsa_queue_create(gpu, 64, 3, NULL, NULL, 0, 0, &queue), INVALID_ARGUMENT);
  REFUSED(hsa_queue_create(no_agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue), INVALID_AGENT);
  queue = new_queue();
  REFUSED(hsa_amd_queue_set_priority(queue, 3), INVALID_ARGUMENT);
  REFUSED(hsa_amd_queue_cu_set_mask(queue, 31, &(uint32_t){1}), INVALID_ARGUMENT);
  REFUSED(hsa_queue_destroy(NULL), INVALID_ARGUMENT);
  OK(hsa_queue_destroy(queue));
  REFUSED(hsa_queue_destroy(queue), INVALID_QUEUE);
}

SCENARIO(vmem_rules) {
  open_system();
  char *start;
  hsa_amd_vmem_alloc_handle_t handle, retained, no_handle = {0};
  REFUSED(hsa_amd_vmem_address_reserve((void **)&start, 0, 0, 0), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_address_reserve((void **)&start, SIZE_MAX, 0, 0), OUT_OF_RESOURCES);
  OK(hsa_amd_vmem_address_reserve_align((void **)&start, 4 * MIB, 0, 64 * MIB, 0));
  EQUAL((uintptr_t)start % (64 * MIB), 0);
  REFUSED(hsa_amd_vmem_handle_create(device_pool, 100, MEMORY_TYPE_PINNED, 0, &handle), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_handle_create(no_pool, MIB, MEMORY_TYPE_PINNED, 0, &handle), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_handle_release(no_handle), INVALID_ALLOCATION);
  OK(hsa_amd_vmem_handle_create(device_pool, MIB, MEMORY_TYPE_PINNED, 0, &handle));
  EQUAL(available(), 8 * GIB - MIB);

  REFUSED(hsa_amd_vmem_map(start, MIB, 0, no_handle, 0), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_map(start + 4 * MIB - PAGE, MIB, 0, handle, 0), INVALID_ARGUMENT);
  OK(hsa_amd_vmem_map(start, MIB, 0, handle, 0));
  REFUSED(hsa_amd_vmem_map(start + PAGE, MIB, 0, handle, 0), INVALID_ARGUMENT);
  OK(hsa_amd_vmem_map(start + MIB, MIB, 0, handle, 0));
  REFUSED(hsa_amd_vmem_address_free(start, 4 * MIB), RESOURCE_FREE);
  REFUSED(hsa_amd_vmem_address_free(start, MIB), INVALID_ARGUMENT);
  REFUSED(hsa_amd_vmem_address_free(start + MIB, MIB), INVALID_ALLOCATION);

  hsa_amd_memory_access_desc_t rights[] = {{HSA_ACCESS_PERMISSION_RW, gpu}, {HSA_ACCESS_PERMISSION_RO, cpu}};
  hsa_access_permission_t permission;
  OK(hsa_amd_vmem_get_access(start, &permission, gpu));
  EQUAL(permission, HSA_ACCESS_PERMISSION_NONE);
  REFUSED(hsa_amd_vmem_set_access(start, 3 * MIB, rights, 2), INVALID_ALLOCATION);
  REFUSED(hsa_amd_vmem_set_access(start, 5 * MIB, rights, 2), INVALID_ARGUMENT);
  OK(hsa_amd_vmem_set_access(start, 2 * MIB, rights, 2));
  OK(hsa_amd_vmem_get_access(start + MIB + 1, &permission, gpu));
  EQUAL(permission, HSA_ACCESS_PERMISSION_RW);

  // A write across the two mappings wraps round the one memory, and the host sees it at both addresses.
  copy(start + MIB - 8, memset(allocate(host_pool, 16), 7, 16), 16);
  CHECK(all_bytes_are(start, 8, 7) && start[8] == 0 && all_bytes_are(start + 2 * MIB - 8, 8, 7));

  // The memory lasts until the last handle and the last mapping are gone.
  OK(hsa_amd_vmem_retain_alloc_handle(&retained, start));
  OK(hsa_amd_vmem_handle_release(handle));
  OK(hsa_amd_vmem_handle_release(retained));
  REFUSED(hsa_amd_vmem_handle_release(handle), INVALID_ALLOCATION);
  REFUSED(hsa_amd_vmem_unmap(start, PAGE), INVALID_ALLOCATION);
  REFUSED(hsa_amd_vmem_unmap(start + PAGE, PAGE), INVALID_ALLOCATION);
  OK(hsa_amd_vmem_unmap(start, MIB));
  EQUAL(available(), 8 * GIB - MIB);
  OK(hsa_amd_vmem_unmap(start + MIB, MIB));
  EQUAL(available(), 8 * GIB);
  OK(hsa_amd_vmem_address_free(start, 4 * MIB));

  OK(hsa_amd_vmem_address_reserve((void **)&start, 100, 0, HSA_AMD_VMEM_ADDRESS_NO_REGISTER));
  memset(start, 1, 100);
  OK(hsa_amd_vmem_address_free(start, 100));
}

// Random ranges of pages are given attributes, and queried against a record of each page.
SCENARIO(svm_attributes) {
  enum { PAGES = 32 };
  open_system();
  char *start = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  hsa_amd_svm_attribute_pair_t twice[] = {{HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 1}, {HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 0}};
  REFUSED(hsa_amd_svm_attributes_set(start, PAGE, twice, 2), INCOMPATIBLE_ARGUMENTS);
  hsa_amd_svm_attribute_pair_t pair = {HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, no_agent.handle};
  REFUSED(hsa_amd_svm_attributes_set(start, PAGE, &pair, 1), INVALID_AGENT);
  pair = (hsa_amd_svm_attribute_pair_t){HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION, gpu.handle};
  REFUSED(hsa_amd_svm_attributes_set(start, PAGE, &pair, 1), INVALID_ARGUMENT);
  EQUAL(hsa_amd_svm_attributes_set(allocate(device_pool, PAGE), PAGE, twice, 1), HSA_STATUS_ERROR);

  uint64_t locations[PAGES] = {0};
  for (int i = 0; i < 500; i++) {
    size_t first = random_below(PAGES), count = 1 + random_below(PAGES - first);
    pair = (hsa_amd_svm_attribute_pair_t){HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION,
                                          random_below(2) ? gpu.handle : cpu.handle};
    if (random_below(2)) {
      OK(hsa_amd_svm_attributes_set(start + first * PAGE + 1, count * PAGE - 2, &pair, 1));
      for (size_t page = first; page < first + count; page++) locations[page] = pair.value;
    } else {
      uint64_t shared = locations[first];
      for (size_t page = first; page < first + count; page++) shared = locations[page] == shared ? shared : 0;
      OK(hsa_amd_svm_attributes_get(start + first * PAGE, count * PAGE, &pair, 1));
      EQUAL(pair.value, shared);
    }
  }
}
