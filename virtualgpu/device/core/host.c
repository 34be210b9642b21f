#include "host.h"

#include "notes.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void *granted(void *block, size_t size) {
  if (!block) note_error("was refused %zu bytes of heap by the host", size);
  return block;
}

void *host_allocate(size_t size) { return granted(calloc(1, size), size); }

void *host_resize(void *block, size_t size) { return granted(realloc(block, size), size); }

void *host_mmap(void *address, size_t size, int protection, int flags, int descriptor, uint64_t offset) {
  return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)descriptor, offset);
}

static char *mapped(void *start, size_t size) {
  if (start == MAP_FAILED) {
    note_error("was refused %zu KiB of address space by the host (%s): check ulimit -v, vm.overcommit_memory and "
               "vm.max_map_count",
               size / KIB, strerror(errno));
  }
  return start;
}

char *host_map(uintptr_t address, size_t size, int protection, int flags) {
  return mapped(host_mmap((void *)address, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), size);
}

char *host_map_file(int descriptor, uint64_t offset, size_t size) {
  char *start = mapped(host_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset), size);
  madvise(start, size, MADV_DONTFORK);
  madvise(start, size, MADV_DONTDUMP);
  return start;
}

void host_unmap(void *start, size_t size) {
  if (size > 0 && syscall(SYS_munmap, start, size) != 0) note_error("could not unmap memory: %s", strerror(errno));
}

int host_open(const char *path, int flags) { return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0); }

int host_create_file(const char *name) {
  int descriptor = memfd_create(name, MFD_CLOEXEC);
  if (descriptor < 0) note_error("was refused a file by the host (%s): check ulimit -n", strerror(errno));
  return descriptor;
}

void host_resize_file(int descriptor, uint64_t size) {
  // Passing the limit raises SIGXFSZ, which would look like a crash of the program.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
    note_error("keeps its memory in a sparse file, which has outgrown the limit on a file's size: check ulimit -f");
  }
  if (ftruncate(descriptor, (off_t)size) != 0) note_error("could not resize a file in memory: %s", strerror(errno));
}

struct file_id host_file_id(int descriptor) {
  int saved = errno;
  struct stat status;
  bool is_open = syscall(SYS_fstat, descriptor, &status) == 0;
  errno = saved;
  return is_open ? (struct file_id){status.st_dev, status.st_ino} : (struct file_id){0, 0};
}

pthread_t host_start_thread(void *(*run)(void *), void *argument) {
  // A GPU takes none of the program's signals, so the thread starts with all blocked but those of its own faults.
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  int failure = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (failure) note_error("was refused a thread by the host (%s): check the limit on processes", strerror(failure));
  return thread;
}

static struct timespec timespec_of(uint64_t time) {
  return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

uint64_t host_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

void host_sleep(uint64_t duration) {
  struct timespec left = timespec_of(duration);
  while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

void host_await_change(uint32_t *word, uint32_t seen, uint64_t deadline) {
  int saved = errno;
  struct timespec until = timespec_of(deadline);
  syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, seen, deadline == NO_DEADLINE ? NULL : &until, NULL,
          FUTEX_BITSET_MATCH_ANY);
  errno = saved;
}

void host_announce_change(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0); }

bool host_range_is_mapped(uintptr_t start, size_t size) { return syscall(SYS_msync, start, size, MS_ASYNC) == 0; }

// The kernel reads the new signal mask before it rejects the operation, so this probes an address and changes nothing.
static bool page_is_readable(uintptr_t page) {
  return page != 0 && (syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT);
}

bool host_range_is_readable(uintptr_t start, size_t size) {
  return host_range_is_mapped(start, size) && page_is_readable(start) && page_is_readable(start + size - PAGE);
}

// number_in_file gives the number after label in a small file, or -1 if there is none.
static int64_t number_in_file(const char *path, const char *label) {
  char text[4096];
  int descriptor = host_open(path, O_RDONLY);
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
