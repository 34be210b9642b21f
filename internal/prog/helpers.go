package prog

// The longer pieces of C++ in supports. Each does what package process or runner does for a running program.

const compilerSupport = `static hiprtcResult result;
#define RTC_EXPECT(call, condition) do { \
    result = (call); \
    if (!(condition)) { \
      printf("%s gave %s; expected %s\n", #call, hiprtcGetErrorString(result), #condition); \
      fflush(stdout); \
      exit(failure); \
    } \
  } while (0)
#define RTC_OK(call) RTC_EXPECT(call, result == HIPRTC_SUCCESS)
`

const wordsSupport = `// A new array of 64-bit words, which passes for a pointer of any type.
struct Words {
  int64_t *first;
  template <class T> operator T *() const { return (T *)first; }
  explicit operator int64_t() const { return (int64_t)first; }
};
template <class... Values> static Words words(Values... values) {
  return {new int64_t[sizeof...(values)]{(int64_t)values...}};
}
`

const childSupport = `// The second process is forked before the runtime starts, which does not survive a fork, and waits for its errand.
struct Errand {
  void (*work)(const void *handle);
  int failure;
  char handle[64];
};
static int errands[2];
static void fork_child() {
  pid_t child = pipe(errands) ? -1 : fork();
  if (child < 0) perror("no second process"), exit(77);
  if (child > 0) return;
  Errand errand;
  close(errands[1]);
  if (read(errands[0], &errand, sizeof errand) != sizeof errand) _exit(0);
  failure = errand.failure;
  errand.work(errand.handle);
  exit(0);
}
static void in_child(const void *handle, void (*work)(const void *)) {
  Errand errand = {work, failure, {}};
  int end;
  memcpy(errand.handle, handle, sizeof errand.handle);
  if (write(errands[1], &errand, sizeof errand) < 0 || wait(&end) < 0) perror("no second process"), exit(77);
  if (WIFSIGNALED(end)) raise(WTERMSIG(end));
  if (end) exit(WEXITSTATUS(end));
}
`

const reuseSupport = `// Overwrites freed blocks of every small size, as an application's own allocations would.
static void reuse_heap() {
  static std::vector<std::vector<int>> blocks;
  blocks.reserve(128);
  for (size_t size = 16; size <= 2048; size += 16) blocks.emplace_back(size / sizeof(int), 1);
  blocks.clear();
}
`

const outputIncludes = "#include <string>\n#include <sys/mman.h>\n#include <unistd.h>\n"

const outputSupport = `// Collects the standard output in a file in memory, and passes it on when the capture or the program ends.
static int real_output = -1;
static std::string end_capture() {
  if (real_output < 0) return "";
  fflush(stdout);
  std::string text(lseek(1, 0, SEEK_CUR), 0);
  if (pread(1, &text[0], text.size(), 0) < 0) text.clear();
  dup2(real_output, 1);
  real_output = -1;
  fputs(text.c_str(), stdout);
  return text;
}
static void capture_output() {
  if (real_output >= 0) return;
  fflush(stdout);
  real_output = dup(1);
  if (dup2(memfd_create("output", 0), 1) < 0) perror("cannot capture the output"), exit(77);
  atexit([] { end_capture(); });
}
static int64_t times_printed(const std::string &wanted) {
  std::string text = end_capture();
  int64_t times = 0;
  for (size_t at = 0; (at = text.find(wanted, at)) < text.size(); at += wanted.size()) times++;
  return times;
}
`

const apuSupport = `// HIP tells an APU only from 6.2 on, so hipmatrix sets this variable from the driver's topology. Set it by hand elsewhere.
static int on_apu() {
  const char *value = getenv("` + APUVariable + `");
  return value && *value;
}
`
