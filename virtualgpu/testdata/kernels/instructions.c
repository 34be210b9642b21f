// Compares what the rows of instructions.h give on the virtual GPU with what they should.
#include "rig.h"

#include <math.h>

#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define WITHIN(value, least, most) LEAST(MOST(value, least), most)
#define LOW(word) ((i16)(word))
#define HIGH(word) ((i16)((word) >> 16))
#define PAIR(lower, upper) ((u16)(lower) | (u32)(upper) << 16)
#define WITH_SCC(word, scc) ((u32)(word) | (u64)(scc) << 32)
#define FROM(other) ((u32)in[4 * (other)])
#define MOVED(other, otherwise) ((int)(other) >= 0 && active >> ((other)&63) & 1 ? FROM((other)&63) : (otherwise))

static u32 picked(u32 a, u32 b, u32 picks) {
  u8 choices[256];
  memset(choices, 0xff, sizeof choices);
  memcpy(choices, (u32[]){b, a}, 8);
  for (int i = 0; i < 4; i++) choices[8 + i] = (i8)choices[2 * i + 1] < 0 ? 0xff : 0;
  choices[12] = 0;
  u32 result = 0;
  for (int place = 24; place >= 0; place -= 8) result = result << 8 | choices[(u8)(picks >> place)];
  return result;
}

static i64 dot(u32 a, u32 b, int width, bool a_is_signed, bool b_is_signed) {
  i64 sum = 0;
  for (int unused = 32 - width; unused >= 0; unused -= width) {
    i64 x = a_is_signed ? (i64)((i32)(a << unused) >> (32 - width)) : a << unused >> (32 - width);
    i64 y = b_is_signed ? (i64)((i32)(b << unused) >> (32 - width)) : b << unused >> (32 - width);
    sum += x * y;
  }
  return sum;
}

// pushed gives the a of the highest active lane within reach whose b is the address of a lane, or else 0.
static u32 pushed(const u64 *in, u64 active, int lane, int reach) {
  int first = lane - lane % reach;
  for (int other = first + reach - 1; other >= first; other--) {
    if (active >> other & 1 && (int)((u32)in[4 * other + 1] / 4 % reach) == lane - first) return FROM(other);
  }
  return 0;
}

static f16 fused(u16 a, u16 b, u16 c) { return fma(f16_of(a), f16_of(b), f16_of(c)); }

static f16 toward_zero(f32 value) {
  if (!isfinite(value) || value == 0) return value;
  f64 step = fmax(ldexp(1, ilogbf(value) - 10), 0x1p-24);
  return WITHIN(trunc(value / step) * step, -65504, 65504);
}

static u32 canonical_halves(u32 word) { return PAIR(bits_of_f16(f16_of(word)), bits_of_f16(f16_of(word >> 16))); }

static void compare(const char *text, const u64 *inputs, int lane, u64 got, u64 want) {
  if (got == want) return;
  fprintf(stderr, "%s\ngives %#llx in lane %d, want %#llx, from A = %#llx, B = %#llx, C = %#llx, D = %#llx\n", text,
          got, lane, want, inputs[0], inputs[1], inputs[2], inputs[3]);
  _exit(1);
}

static void check_lane(const u64 *in, const u64 *out, u64 active, int lane) {
  const char *arch = getenv("HIPMATRIX_VGPU_ARCH");
  const int GENERATION = arch[3] == '9' ? 9 : 10 + arch[4] - '0';
  const int LANES = wave_size();
  const bool PACKS_SINGLES = strcmp(arch, "gfx90a") == 0 || strcmp(arch, "gfx942") == 0;
  const u64 *inputs = in + 4 * lane;
  u64 A = inputs[0], B = inputs[1];
  u32 a = A, b = B, c = inputs[2], d = inputs[3];
  bool runs = lane < LANES && active >> lane & 1;
  out += lane;
#define ROW(ran, text, got, want)                                                                                      \
  compare(text, inputs, lane, got, (ran) ? (want) : 0);                                                                \
  out += 64;
#define WORD(archs, text, result) ROW((archs) && runs, text, *out, (u32)(result))
#define LONG(archs, text, result) ROW((archs) && runs, text, *out, result)
#define HALVES(archs, text, lower, upper)                                                                              \
  ROW((archs) && runs, text, canonical_halves(*out), PAIR(bits_of_f16(lower), bits_of_f16(upper)))
#define COMPILED(expression) ROW(runs, #expression, *out, (u64)(expression))
#define SCALAR(archs, text, result) ROW(archs, text, *out, result)
#include "instructions.h"
}

SCENARIO(instructions) {
  enum { MOST_ROWS = 128, ROUNDS = 40 };
  u64 *in = visible(4 * 64 * sizeof *in);
  u64 *out = visible(MOST_ROWS * 64 * sizeof *out);
  for (int round = 0; round < ROUNDS; round++) {
    u64 active = round % 2 ? interesting_bits() : ~0ull;
    for (int i = 0; i < 4 * 64; i++) in[i] = interesting_bits();
    memset(out, 0, MOST_ROWS * 64 * sizeof *out);
    START("vector_instructions", LINE(1, wave_size()), &in, &out, &active);
    RUN("scalar_instructions", LINE(64, 1), &in, &out);
    for (int lane = 0; lane < 64; lane++) check_lane(in, out, active, lane);
  }
}
