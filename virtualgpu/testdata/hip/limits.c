// Scenarios at the edge of the model: they give notes, or print what a profile changes.
#include "helpers.h"

#include <hip/hiprtc.h>
#include <sys/mman.h>

SCENARIO(managed_advice) {
  char *managed;
  OK(hipMallocManaged((void **)&managed, 4 * PAGE, hipMemAttachGlobal));
  OK(hipMemAdvise(managed, 2 * PAGE, hipMemAdviseSetReadMostly, 0));
  OK(hipMemPrefetchAsync(managed, 4 * PAGE, 0, NULL));
  OK(hipDeviceSynchronize());
  int answer;
  OK(hipMemRangeGetAttribute(&answer, sizeof answer, hipMemRangeAttributeReadMostly, managed, 2 * PAGE));
  EQUAL(answer, 1);
  OK(hipMemRangeGetAttribute(&answer, sizeof answer, hipMemRangeAttributeReadMostly, managed, 4 * PAGE));
  EQUAL(answer, 0);
  OK(hipMemRangeGetAttribute(&answer, sizeof answer, hipMemRangeAttributeLastPrefetchLocation, managed, 4 * PAGE));
  EQUAL(answer, 0);
  OK(hipFree(managed));
}

// One allocation appears at two addresses. Releases without the feature reserve nothing.
SCENARIO(virtual_memory) {
  size_t size = 2 * MIB, before = free_memory();
  char *start = NULL;
  OK(hipMemAddressReserve((void **)&start, 2 * size, 0, NULL, 0));
  if (!start) return;
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location.type = hipMemLocationTypeDevice};
  hipMemAccessDesc access = {.location = properties.location, .flags = hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t handle;
  OK(hipMemCreate(&handle, size, &properties, 0));
  CHECK(before - free_memory() >= size);
  for (int i = 0; i < 2; i++) {
    OK(hipMemMap(start + i * size, size, 0, handle, 0));
    OK(hipMemSetAccess(start + i * size, size, &access, 1));
    if (i == 0) OK(hipMemset(start, 0x33, size));
    CHECK(device_bytes_are(start + i * size, size, 0x33));
    OK(hipMemUnmap(start + i * size, size));
  }
  OK(hipMemRelease(handle));
  OK(hipMemAddressFree(start, 2 * size));
  puts("mapped");
}

SCENARIO(map_address_again) {
  char *start;
  OK(hipMemAddressReserve((void **)&start, 2 * MIB, 0, NULL, 0));
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location.type = hipMemLocationTypeDevice};
  hipMemAccessDesc access = {.location = properties.location, .flags = hipMemAccessFlagsProtReadWrite};
  for (int i = 0; i < 2; i++) {
    hipMemGenericAllocationHandle_t handle;
    OK(hipMemCreate(&handle, 2 * MIB, &properties, 0));
    OK(hipMemMap(start, 2 * MIB, 0, handle, 0));
    OK(hipMemSetAccess(start, 2 * MIB, &access, 1));
    OK(hipMemUnmap(start, 2 * MIB));
    OK(hipMemRelease(handle));
  }
}

SCENARIO(register_unmapped) {
  void *gone = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(hipHostRegister(gone, MIB, 0) != hipSuccess);
}

SCENARIO(copy_to_unmapped) {
  char *device = device_memory(MIB), *host = mmap(NULL, MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(hipHostRegister(host, MIB, 0));
  hipStream_t stream = new_stream();
  OK(mprotect(host, MIB, PROT_NONE));
  OK(hipMemcpyAsync(host, device, MIB, hipMemcpyDeviceToHost, stream));
  hipStreamSynchronize(stream);
}

// The module's variable works. The launch is not waited for, and must be a skip all the same.
SCENARIO(own_kernel) {
  hiprtcProgram program;
  OK(hiprtcCreateProgram(&program, "__device__ int counter = 41; extern \"C\" __global__ void bump() { counter++; }",
                         "bump.hip", 0, NULL, NULL));
  OK(hiprtcCompileProgram(program, 0, NULL));
  size_t size;
  OK(hiprtcGetCodeSize(program, &size));
  char *code = malloc(size);
  OK(hiprtcGetCode(program, code));

  hipModule_t module;
  hipDeviceptr_t counter;
  int value;
  OK(hipModuleLoadData(&module, code));
  OK(hipModuleGetGlobal(&counter, &size, module, "counter"));
  OK(hipMemcpyDtoH(&value, counter, size));
  printf("counter %d\n", value);
  hipFunction_t bump;
  OK(hipModuleGetFunction(&bump, module, "bump"));
  OK(hipModuleLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

SCENARIO(pool_allocation) {
  hipStream_t stream = new_stream();
  void *memory = NULL;
  device_memory(64);
  printf("pool %s\n", hipMallocAsync(&memory, 64, stream) == hipSuccess && memory ? "works" : "fails");
  _exit(0); // What HIP does at exit after a refusal is not under test.
}

SCENARIO(large_placement) {
  size_t before = free_memory();
  char *exact = device_memory(4 * GIB);
  CHECK(before - free_memory() >= 4 * GIB);
  OK(hipFree(exact));
  device_memory(5 * GIB);
  printf("took %zu GiB\n", (before - free_memory()) / GIB);
}

SCENARIO(device_traits) {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  printf("pageable %d, large BAR %d, fresh memory %s\n", properties.pageableMemoryAccess, properties.isLargeBar,
         device_bytes_are(device_memory(MIB), MIB, 0) ? "zero" : "dirty");
}

SCENARIO(host_touches_device) { *(volatile char *)device_memory(PAGE) = 1; }

// One stale read in several tries is enough: the reading thread can itself be held up.
SCENARIO(unsynchronised_read) {
  hipStream_t stream = new_stream();
  char *device = device_memory(MIB), *host = pinned_memory(MIB);
  bool stale = false;
  for (int value = 1; value <= 12 && !stale; value++) {
    OK(hipMemsetAsync(device, value, MIB, stream));
    OK(hipMemcpyAsync(host, device, MIB, hipMemcpyDeviceToHost, stream));
    usleep(2000);
    stale = *(volatile char *)host != value;
    OK(hipStreamSynchronize(stream));
    CHECK(all_bytes_are(host, MIB, value));
  }
  CHECK(stale);
}
