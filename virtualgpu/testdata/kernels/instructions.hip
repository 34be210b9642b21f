// Runs the rows of instructions.h. A row for other archs leaves its results alone. The test defines GENERATION.
#if defined(__gfx90a__) || defined(__gfx942__)
#define PACKS_SINGLES true
#else
#define PACKS_SINGLES false
#endif
#define LANES WAVE_SIZE
#define KEEP_SCC "\n s_cselect_b32 %[scc], 1, 0"

#define SOURCES(kind) [a] kind(a), [b] kind(b), [c] kind(c), [A] kind(A), [B] kind(B), [C] kind(C)
#define ROW(archs, statements)                                                                                         \
  if (archs) {                                                                                                         \
    u64 D = old;                                                                                                       \
    u32 d = old;                                                                                                       \
    statements;                                                                                                        \
  }                                                                                                                    \
  out += 64;

// Each lane has four inputs: three sources, and the old value of the destination.
KERNEL vector_instructions(const u64 *in, u64 *out, u64 active) {
  u64 A = in[4 * ITEM], B = in[4 * ITEM + 1], C = in[4 * ITEM + 2], old = in[4 * ITEM + 3];
  u32 a = A, b = B, c = C;
  asm volatile("" : "+v"(a)); // Lanes that are about to be switched off must have it too.
  out += ITEM;
  if (!(active >> ITEM & 1)) return;
#define WORD(archs, text, ...) ROW(archs, asm volatile(text : [d] "+&v"(d) : SOURCES("v") : "v40", "v41"); *out = d)
#define HALVES WORD
#define LONG(archs, text, ...) ROW(archs, asm volatile(text : [D] "+&v"(D) : SOURCES("v")); *out = D)
#define COMPILED(expression) ROW(true, *out = (expression))
#define SCALAR(...) out += 64;
#include "instructions.h"
#undef WORD
#undef LONG
#undef COMPILED
#undef SCALAR
}

__device__ u64 uniform(u64 value) {
  return (u32)__builtin_amdgcn_readfirstlane(value) | (u64)__builtin_amdgcn_readfirstlane(value >> 32) << 32;
}

// Here each group stands for a lane. SCC goes into the upper word of a result.
KERNEL scalar_instructions(const u64 *in, u64 *out) {
  u64 A = uniform(in[4 * ITEM]), B = uniform(in[4 * ITEM + 1]), C = uniform(in[4 * ITEM + 2]), old = 0;
  u32 a = A, b = B, c = C, scc;
  out += ITEM;
#define WORD(...) out += 64;
#define LONG(...) out += 64;
#define COMPILED(...) out += 64;
#define SCALAR(archs, text, ...)                                                                                       \
  ROW(archs, asm volatile(text KEEP_SCC : [d] "=&s"(d), [scc] "=s"(scc) : SOURCES("s") : "scc");                       \
      *out = d | (u64)scc << 32)
#include "instructions.h"
}
