// An audit library for glibc's dynamic loader (see rtld-audit(7)). It is loaded into every process of a command. It
// makes the process find the cell's runtime and no other, and announces each HIP call, whether that comes from the
// program, from a shared library or through dlsym. attach.go describes its variables.
//
// It uses no C library, because it must load under the host's loader and under that of any Debian root.
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PATH_SIZE = 4096, EVENT_FD = 900 }; // the descriptor is attach.EventFD

static long call_kernel(long number, long a, long b, long c) {
  long result;
  __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  return result;
}

// Returns what follows the prefix, or NULL if the text does not start with it.
static const char *after(const char *text, const char *prefix) {
  if (!text || !prefix) return NULL;
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static bool equal(const char *a, const char *b) {
  const char *rest = after(a, b);
  return rest && !*rest;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    if (after(text, *prefixes)) return true;
  return false;
}

static const char *base_name(const char *path) {
  const char *base = path;
  for (; *path; path++)
    if (*path == '/') base = path + 1;
  return base;
}

// Copies the text up to its end or the stop, as far as it fits before the limit, and returns the new end.
static char *append(char *to, const char *limit, const char *text, char stop) {
  while (*text && *text != stop && to + 1 < limit) *to++ = *text++;
  *to = 0;
  return to;
}

static int argument_count;
static char **arguments, **environment;
static const char *library_dirs, *root_loader, *packages_dir, *own_program, *virtual_gpu;
static bool root_is_newer, under_root_loader, has_started, reports;

static const char *variable(const char *name_and_sign) {
  for (char **setting = environment; *setting; setting++)
    if (after(*setting, name_and_sign)) return after(*setting, name_and_sign);
  return NULL;
}

// The pipe is opened anew if a parent closed it, as Python does for its children.
static bool open_events(const char *path) {
  if (!path) return false;
  if (call_kernel(SYS_fcntl, EVENT_FD, F_GETFD, 0) >= 0) return true;
  long opened = call_kernel(SYS_open, (long)path, O_WRONLY, 0);
  if (opened < 0) return false;
  bool moved = call_kernel(SYS_dup2, opened, EVENT_FD, 0) >= 0;
  call_kernel(SYS_close, opened, 0, 0);
  return moved;
}

__attribute__((constructor)) static void start(int count, char **words, char **settings) {
  argument_count = count;
  arguments = words;
  environment = settings;
  library_dirs = variable("HIPMATRIX_LIBRARY_DIRS=");
  root_loader = variable("HIPMATRIX_LOADER=");
  root_is_newer = variable("HIPMATRIX_ROOT_IS_NEWER=");
  packages_dir = variable("HIPMATRIX_PACKAGES=");
  own_program = variable("HIPMATRIX_PROGRAM=");
  virtual_gpu = variable("HIPMATRIX_PRELOAD=");
  reports = open_events(variable("HIPMATRIX_EVENT_PATH="));
}

// Events

static char *append_number(char *to, const char *limit, unsigned long number) {
  char digits[24];
  char *first = digits + sizeof digits - 1;
  *first = 0;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  return append(to, limit, first, 0);
}

// Writes one event with one field, whose value is the text, followed by the number unless that is 0.
static void report(const char *event, const char *field, const char *text, unsigned number) {
  if (!reports) return;
  char line[512];
  const char *limit = line + sizeof line - 8;
  char *end = append(append(line, limit, "{\"event\":\"", 0), limit, event, 0);
  end = append(end, limit, "\",\"thread\":", 0);
  end = append_number(end, limit, (unsigned long)call_kernel(SYS_gettid, 0, 0, 0));
  end = append(append(end, limit, ",\"", 0), limit, field, 0);
  end = append(append(end, limit, "\":\"", 0), limit, text, 0);
  if (number) end = append_number(end, limit, number);
  end = append(end, line + sizeof line, "\"}\n", 0);
  call_kernel(SYS_write, EVENT_FD, (long)line, end - line);
}

// Finding libraries

static const char *const hip_libraries[] = {"libamdhip64.so", "libhiprtc.so", NULL};
static const char *const runtime_libraries[] = {"libamdhip64.so", "libhiprtc", "libhsa-runtime64.so", "libamd_comgr.so", NULL};
static const char *const rocm_libraries[] = {"libhip", "libroc", "librccl", "libMIOpen", NULL};
// These must match the loader in use, so the host's loader keeps the host's.
static const char *const system_libraries[] = {"ld-linux", "libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so",
                                               "libutil.so", "libresolv.so", "libstdc++.so", "libgcc_s.so", NULL};
// These may load the runtime long after they have started.
static const char *const interpreters[] = {"python", "pypy", "julia", "ruby", "node", "lua", NULL};

// The loader calls this under its lock, and copies the path.
static char found_path[PATH_SIZE];

static const char *next_dir(const char *dirs) {
  while (*dirs && *dirs != ':') dirs++;
  return *dirs ? dirs + 1 : NULL;
}

// Leaves in found_path the place of the library in the cell or, if there is none, a place where it is not.
static bool find_in_cell(const char *name) {
  const char *limit = found_path + sizeof found_path;
  for (const char *dir = library_dirs; dir; dir = next_dir(dir)) {
    append(append(append(found_path, limit, dir, ':'), limit, "/", 0), limit, name, 0);
    if (call_kernel(SYS_access, (long)found_path, F_OK, 0) == 0) return true;
  }
  return false;
}

static bool lies_in_cell(const char *path) {
  char dir[PATH_SIZE];
  for (const char *rest = library_dirs; rest; rest = next_dir(rest)) {
    append(dir, dir + sizeof dir, rest, ':');
    if (after(after(path, dir), "/")) return true;
  }
  return false;
}

static const char *executable(void) {
  static char path[PATH_SIZE];
  if (!*path) call_kernel(SYS_readlink, (long)"/proc/self/exe", (long)path, sizeof path - 1);
  return path;
}

// Starts the process again under the root's loader, or ends it if its own code has begun to run.
static void move_to_root_loader(void) {
  if (!has_started) {
    const char *words[argument_count + 5];
    words[0] = root_loader;
    words[1] = "--argv0";
    words[2] = arguments[0];
    words[3] = executable();
    for (int i = 1; i <= argument_count; i++) words[3 + i] = arguments[i];
    call_kernel(SYS_execve, (long)root_loader, (long)words, (long)environment);
  }
  report("error", "text", "a program of the host loads the runtime too late to get the newer C library that this "
         "release needs: build it with the cell's compiler, or give it to try by itself", 0);
  call_kernel(SYS_exit_group, 127, 0, 0);
}

static bool contains(const char *text, const char *part) {
  for (; *text; text++)
    if (after(text, part)) return true;
  return false;
}

// Starts the process again if its parent has put a library of its own in the place of the virtual GPU, as a test does
// that sets LD_PRELOAD. It would otherwise find no device, and the release would get the blame. It then has both.
static void keep_virtual_gpu(void) {
  const char *preloaded = variable("LD_PRELOAD=");
  if (!virtual_gpu || !*virtual_gpu || (preloaded && contains(preloaded, virtual_gpu))) return;
  if (after(base_name(executable()), "ld-")) return; // A loader that was run by name has taken some of the arguments.
  char both[4 * PATH_SIZE];
  const char *limit = both + sizeof both;
  char *end = append(append(both, limit, "LD_PRELOAD=", 0), limit - PATH_SIZE, preloaded ? preloaded : "", 0);
  append(append(end, limit, ":", 0), limit, virtual_gpu, 0);
  int count = 0;
  while (environment[count]) count++;
  const char *settings[count + 2];
  const char **next = settings;
  for (int i = 0; i < count; i++)
    if (!after(environment[i], "LD_PRELOAD=")) *next++ = environment[i];
  next[0] = both;
  next[1] = NULL;
  call_kernel(SYS_execve, (long)executable(), (long)arguments, (long)settings);
}

// These are the bits of an object's cookie.
enum { IN_CELL = 1, IS_HIP = 2 };

EXPORT unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

EXPORT void la_preinit(uintptr_t *cookie) {
  (void)cookie;
  has_started = true;
}

// The loader introduces itself right after the program, before it looks for any library.
static void meet_loader(const char *path) {
  keep_virtual_gpu();
  if (!root_loader) return;
  under_root_loader = equal(path, root_loader) || equal(base_name(executable()), base_name(root_loader));
  if (under_root_loader) return;
  bool may_load_runtime = starts_with_any(base_name(executable()), interpreters) || equal(executable(), own_program);
  if (after(executable(), packages_dir) || (root_is_newer && may_load_runtime)) move_to_root_loader();
}

EXPORT unsigned la_objopen(struct link_map *object, Lmid_t name_space, uintptr_t *cookie) {
  static int opened;
  (void)name_space;
  if (++opened == 2) meet_loader(object->l_name);
  bool is_hip = starts_with_any(base_name(object->l_name), hip_libraries);
  *cookie = (lies_in_cell(object->l_name) ? IN_CELL : 0) | (is_hip ? IS_HIP : 0);
  return is_hip ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *requester, unsigned stage) {
  const char *base = base_name(name);
  if (stage != LA_SER_ORIG || !library_dirs) return (char *)name;
  bool found = find_in_cell(base);
  if (starts_with_any(base, runtime_libraries) || (found && starts_with_any(base, rocm_libraries))) {
    if (found && root_is_newer && !under_root_loader) move_to_root_loader();
    return found_path;
  }
  bool for_cell = (*requester & IN_CELL) && !starts_with_any(base, system_libraries);
  return found && base == name && (under_root_loader || for_cell) ? found_path : (char *)name;
}

// Tracing calls

// One signature forwards any function under the x86-64 calling convention: it names every argument register, and more
// of the stack than any HIP function takes. No HIP function has eight floating-point arguments, so the last of those
// registers carries the number of the function.
typedef struct { long words[24]; } stack_arguments;
#define PARAMETERS long a, long b, long c, long d, long e, long f, double x0, double x1, double x2, double x3, \
                   double x4, double x5, double x6, double slot, stack_arguments rest

#define SLOTS 1024
enum { STUB_SIZE = 16 };
static struct {
  uintptr_t address;
  char name[96];
  bool has_status;
} functions[SLOTS];

__attribute__((used)) static long forward(PARAMETERS) {
  int i = (int)slot;
  report("call", "call", functions[i].name, 0);
  long result = ((long (*)(PARAMETERS))functions[i].address)(a, b, c, d, e, f, x0, x1, x2, x3, x4, x5, x6, 0, rest);
  unsigned status = functions[i].has_status ? (unsigned)result : 0;
  report("return", "status", status ? "error " : functions[i].has_status ? "hipSuccess" : "returned", status);
  return result;
}

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)
extern const char stubs[] __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n.balign 16\nstubs:\n.set slot, 0\n.rept " NUMBER(SLOTS) "\n"
        "movl $slot, %r11d\ncvtsi2sd %r11d, %xmm7\njmp forward\n.balign 16\n.set slot, slot + 1\n.endr\n.popsection");

static const char *const without_status[] = {"__", "hipGetError", "hiprtcGetError", "hipApiName", "hipKernelNameRef",
                                             "hipCreateChannelDesc", "hipGetStreamDeviceId", NULL};

EXPORT uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *in, unsigned *flags,
                              const char *name) {
  (void)index;
  *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
  bool is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && (after(name, "hip") || after(name, "__hip"));
  if (!reports || !is_function || !(*in & IS_HIP) || (*from & IS_HIP)) return symbol->st_value;
  for (size_t i = 0; i < COUNT(functions); i++) {
    uintptr_t holder = 0; // threads may bind at the same time, and all write the same name
    if (__atomic_compare_exchange_n(&functions[i].address, &holder, symbol->st_value, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST) || holder == symbol->st_value) {
      append(functions[i].name, functions[i].name + sizeof functions[i].name, name, 0);
      functions[i].has_status = !starts_with_any(name, without_status);
      return (uintptr_t)(stubs + i * STUB_SIZE);
    }
  }
  return symbol->st_value;
}
