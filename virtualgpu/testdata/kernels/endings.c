// Launches the kernels of endings.hip. The test that runs a scenario judges how it ends.
#include "rig.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <time.h>

// A release either aborts at a kernel's failure or returns an error.
static void report_ending(void) {
  puts(hipGetErrorName(hipDeviceSynchronize()));
  _exit(0);
}

static int64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A failure that came at once could end the process while it is still in the launch.
static void report_late_ending(int64_t launched) {
  hipError_t status = hipDeviceSynchronize();
  CHECK(milliseconds() - launched >= 200);
  puts(hipGetErrorName(status));
  _exit(0);
}

static void store_at(void *address) {
  int64_t launched = milliseconds();
  START("store", LINE(1, 1), &address);
  report_late_ending(launched);
}

SCENARIO(exit_before_fault) {
  void *address = NULL;
  START("store", LINE(1, 1), &address);
  exit(0);
}

SCENARIO(store_at_null) { store_at(NULL); }
SCENARIO(store_at_impossible_address) { store_at((void *)0x1234567812345678); }

SCENARIO(failed_assertion) {
  u32 holds = 1;
  RUN("insist", LINE(1, 1), &holds);
  holds = 0;
  int64_t launched = milliseconds();
  START("insist", LINE(1, 1), &holds);
  report_late_ending(launched);
}

// HIP waits for kernels before it frees memory, so this takes away pages that it has only registered.
SCENARIO(unmapped_under_kernel) {
  volatile u32 *started = visible(sizeof *started);
  void *pages = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void *on_device;
  OK(hipHostRegister(pages, PAGE, hipHostRegisterMapped));
  OK(hipHostGetDevicePointer(&on_device, pages, 0));
  START("keep_reading", LINE(1, 1), &started, &on_device);
  while (!*started) hipStreamQuery(NULL);
  OK(mprotect(pages, PAGE, PROT_NONE));
  report_ending();
}

// This frees memory behind HIP's back, through ROCr.
SCENARIO(freed_under_kernel) {
  int (*free_in_rocr)(void *) = dlsym(RTLD_DEFAULT, "hsa_amd_memory_pool_free");
  volatile u32 *started = visible(sizeof *started);
  void *memory;
  OK(hipMalloc(&memory, 64 * MIB));
  START("keep_reading", LINE(1, 1), &started, &memory);
  while (!*started) hipStreamQuery(NULL);
  OK(free_in_rocr(memory));
  report_ending();
}

#define WITHOUT_ARGUMENTS(name)                                                                                        \
  SCENARIO(name) {                                                                                                     \
    START(#name, LINE(1, 1), NULL);                                                                                    \
    report_ending();                                                                                                   \
  }
WITHOUT_ARGUMENTS(illegal)
WITHOUT_ARGUMENTS(dual)
WITHOUT_ARGUMENTS(unlisted_instruction)
WITHOUT_ARGUMENTS(unlisted_modifier)
WITHOUT_ARGUMENTS(unlisted_mode)

static void print_shared_word(u32 index) {
  u32 *word = visible(sizeof *word);
  *word = index;
  struct shape shape = {.grid = {1}, .group = {1}, .shared = 1024};
  RUN("read_shared", shape, &word);
  printf("%#x\n", *word);
}

SCENARIO(fresh_shared_memory) { print_shared_word(255); }
SCENARIO(outside_shared_memory) { print_shared_word(256); }

static void print_result(const char *name, f32 a, f32 b) {
  f32 *values = visible(2 * sizeof *values);
  values[0] = a;
  values[1] = b;
  RUN(name, LINE(1, 1), &values);
  printf("%08x\n", *(u32 *)values);
}

SCENARIO(approximate) { print_result("approximate", 0.25f, 0); }
SCENARIO(divide) { print_result("divide", 3, 2); }
SCENARIO(make_denormal) { print_result("multiply", 0x1p-100f, -0x1p-40f); }
SCENARIO(use_denormal) { print_result("multiply", 0x1p-140f, 0x1p100f); }

// A program built with -ffast-math has the host flush denormals, in every thread that it goes on to start.
SCENARIO(host_flushes) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); }

SCENARIO(race) {
  u32 *wrong = visible(sizeof *wrong);
  RUN("race", LINE(16, 256), &wrong);
  puts(*wrong ? "shows" : "hidden");
}

static int working_notes(void) {
  static char notes[64 * KIB];
  ssize_t size = pread(atoi(getenv("HIPMATRIX_EVENT_FD")), notes, sizeof notes - 1, 0);
  CHECK(size >= 0);
  notes[size] = '\0';
  int count = 0;
  for (const char *note = notes; (note = strstr(note, "\"working\"")); note++) count++;
  return count;
}

// Once the loop has been recognised, no note says that it is working, however long it goes on.
SCENARIO(endless) {
  volatile u64 *count = visible(sizeof *count);
  START("count_for_ever", LINE(1, 1), &count);
  while (*count < 5000) hipStreamQuery(NULL);
  int before = working_notes();
  u64 count_before = *count;
  usleep(700 * 1000);
  while (*count == count_before) usleep(1000);
  EQUAL(working_notes(), before);
  _exit(0);
}

SCENARIO(very_long) {
  u64 *count = visible(sizeof *count);
  u64 limit = 1ull << 60;
  START("count_up_to", LINE(1, 1), &count, &limit);
  hipStreamQuery(NULL);
  for (int waited = 0; working_notes() < 2; waited++) {
    CHECK(waited < 6000);
    usleep(10 * 1000);
  }
  _exit(0);
}

SCENARIO(large_stack) {
  u32 *word = visible(sizeof *word);
  RUN("use_stack", LINE(1, 1), &word);
  EQUAL(*word, 5);
}

SCENARIO(stack_without_memory) {
  u32 *word = visible(sizeof *word);
  RUN("store", LINE(1, 1), &word);
  void *hoard;
  for (size_t size = 1024 * GIB; size >= MIB;) {
    if (hipMalloc(&hoard, size) != hipSuccess) size /= 2;
  }
  hipGetLastError();
  START("use_stack", LINE(1, 1), &word);
  report_ending();
}
