// Gets memory, threads and time from the host.
#include "model.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void *granted(void *block, size_t size) {
  if (!block) note_error("was refused %zu bytes of heap by the host", size);
  return block;
}

void *host_allocate(size_t size) { return granted(calloc(1, size), size); }

void *host_resize(void *block, size_t size) { return granted(realloc(block, size), size); }

char *host_map(uintptr_t address, size_t size, int protection, int flags) {
  void *start = mmap((void *)address, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    note_error("was refused %zu KiB of address space by the host (%s): check ulimit -v, vm.overcommit_memory and "
               "vm.max_map_count",
               size / KIB, strerror(errno));
  }
  return start;
}

char *host_map_aligned(size_t size, size_t alignment, int protection) {
  size_t padding = alignment - PAGE;
  char *padded = host_map(0, size + padding, protection, MAP_PRIVATE);
  size_t lead = round_up((uintptr_t)padded, alignment) - (uintptr_t)padded;
  host_unmap(padded, lead);
  host_unmap(padded + lead + size, padding - lead);
  return padded + lead;
}

void host_unmap(void *start, size_t size) {
  if (size > 0 && munmap(start, size) != 0) note_error("could not unmap memory: %s", strerror(errno));
}

pthread_t host_start_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  int failure = pthread_create(&thread, NULL, run, argument);
  if (failure) note_error("was refused a thread by the host (%s): check the limit on processes", strerror(failure));
  return thread;
}

uint64_t host_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

void host_sleep(uint64_t duration) {
  struct timespec left = {.tv_sec = duration / SECOND, .tv_nsec = duration % SECOND};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

// The kernel reads the new signal mask before it rejects the operation, so this probes an address and changes nothing.
static bool page_is_readable(uintptr_t page) {
  return page != 0 && (syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT);
}

bool host_range_is_readable(uintptr_t start, size_t size) {
  if (size == 0 || start + size < start) return false;
  uintptr_t first = round_down(start, PAGE), last = round_down(start + size - 1, PAGE);
  if (!page_is_readable(first)) return false;
  return first == last || (page_is_readable(last) && msync((void *)first, last - first, MS_ASYNC) == 0);
}

// number_in_file gives the number after label in a small file, or -1 if there is none.
static int64_t number_in_file(const char *path, const char *label) {
  char text[4096];
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return -1;
  ssize_t length = read(descriptor, text, sizeof text - 1);
  close(descriptor);
  text[length > 0 ? length : 0] = '\0';
  char *number = strstr(text, label);
  if (!number) return -1;
  number += strlen(label);
  number += strspn(number, " \t");
  number[strcspn(number, " \n")] = '\0';
  return note_number(number);
}

static uint64_t room_on_host(void) {
  int64_t available = number_in_file("/proc/meminfo", "MemAvailable:");
  uint64_t room = available < 0 ? UINT64_MAX : available * KIB;
  int64_t limit = number_in_file("/sys/fs/cgroup/memory.max", "");
  if (limit < 0) limit = number_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "");
  int64_t resident = number_in_file("/proc/self/status", "VmRSS:");
  if (limit >= 0 && resident >= 0) room = smaller(room, limit - smaller(limit, resident * KIB));
  return room;
}

void host_require_room(char *start, size_t size) {
  // The kernel's answer to a shortage is SIGKILL, which would look like a crash. Looking reads three files, so it is
  // done once for each stride of bytes written, and asks for enough to last until the next time.
  static const size_t stride = 32 * MIB;
  static size_t written;
  size_t before = __atomic_fetch_add(&written, size, __ATOMIC_RELAXED);
  if (before / stride == (before + size) / stride) return;
  unsigned char is_resident = 0;
  if (mincore((void *)round_down((uintptr_t)start, PAGE), PAGE, &is_resident) == 0 && (is_resident & 1)) return;
  if (room_on_host() < 4 * stride) note_error("has no host memory left for the data that the program writes to it");
}
