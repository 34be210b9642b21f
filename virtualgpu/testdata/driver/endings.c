// Scenarios that give a note, fault, or end the process, each in its own way.
#include "helpers.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static char *own_page(void) { return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static char *device_page(void) { return allocate(PAGE, VRAM | WRITABLE).bytes; }

SCENARIO(open) { open_driver(); }

static void list(const char *path) {
  DIR *folder = opendir(path);
  CHECK(folder);
  for (struct dirent *entry; (entry = readdir(folder));) printf("%s ", entry->d_name);
  OK(closedir(folder));
}

SCENARIO(list_files) {
  list("/dev/dri");
  list("/sys/class/kfd/kfd/topology/nodes/");
  struct stat status;
  OK(fstat(dup(open("/dev/dri/renderD128", O_RDWR)), &status));
  CHECK(S_ISCHR(status.st_mode) && status.st_rdev == makedev(226, 128));
  const char *absent[] = {"/dev/dri/card0", "/dev/dri/renderD130", "/sys/class/kfd/kfd/topology/nodes/3/properties"};
  for (size_t i = 0; i < LENGTH(absent); i++) {
    CHECK(open(absent[i], O_RDONLY) < 0 && !fopen(absent[i], "r") && stat(absent[i], &status) && access(absent[i], 0));
    EQUAL(errno, ENOENT);
  }
  EQUAL(property("vendor_id"), 0x1002);
}

SCENARIO(unknown_kfd_ioctl) { request(kfd, 'K', 0x1f, &(uint64_t){0}, 8); }

SCENARIO(unknown_drm_ioctl) { request(render_nodes[0], 'd', 0x44, &(uint64_t){0}, 8); }

SCENARIO(unknown_aql_packet) {
  struct queue *queue = new_queue(0, AQL);
  submit_aql(queue, (uint64_t[8]){4});
  pause();
}

SCENARIO(unknown_sdma_packet) {
  SUBMIT_SDMA(new_queue(0, SDMA), 0x0102);
  pause();
}

// expect_fault copies a byte, and prints the fault that this raises.
static void expect_fault(int gpu, char *to, char *from) {
  struct kfd_event_data event = {.event_id = new_event(KFD_IOC_EVENT_MEMORY)};
  struct queue *queue = new_queue(gpu, SDMA);
  start_copy(queue, to, from, 1);
  EQUAL(wait_for(&event, 1, true, UINT32_MAX), KFD_IOC_WAIT_RESULT_COMPLETE);
  struct kfd_hsa_memory_exception_data fault = event.memory_exception_data;
  EQUAL(fault.gpu_id, gpu_ids[gpu]);
  CHECK(fault.va == (uintptr_t)to || fault.va == (uintptr_t)from);
  printf("%s %s\n", fault.va == (uintptr_t)to ? "target" : "source", fault.failure.ReadOnly ? "read-only" : "absent");
  destroy_queue(queue);
}

SCENARIO(copy_from_pageable) { expect_fault(0, device_page(), own_page()); }

SCENARIO(copy_pageable_with_xnack) {
  char *own = own_page();
  own[0] = 5;
  copy(own + 1, own, 1);
  EQUAL(own[1], 5);
}

SCENARIO(copy_to_unmapped) {
  struct memory memory = allocate(PAGE, VRAM | WRITABLE);
  OK(unmap_for(0, memory.handle));
  expect_fault(0, memory.bytes, device_page());
}

SCENARIO(copy_to_read_only) { expect_fault(0, allocate(PAGE, VRAM).bytes, device_page()); }

SCENARIO(copy_by_stranger) { expect_fault(1, device_page(), device_page()); }

// The driver is not told that the page is gone, so the device's own access crashes.
SCENARIO(copy_to_protected) {
  char *from = device_page(), *own = own_page();
  OK(set_attribute(own, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, gpu_ids[0]));
  OK(mprotect(own, PAGE, PROT_NONE));
  expect_fault(0, own, from);
}

SCENARIO(copy_overlapping) {
  char *memory = device_page();
  copy(memory + 1, memory, 2);
}

// This damages the model itself: it takes away the device's own view of a buffer.
SCENARIO(crash_in_device_work) {
  char *from = device_page(), *to = allocate(123 * PAGE, VRAM | WRITABLE).bytes, line[256], *start, *end;
  copy(to, from, 1);
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps) && sscanf(line, "%p-%p", &start, &end) == 2) {
    if (strstr(line, "hipmatrix-gpu-memory") && end - start == 123 * PAGE) OK(mprotect(start, PAGE, PROT_NONE));
  }
  copy(to, from, 1);
}

SCENARIO(crash_in_driver) {
  KFD(GET_PROCESS_APERTURES_NEW, (&(struct kfd_ioctl_get_process_apertures_new_args){(uintptr_t)reserve(PAGE), 1}));
}

SCENARIO(crash_in_program) { *(volatile char *)reserve(PAGE) = 1; }

SCENARIO(raise_segv) { raise(SIGSEGV); }

static void exit_with_42(int number) { _exit(number == SIGSEGV ? 42 : 1); }

SCENARIO(own_handler) { signal(SIGSEGV, exit_with_42); }

SCENARIO(small_file_limit) {
  OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}));
  allocate(2 * MIB, VRAM);
}

SCENARIO(write_much) {
  struct queue *engine = new_queue(0, SDMA);
  void *buffer = allocate(64 * MIB, VRAM | WRITABLE).bytes; // HALVES reads its argument twice.
  SUBMIT_SDMA(engine, 11, HALVES(buffer), 1, 64 * MIB - 1);
  finish_sdma(engine);
}
