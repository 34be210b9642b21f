// Buffers, their lifetimes, and their sharing between GPUs and processes.
#include "helpers.h"

#include <sys/wait.h>

static int try_to_allocate(uint64_t size, uint32_t gpu_id, uint32_t flags) {
  struct kfd_ioctl_alloc_memory_of_gpu_args made = {.size = size, .gpu_id = gpu_id, .flags = flags};
  return KFD(ALLOC_MEMORY_OF_GPU, &made);
}

static int free_handle(uint64_t handle) {
  return KFD(FREE_MEMORY_OF_GPU, &(struct kfd_ioctl_free_memory_of_gpu_args){handle});
}

static int export(uint64_t handle) {
  struct kfd_ioctl_export_dmabuf_args exported = {.handle = handle};
  OK(KFD(EXPORT_DMABUF, &exported));
  return exported.dmabuf_fd;
}

SCENARIO(memory_arguments) {
  struct memory memory = allocate(PAGE, VRAM);
  EQUAL(try_to_allocate(0, gpu_ids[0], VRAM), -EINVAL);
  EQUAL(try_to_allocate(UINT64_MAX, gpu_ids[0], VRAM), -EINVAL);
  EQUAL(try_to_allocate(PAGE, 1, VRAM), -EINVAL);
  EQUAL(try_to_allocate(PAGE, gpu_ids[0], 0), -EINVAL);
  EQUAL(try_to_allocate(PAGE, gpu_ids[0], KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL), -EINVAL);
  EQUAL(try_to_allocate(available_memory() + 8 * MIB, gpu_ids[0], VRAM), -ENOMEM);
  EQUAL(free_handle(memory.handle), -EBUSY);
  EQUAL(free_handle(memory.handle + 100), -EINVAL);
  EQUAL(map_for(1, memory.handle), -EINVAL);
  release(memory);
  EQUAL(map_for(0, memory.handle), -ENOMEM);
  EQUAL(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, render_nodes[0], PAGE), MAP_FAILED);
  EQUAL(DRM(PRIME_FD_TO_HANDLE, &(struct drm_prime_handle){.fd = kfd}), -EINVAL);
  EQUAL(DRM(GEM_CLOSE, &(struct drm_gem_close){.handle = 1}), -EINVAL);
  EQUAL(request(kfd, 'K', 0x82, &memory, 8), -ENOTTY);
  EQUAL(request(kfd, 'K', NUMBER_OF_AMDKFD_IOC_GET_VERSION, NULL, 8), -EFAULT);
}

// Each kind of user keeps a buffer allocated when it is the last one.
SCENARIO(buffer_lifetime) {
  enum { HOST_MAPPING, DMABUF, GEM_HANDLE, USERS };
  open_driver();
  uint64_t before = available_memory();
  for (int last = 0; last < USERS; last++) {
    struct memory memory = allocate(4 * MIB, VRAM | WRITABLE);
    struct drm_prime_handle gem = {.fd = export(memory.handle)};
    OK(DRM(PRIME_FD_TO_HANDLE, &gem));
    struct drm_amdgpu_gem_va alias = {gem.handle, 0, AMDGPU_VA_OP_MAP, 0, (uintptr_t)reserve(MIB), MIB, MIB};
    OK(DRM(AMDGPU_GEM_VA, &alias));
    OK(unmap_for(0, memory.handle) || free_handle(memory.handle));
    OK(munmap(memory.bytes + MIB, MIB) || munmap(memory.bytes, MIB));
    for (int i = 1; i <= USERS; i++) {
      EQUAL(available_memory(), before - 4 * MIB);
      int user = (last + i) % USERS;
      if (user == HOST_MAPPING)
        mmap(memory.bytes + 2 * MIB, 2 * MIB, 0, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      if (user == DMABUF) OK(close(gem.fd));
      if (user == GEM_HANDLE) OK(DRM(GEM_CLOSE, &(struct drm_gem_close){.handle = gem.handle}));
    }
    EQUAL(available_memory(), before);
  }
}

SCENARIO(unwritten_memory_is_free) {
  struct memory from = allocate(GIB, VRAM | WRITABLE), to = allocate(GIB, VRAM | WRITABLE);
  from.bytes[GIB / 2] = 1;
  to.bytes[GIB / 4] = 2;
  copy(to.bytes, from.bytes, GIB);
  CHECK(to.bytes[GIB / 2] == 1 && to.bytes[GIB / 4] == 0);
  CHECK(peak_resident_mib() < 256);
}

static struct kfd_ioctl_svm_attribute ask(char *start, size_t size, uint32_t type, uint32_t value) {
  uint64_t words[] = {(uintptr_t)start, size, KFD_IOCTL_SVM_OP_GET_ATTR | UINT64_C(1) << 32,
                      type | (uint64_t)value << 32};
  OK(KFD(SVM, &words));
  return (struct kfd_ioctl_svm_attribute){words[3], words[3] >> 32};
}

// Random changes to a few pages, against a plain model of each page.
SCENARIO(svm_attributes) {
  enum { PAGES = 24, FLAG = 0x10 };
  struct memory buffer = allocate(PAGE, GTT);
  char *start = mmap(NULL, PAGES * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  bool flagged[PAGES] = {false};
  for (int round = 0; round < 500; round++) {
    size_t first = random_below(PAGES), count = 1 + random_below(PAGES - first), change = random_below(3);
    char *at = start + first * PAGE;
    if (change == 0) OK(set_attribute(at, count * PAGE, KFD_IOCTL_SVM_ATTR_SET_FLAGS, FLAG));
    if (change == 1) OK(set_attribute(at, count * PAGE, KFD_IOCTL_SVM_ATTR_CLR_FLAGS, FLAG));
    if (change == 2) EQUAL(mmap(at, count * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), at);
    memset(flagged + first, change == 0, count);
    for (size_t page = 0; page < PAGES; page++) {
      EQUAL((ask(start + page * PAGE, PAGE, KFD_IOCTL_SVM_ATTR_SET_FLAGS, 0).value & FLAG) != 0, flagged[page]);
    }
  }
  OK(set_attribute(start, PAGES * PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, gpu_ids[0]));
  OK(set_attribute(start, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE, gpu_ids[0]));
  EQUAL(ask(start, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, gpu_ids[0]).type, KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE);
  EQUAL(ask(start, 2 * PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, gpu_ids[0]).type, KFD_IOCTL_SVM_ATTR_NO_ACCESS);
  EQUAL(set_attribute(start, PAGE, KFD_IOCTL_SVM_ATTR_PREFETCH_LOC, 7), -EINVAL);
  EQUAL(set_attribute(start + 1, PAGE, KFD_IOCTL_SVM_ATTR_SET_FLAGS, FLAG), -EINVAL);
  EQUAL(set_attribute(buffer.bytes, PAGE, KFD_IOCTL_SVM_ATTR_SET_FLAGS, FLAG), -EFAULT);
}

SCENARIO(peer_mapping) {
  struct memory memory = allocate(PAGE, VRAM | WRITABLE);
  int error = map_for(1, memory.handle);
  printf("peer %s\n", error ? "refused" : "mapped");
  if (error) return;
  struct queue *peer = new_queue(1, SDMA);
  memory.bytes[0] = 9;
  start_copy(peer, memory.bytes + 1, memory.bytes, 1);
  finish_sdma(peer);
  EQUAL(memory.bytes[1], 9);
  destroy_queue(peer);
}

static void use_parents_buffer(int dmabuf, int imported, int freed) {
  EQUAL(KFD(GET_VERSION, &(struct kfd_ioctl_get_version_args){0}), -EBADF);
  struct memory own = allocate(PAGE, GTT | WRITABLE);
  char *shared = reserve(MIB);
  struct kfd_ioctl_import_dmabuf_args import = {
      .va_addr = (uintptr_t)shared, .gpu_id = gpu_ids[0], .dmabuf_fd = dmabuf};
  OK(KFD(IMPORT_DMABUF, &import) || map_for(0, import.handle));
  own.bytes[0] = 7;
  copy(shared + 1, own.bytes, 1);
  char byte = 0;
  CHECK(write(imported, &byte, 1) == 1 && read(freed, &byte, 1) == 1);
  copy(own.bytes, shared, 1);
  EQUAL(own.bytes[0], 29);
}

// The child has a driver of its own, and keeps the parent's buffer after the parent has freed it.
SCENARIO(share_with_child) {
  struct memory memory = allocate(MIB, VRAM | WRITABLE);
  memory.bytes[0] = 29;
  int dmabuf = export(memory.handle), imported[2], freed[2], status;
  OK(pipe(imported) || pipe(freed));
  if (fork() == 0) {
    use_parents_buffer(dmabuf, imported[1], freed[0]);
    _exit(0);
  }
  char byte;
  CHECK(close(imported[1]) == 0 && read(imported[0], &byte, 1) == 1);
  EQUAL(memory.bytes[1], 7);
  OK(close(dmabuf));
  release(memory);
  CHECK(write(freed[1], &byte, 1) == 1 && wait(&status) > 0);
  EQUAL(status, 0);
}

// What the interface has depends on its version.
SCENARIO(describe_interface) {
  struct kfd_ioctl_export_dmabuf_args exported = {.handle = allocate(PAGE, VRAM).handle};
  struct kfd_ioctl_get_version_args version;
  OK(KFD(GET_VERSION, &version));
  printf("1.%u:", version.minor_version);
  if (KFD(EXPORT_DMABUF, &exported) != -ENOTTY) printf(" dma-buf");
  if (KFD(RUNTIME_ENABLE, &(uint64_t[2]){0}) != -ENOTTY) printf(" debugger");
  if (property("num_xcc")) printf(" dies");
  struct kfd_event_data stale = {.signal_event_data = {5}, .event_id = new_event(KFD_IOC_EVENT_SIGNAL)};
  if (wait_for(&stale, 1, true, 0) == KFD_IOC_WAIT_RESULT_COMPLETE) printf(" ages");
  struct kfd_ioctl_create_queue_args by_engine = queue_request(0, KFD_IOC_QUEUE_TYPE_SDMA_BY_ENG_ID);
  if (KFD(CREATE_QUEUE, &by_engine) == 0) printf(" engines");
}
