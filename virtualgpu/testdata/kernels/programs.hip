// Kernels of the kinds that programs have. programs.c launches them and checks what they leave.

#define APART __device__ __attribute__((noinline))

KERNEL saxpy(u32 count, f32 a, const f32 *x, f32 *y) {
  if (ITEM < count) y[ITEM] = a * x[ITEM] + y[ITEM];
}

KERNEL coordinates(u32 *out) {
  u32 x = ITEM;
  u32 y = blockIdx.y * blockDim.y + threadIdx.y;
  u32 z = blockIdx.z * blockDim.z + threadIdx.z;
  out[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] += x | y << 8 | z << 16;
}

KERNEL sum_in_shared(const u32 *in, u32 *sums) {
  extern __shared__ u32 partial[];
  partial[threadIdx.x] = in[ITEM];
  for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// Neighbouring and distant elements of shared memory are moved two at a time.
template <class T> __device__ void exchange_in_shared(T *data) {
  __shared__ T kept[260];
  u32 self = threadIdx.x;
  kept[self] = data[self];
  kept[self + 128] = data[self + 128];
  __syncthreads();
  u32 other = 127 - self;
  data[self] = kept[other] + 3 * kept[other + 1];
  data[self + 128] = kept[other + 64] + 5 * kept[other + 128];
}
KERNEL exchange_words(u32 *data) { exchange_in_shared(data); }
KERNEL exchange_longs(u64 *data) { exchange_in_shared(data); }

// Through a function that is not inlined, every kind of memory is reached by a flat address.
struct __attribute__((packed)) record {
  i8 a;
  i16 b;
  u8 c;
  u16 d;
  u32 e[3];
  u64 f[2];
};
APART i64 add_up(const volatile record *r) { return (i64)r->a + r->b + r->c + r->d + r->e[2] + r->f[1]; }

KERNEL read_records(const record *records, i64 *sums) {
  __shared__ record in_shared[70];
  record on_stack = records[ITEM];
  in_shared[ITEM] = records[ITEM];
  __syncthreads();
  sums[3 * ITEM] = add_up(&records[ITEM]);
  sums[3 * ITEM + 1] = add_up(&on_stack);
  sums[3 * ITEM + 2] = add_up(&in_shared[ITEM]);
}

typedef i16 short_pair __attribute__((ext_vector_type(2)));

// This loads into and stores from the halves of registers.
KERNEL pair_up(const i8 *bytes, const i16 *shorts, short_pair *pairs, i16 *uppers) {
  short_pair first = {bytes[ITEM], shorts[ITEM]};
  short_pair second = {shorts[ITEM + 64], bytes[ITEM + 64]};
  short_pair product = first * second;
  pairs[ITEM] = product;
  uppers[ITEM] = product.y;
}

template <class T> __device__ void update_all(T *words, T value) {
  __atomic_fetch_add(&words[0], value, __ATOMIC_RELAXED);
  __atomic_fetch_sub(&words[1], value, __ATOMIC_RELAXED);
  __atomic_fetch_or(&words[2], value & value >> 3 & value >> 7, __ATOMIC_RELAXED);
  __atomic_fetch_xor(&words[3], value, __ATOMIC_RELAXED);
  __atomic_fetch_min(&words[4], value, __ATOMIC_RELAXED);
  __atomic_fetch_max(&words[5], value, __ATOMIC_RELAXED);
  __atomic_fetch_add(&words[7], __atomic_exchange_n(&words[6], value, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
  T old = 0;
  while (!__atomic_compare_exchange_n(&words[8], &old, old + 3 * value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
}

// The first nine words are updated in place, and the next nine by way of shared memory.
template <class T> __device__ void update_everywhere(const u64 *values, T *words) {
  __shared__ T in_shared[9];
  if (ITEM < 9) in_shared[ITEM] = words[ITEM + 9];
  __syncthreads();
  update_all(words, (T)values[ITEM]);
  update_all(in_shared, (T)values[ITEM]);
  __syncthreads();
  if (ITEM < 9) words[ITEM + 9] = in_shared[ITEM];
}
KERNEL atomics_u32(const u64 *values, u32 *words) { update_everywhere(values, words); }
KERNEL atomics_i32(const u64 *values, i32 *words) { update_everywhere(values, words); }
KERNEL atomics_u64(const u64 *values, u64 *words) { update_everywhere(values, words); }
KERNEL atomics_i64(const u64 *values, i64 *words) { update_everywhere(values, words); }

KERNEL other_atomics(u32 *counters, f32 *single, f64 *twice) {
  __shared__ f32 in_shared;
  in_shared = 0;
  __syncthreads();
  atomicInc(&counters[0], 6);
  atomicDec(&counters[1], 6);
  atomicAdd(&in_shared, 0.5f);
  atomicAdd(twice, 0.25);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(single, in_shared);
}

KERNEL shuffles(u64 *out) {
  i32 self = threadIdx.x;
  u64 *mine = out + 4 * self;
  mine[0] = __shfl_xor(self, 5, 32);
  mine[1] = __shfl_up(self, 2, 32);
  mine[2] = __shfl(self, 3, 16);
  if (self % 5 != 0) mine[3] = __ballot(self % 3 == 0);
}

APART u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
APART u32 square(u32 n) { return n * n; }

KERNEL calls(u32 *data) {
  u32 (*volatile function)(u32) = ITEM % 2 ? fibonacci : square;
  data[ITEM] = function(ITEM % 7);
}

KERNEL sort_on_stack(u32 *data) {
  u32 sorted[40];
  for (u32 count = 0; count < 40; count++) {
    u32 value = data[40 * ITEM + count];
    u32 place = count;
    for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  for (u32 i = 0; i < 40; i++) data[40 * ITEM + i] = sorted[i];
}

typedef u32 sixteen __attribute__((ext_vector_type(16)));

KERNEL index_registers(sixteen *data, u32 from, u32 to) {
  sixteen values = data[ITEM];
  asm volatile("" : "+v"(values)); // Otherwise the compiler indexes the memory.
  values[to] = values[from] + 1;
  data[ITEM] = values;
}

__constant__ u32 factors[4];
__device__ u32 total = 5;

KERNEL use_variables(u32 *out) {
  out[ITEM] = factors[ITEM] * 10;
  atomicAdd(&total, factors[ITEM]);
}

KERNEL add_amount(u32 *word, u32 amount) { *word = *word * 10 + amount; }

// No group can finish until all have started.
KERNEL meet(u32 *arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(&arrived[0], 1);
    while (atomicAdd(&arrived[0], 0) < gridDim.x) {}
  }
  __syncthreads();
  atomicAdd(&arrived[1], 1);
}

KERNEL greet(volatile u32 *flags, u32 self) {
  flags[self] = 1;
  __threadfence_system();
  while (flags[1 - self] == 0) {}
}

extern "C" __device__ void __ockl_grid_sync();

KERNEL rotate_across_grid(volatile u32 *values) {
  for (int round = 0; round < 3; round++) {
    u32 next = values[(ITEM + blockDim.x) % (gridDim.x * blockDim.x)];
    __ockl_grid_sync();
    values[ITEM] = next;
    __ockl_grid_sync();
  }
}

// Some archs' counter has only 20 bits. On those, the clock64 of 5.7 does not compile.
KERNEL spin(i64 cycles) {
  for (i64 last = __builtin_readcyclecounter(); cycles > 0;) {
    i64 now = __builtin_readcyclecounter();
    if (now > last) cycles -= now - last;
    last = now;
  }
}
