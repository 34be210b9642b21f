// Scenarios that end the process, each in its own way.
#include "helpers.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

static char *map_pages(int protection) { return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

SCENARIO(open) { open_system(); }

SCENARIO(unmodelled_call) { hsa_amd_spm_acquire(gpu); }

SCENARIO(unknown_packet) { submit(new_queue(), &(hsa_barrier_or_packet_t){.header = HSA_PACKET_TYPE_AGENT_DISPATCH}); }

SCENARIO(unknown_attribute_twice) {
  for (int i = 0; i < 2; i++) REFUSED(hsa_agent_get_info(gpu, 0xAFFF, &(uint64_t){0}), INVALID_ARGUMENT);
}

SCENARIO(copy_from_pageable) { copy(allocate(device_pool, PAGE), map_pages(PROT_READ), PAGE); }

SCENARIO(copy_to_freed) {
  char *from = allocate(device_pool, PAGE), *freed = allocate(device_pool, PAGE);
  OK(hsa_amd_memory_pool_free(freed));
  copy(freed, from, 1);
}

SCENARIO(copy_past_the_end) { copy(allocate(device_pool, PAGE), allocate(device_pool, 2 * PAGE), 2 * PAGE); }

SCENARIO(copy_overlapping) {
  char *memory = allocate(device_pool, PAGE);
  copy(memory + 1, memory, 2);
}

SCENARIO(copy_by_stranger) {
  char *memory = allocate(device_pool, 2);
  hsa_signal_t done = new_signal(1);
  OK(hsa_amd_memory_async_copy(memory, second_gpu, memory + 1, second_gpu, 1, 0, NULL, done));
  await_zero(done);
}

SCENARIO(copy_to_read_only) {
  void *start;
  hsa_amd_vmem_alloc_handle_t handle;
  OK(hsa_amd_vmem_address_reserve(&start, PAGE, 0, 0));
  OK(hsa_amd_vmem_handle_create(device_pool, PAGE, MEMORY_TYPE_PINNED, 0, &handle));
  OK(hsa_amd_vmem_map(start, PAGE, 0, handle, 0));
  OK(hsa_amd_vmem_set_access(start, PAGE, &(hsa_amd_memory_access_desc_t){HSA_ACCESS_PERMISSION_RO, gpu}, 1));
  char *memory = allocate(device_pool, PAGE);
  copy(memory, start, PAGE);
  copy(start, memory, PAGE);
}

SCENARIO(crash_in_device_work) {
  char *memory = allocate(device_pool, PAGE);
  OK(mprotect(memory, PAGE, PROT_NONE));
  copy(memory, allocate(device_pool, PAGE), PAGE);
}

SCENARIO(crash_in_library) { hsa_queue_load_read_index_relaxed((hsa_queue_t *)map_pages(PROT_NONE)); }

SCENARIO(crash_in_program) { *(volatile char *)map_pages(PROT_NONE) = 1; }

SCENARIO(raise_segv) { raise(SIGSEGV); }

static void exit_with_42(int number) { _exit(number == SIGSEGV ? 42 : 1); }

static bool callback_finished;

static bool slow_callback(hsa_signal_value_t value, void *unused) {
  (void)value, (void)unused;
  usleep(20 * 1000);
  __atomic_store_n(&callback_finished, true, __ATOMIC_SEQ_CST);
  return false;
}

static void tear_down(void) { _exit(__atomic_load_n(&callback_finished, __ATOMIC_SEQ_CST) ? 42 : 1); }

SCENARIO(exit_during_callback) {
  atexit(tear_down);
  OK(hsa_amd_signal_async_handler(new_signal(0), HSA_SIGNAL_CONDITION_EQ, 0, slow_callback, NULL));
  exit(0);
}

SCENARIO(own_handler) { signal(SIGSEGV, exit_with_42); }

SCENARIO(no_address_space) {
  OK(setrlimit(RLIMIT_AS, &(struct rlimit){GIB, GIB}));
  allocate(device_pool, 2 * GIB);
}

SCENARIO(write_much) { copy(allocate(device_pool, 64 * MIB), allocate(device_pool, 64 * MIB), 64 * MIB); }
