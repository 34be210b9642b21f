// Launches the kernels of programs.hip, and checks what they leave.
#include "rig.h"

#include <time.h>

// The grid is large enough to be shared among threads, and its last wave is partly idle.
SCENARIO(saxpy) {
  u32 count = 300001;
  f32 a = 2;
  f32 *x = visible(count * sizeof *x);
  f32 *y = visible((count + 1) * sizeof *y);
  for (u32 i = 0; i < count; i++) x[i] = y[i] = i;
  RUN("saxpy", LINE(count / 128 + 1, 128), &count, &a, &x, &y);
  for (u32 i = 0; i < count; i++) EQUAL(y[i], 3 * i);
  EQUAL(y[count], 0);
}

SCENARIO(coordinates) {
  enum { WIDTH = 2 * 7, HEIGHT = 3 * 5, DEPTH = 4 * 3 };
  u32 *out = visible(WIDTH * HEIGHT * DEPTH * sizeof *out);
  struct shape shape = {.grid = {2, 3, 4}, .group = {7, 5, 3}};
  RUN("coordinates", shape, &out);
  for (u32 i = 0; i < WIDTH * HEIGHT * DEPTH; i++) {
    EQUAL(out[i], i % WIDTH | i / WIDTH % HEIGHT << 8 | i / WIDTH / HEIGHT << 16);
  }
}

#define CHECK_EXCHANGE(name, Type)                                                                                     \
  do {                                                                                                                 \
    Type before[256];                                                                                                  \
    random_bytes(before, sizeof before);                                                                               \
    Type *data = memcpy(visible(sizeof before), before, sizeof before);                                                \
    RUN(name, LINE(1, 128), &data);                                                                                    \
    for (int i = 0; i < 128; i++) {                                                                                    \
      EQUAL(data[i], before[127 - i] + 3 * before[128 - i]);                                                           \
      EQUAL(data[i + 128], before[191 - i] + 5 * before[255 - i]);                                                     \
    }                                                                                                                  \
  } while (0)

SCENARIO(shared_memory) {
  u32 *in = visible(3 * 1024 * sizeof *in);
  u32 *sums = visible(3 * sizeof *sums);
  random_bytes(in, 3 * 1024 * sizeof *in);
  struct shape shape = {.grid = {3}, .group = {1024}, .shared = 1024 * sizeof *in};
  RUN("sum_in_shared", shape, &in, &sums);
  for (int i = 0; i < 3 * 1024; i++) sums[i / 1024] -= in[i];
  CHECK(all_bytes_are(sums, 3 * sizeof *sums, 0));
  CHECK_EXCHANGE("exchange_words", u32);
  CHECK_EXCHANGE("exchange_longs", u64);
}

SCENARIO(small_values) {
  struct __attribute__((packed)) {
    i8 a;
    i16 b;
    u8 c;
    u16 d;
    u32 e[3];
    u64 f[2];
  } *records = visible(70 * sizeof *records);
  u64 *sums = visible(3 * 70 * sizeof *sums);
  random_bytes(records, 70 * sizeof *records);
  RUN("read_records", LINE(1, 70), &records, &sums);
  for (int i = 0; i < 3 * 70; i++) {
    typeof(records) r = &records[i / 3];
    EQUAL(sums[i], (i64)r->a + r->b + r->c + r->d + r->e[2] + r->f[1]);
  }

  i8 *bytes = visible(128);
  i16 *shorts = visible(256), *pairs = visible(256), *uppers = visible(128);
  random_bytes(bytes, 128);
  random_bytes(shorts, 256);
  RUN("pair_up", LINE(1, 64), &bytes, &shorts, &pairs, &uppers);
  for (int i = 0; i < 64; i++) {
    EQUAL(pairs[2 * i], (i16)(bytes[i] * shorts[i + 64]));
    EQUAL(pairs[2 * i + 1], (i16)(shorts[i] * bytes[i + 64]));
    EQUAL(uppers[i], pairs[2 * i + 1]);
  }
}

// Whatever the order of the exchanges, the last value and those that they returned add up to all the values.
#define CHECK_ATOMICS(Type)                                                                                            \
  do {                                                                                                                 \
    Type *words = visible(18 * sizeof *words);                                                                         \
    words[4] = words[13] = values[0];                                                                                  \
    RUN("atomics_" #Type, LINE(1, ITEMS), &values, &words);                                                            \
    u64 sum = 0;                                                                                                       \
    Type any = 0, odd = 0, least = values[0], most = 0;                                                                \
    for (int i = 0; i < ITEMS; i++) {                                                                                  \
      Type value = values[i];                                                                                          \
      sum += value;                                                                                                    \
      any |= value & value >> 3 & value >> 7;                                                                          \
      odd ^= value;                                                                                                    \
      least = value < least ? value : least;                                                                           \
      most = value > most ? value : most;                                                                              \
    }                                                                                                                  \
    for (Type *got = words; got < words + 18; got += 9) {                                                              \
      Type want[] = {sum, -sum, any, odd, least, most, got[6], sum - got[6], 3 * sum};                                 \
      for (int i = 0; i < 9; i++) EQUAL(got[i], want[i]);                                                              \
    }                                                                                                                  \
  } while (0)

SCENARIO(atomics) {
  enum { ITEMS = 70 };
  u64 *values = visible(ITEMS * sizeof *values);
  random_bytes(values, ITEMS * sizeof *values);
  CHECK_ATOMICS(u32);
  CHECK_ATOMICS(i32);
  CHECK_ATOMICS(u64);
  CHECK_ATOMICS(i64);

  u32 *counters = visible(2 * sizeof *counters);
  f32 *single = visible(sizeof *single);
  f64 *twice = visible(sizeof *twice);
  counters[1] = 1000; // Anything above the limit goes down to the limit.
  RUN("other_atomics", LINE(2, 100), &counters, &single, &twice);
  EQUAL(counters[0], 200 % 7);
  EQUAL(counters[1], 7 - 200 % 7);
  CHECK(*single == 100 && *twice == 50);
}

SCENARIO(shuffles) {
  u64 *out = visible(4 * 128 * sizeof *out);
  RUN("shuffles", LINE(1, 128), &out);
  for (u32 self = 0; self < 128; self++) {
    u64 votes = 0;
    for (u32 lane = 0; lane < wave_size(); lane++) {
      u32 voter = self - self % wave_size() + lane;
      votes |= (u64)(voter % 5 != 0 && voter % 3 == 0) << lane;
    }
    EQUAL(out[4 * self], self ^ 5);
    EQUAL(out[4 * self + 1], self % 32 < 2 ? self : self - 2);
    EQUAL(out[4 * self + 2], self - self % 16 + 3);
    EQUAL(out[4 * self + 3], self % 5 != 0 ? votes : 0);
  }
}

static int ascending(const void *a, const void *b) { return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b); }

SCENARIO(stacks) {
  static const u32 fibonacci[] = {0, 1, 1, 2, 3, 5, 8};
  u32 *data = visible(70 * 40 * sizeof *data);
  RUN("calls", LINE(1, 70), &data);
  for (u32 i = 0; i < 70; i++) EQUAL(data[i], i % 2 ? fibonacci[i % 7] : (i % 7) * (i % 7));

  u32 want[70][40];
  random_bytes(want, sizeof want);
  memcpy(data, want, sizeof want);
  RUN("sort_on_stack", LINE(1, 70), &data);
  for (int i = 0; i < 70; i++) qsort(want[i], 40, sizeof(u32), ascending);
  CHECK(memcmp(data, want, sizeof want) == 0);
}

SCENARIO(indexed_registers) {
  u32 want[3][16], from = 11, to = 6;
  random_bytes(want, sizeof want);
  u32 *data = memcpy(visible(sizeof want), want, sizeof want);
  RUN("index_registers", LINE(1, 3), &data, &from, &to);
  for (int i = 0; i < 3; i++) want[i][to] = want[i][from] + 1;
  CHECK(memcmp(data, want, sizeof want) == 0);
}

SCENARIO(variables) {
  u32 factors[] = {3, 1, 4, 2}, total;
  u32 *out = visible(sizeof factors);
  hipDeviceptr_t address;
  size_t size;
  OK(hipModuleGetGlobal(&address, &size, module(), "factors"));
  OK(hipMemcpyHtoD(address, factors, size));
  RUN("use_variables", LINE(1, 4), &out);
  for (int i = 0; i < 4; i++) EQUAL(out[i], 10 * factors[i]);
  OK(hipModuleGetGlobal(&address, &size, module(), "total"));
  OK(hipMemcpyDtoH(&total, address, size));
  EQUAL(total, 15);
}

SCENARIO(groups_meet) {
  u32 *arrived = visible(2 * sizeof *arrived);
  RUN("meet", LINE(20, 128), &arrived);
  EQUAL(arrived[1], 20 * 128);
}

SCENARIO(streams_meet) {
  u32 *flags = visible(2 * sizeof *flags);
  struct shape shapes[] = {LINE(1, 1), LINE(1, 1)};
  for (u32 self = 0; self < 2; self++) OK(hipStreamCreate(&shapes[self].stream));
  for (u32 self = 0; self < 2; self++) START("greet", shapes[self], &flags, &self);
  OK(hipDeviceSynchronize());
  CHECK(flags[0] && flags[1]);
}

// A cycle is a nanosecond, so the kernel cannot end sooner than this.
SCENARIO(clock) {
  i64 cycles = 30 * 1000 * 1000;
  struct timespec before, after;
  kernel("spin");
  clock_gettime(CLOCK_MONOTONIC, &before);
  RUN("spin", LINE(1, 1), &cycles);
  clock_gettime(CLOCK_MONOTONIC, &after);
  CHECK((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= cycles);
}

// Before 5.7, a kernel of a module can be neither captured nor launched cooperatively.
#if HIP_VERSION >= 50700000
SCENARIO(graph) {
  u32 *word = visible(sizeof *word);
  struct shape shape = LINE(1, 1);
  hipGraph_t graph;
  hipGraphExec_t executable;
  kernel("add_amount");
  OK(hipStreamCreate(&shape.stream));
  OK(hipStreamBeginCapture(shape.stream, hipStreamCaptureModeGlobal));
  for (u32 amount = 1; amount <= 3; amount++) START("add_amount", shape, &word, &amount);
  OK(hipStreamEndCapture(shape.stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
  for (int i = 0; i < 2; i++) OK(hipGraphLaunch(executable, shape.stream));
  OK(hipStreamSynchronize(shape.stream));
  EQUAL(*word, 123123);
}

SCENARIO(cooperative) {
  enum { GROUPS = 7, ITEMS = 128 };
  u32 *values = visible(GROUPS * ITEMS * sizeof *values);
  for (u32 i = 0; i < GROUPS * ITEMS; i++) values[i] = i;
  void *arguments[] = {&values};
  OK(hipModuleLaunchCooperativeKernel(kernel("rotate_across_grid"), GROUPS, 1, 1, ITEMS, 1, 1, 0, NULL, arguments));
  OK(hipDeviceSynchronize());
  for (u32 i = 0; i < GROUPS * ITEMS; i++) EQUAL(values[i], (i + 3 * ITEMS) % (GROUPS * ITEMS));
}
#endif

SCENARIO(memory_is_bounded) {
  u32 count = 0;
  f32 a = 0;
  void *nothing = NULL;
  RUN("saxpy", LINE(10000, 64), &count, &a, &nothing, &nothing);
  size_t before = peak_resident_mib();
  RUN("saxpy", LINE(2000000, 64), &count, &a, &nothing, &nothing);
  CHECK(peak_resident_mib() <= before + 4);
}
