// Kernels that fail, that are refused, or that the virtual GPU remarks on. endings.c launches them.

KERNEL store(u32 *word) { *word = 1; }

KERNEL insist(u32 holds) {
  if (!holds) __assert_fail("holds", "endings.hip", 1, "insist");
}

KERNEL keep_reading(volatile u32 *started, volatile u32 *word) {
  *started = 1;
  while (*word != 12345) {}
}

// These bits are s_code_end on gfx11.
KERNEL illegal() { asm volatile(".long 0xbf9f0000"); }
// These are two moves in a dual instruction, which the assembler refuses for waves of 64.
KERNEL dual() { asm volatile(".long 0xca10000c, 0x80" ::: "v0", "v1"); }
KERNEL unlisted_instruction() { asm volatile("v_cubeid_f32 v0, v0, v0, v0" ::: "v0"); }
KERNEL unlisted_modifier() { asm volatile("v_mad_u32_u24 v0, v0, v0, v0 clamp" ::: "v0"); }
KERNEL unlisted_mode() { asm volatile("s_setreg_imm32_b32 hwreg(1, 0, 2), 3"); }

KERNEL read_shared(u32 *word) {
  extern __shared__ volatile u32 words[];
  *word = words[*word];
}

KERNEL approximate(f32 *value) { *value = __builtin_amdgcn_sinf(*value); }
KERNEL divide(f32 *values) { values[0] /= values[1]; }
KERNEL multiply(f32 *values) { values[0] *= values[1]; }

// This lacks a barrier, but is right if the waves run in their order.
KERNEL race(u32 *wrong) {
  __shared__ volatile u32 from_first_wave;
  if (threadIdx.x == 0) from_first_wave = blockIdx.x + 1;
  if (threadIdx.x == 255 && from_first_wave != blockIdx.x + 1) *wrong = 1;
}

KERNEL count_for_ever(volatile u64 *count) {
  for (;;) *count = *count + 1;
}

KERNEL count_up_to(volatile u64 *count, u64 limit) {
  for (u64 i = 0; i < limit; i++) *count = i;
}

KERNEL use_stack(u32 *word) {
  volatile u8 bytes[100000];
  bytes[*word] = 5;
  *word = bytes[*word];
}
