// Runs vector arithmetic: fetches the sources, applies their modifiers, computes, and stores in the active lanes.
#include "vector.h"

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
const u32 isa_lane_bits[BLOCK] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                  FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

#define INLINE static inline __attribute__((always_inline))

// fetch gives the bits of a source in the block that starts at a lane. It uses room unless they are in a register.
INLINE const u32 *fetch(const struct wave *wave, const struct operand *source, unsigned first, struct block *room) {
  if (source->kind == VECTOR) return &wave->vector[source->index][first];
  u64 value = uniform_value(wave, source);
  if (source->type == MASK) {
    u32 bits = value >> first;
    EACH_OF_BLOCK(lane) room->words[lane] = (bits & isa_lane_bits[lane]) != 0;
    return room->words;
  }
  EACH_OF_BLOCK(lane) room->words[lane] = (u32)value;
  if (source->type >= U64) {
    EACH_OF_BLOCK(lane) room->words[MOST_LANES + lane] = value >> 32;
  }
  return room->words;
}

// merge copies those bits of the active lanes that are not to be kept.
INLINE void merge(u32 *to, const u32 *from, u32 active, u32 kept) {
  EACH_OF_BLOCK(lane) {
    u32 written = active & isa_lane_bits[lane] ? ~kept : 0;
    to[lane] = (to[lane] & ~written) | (from[lane] & written);
  }
}

INLINE void store(struct wave *wave, const struct operand *to, unsigned first, u32 active, const struct block *result) {
  u32 kept = to->preserves ? ~(low_bits(to->width) << to->shift) : 0;
  merge(&wave->vector[to->index][first], result->words, active, kept);
  if (to->type >= U64) merge(&wave->vector[to->index + 1][first], result->words + MOST_LANES, active, 0);
}

INLINE void store_test(struct wave *wave, const struct vector_instruction *vector, u64 bits, u64 active) {
  bits = (vector->inverts ? ~bits : bits) & active;
  set_scalar(wave, vector->mask_to.index, wave->lanes, bits);
  if (vector->sets_exec) set_scalar(wave, EXEC, wave->lanes, bits);
}

static bool is_modified(const struct operand *operand) {
  return operand->width || operand->cleared || operand->flipped || (operand->type && operand->type < U32);
}

bool isa_is_plain(const struct instruction *instruction) {
  const struct vector_instruction *vector = &instruction->vector;
  const struct arithmetic *part = &vector->parts[0];
  if (vector->part_count > 1 || vector->indexed || instruction->permutation) return false;
  if (part->clamps || part->scale || part->always_flushes || is_modified(&part->to)) return false;
  return !is_modified(&part->from[0]) && !is_modified(&part->from[1]) && !is_modified(&part->from[2]);
}

HOT static void run_plain(struct wave *wave, const struct vector_instruction *vector) {
  const struct arithmetic *part = &vector->parts[0];
  u64 active = active_lanes(wave);
  u64 bits = 0;
  struct block rooms[3], result;
  for (unsigned first = 0; first < wave->lanes; first += BLOCK) {
    u32 active_here = active >> first;
    if (!active_here) continue;
    const u32 *a = fetch(wave, &part->from[0], first, &rooms[0]);
    const u32 *b = part->source_count > 1 ? fetch(wave, &part->from[1], first, &rooms[1]) : a;
    const u32 *c = part->source_count > 2 ? fetch(wave, &part->from[2], first, &rooms[2]) : a;
    if (part->test) bits |= (u64)part->test(a, b, c) << first;
    if (!part->compute) continue;
    if (active_here == UINT32_MAX) {
      part->compute(&wave->vector[part->to.index][first], a, b, c);
    } else {
      part->compute(result.words, a, b, c);
      store(wave, &part->to, first, active_here, &result);
    }
  }
  if (part->test) store_test(wave, vector, bits, active);
}

void isa_run_plain(struct wave *wave, struct instruction *instruction) {
  if (wave->indexed || (wave->flushes & instruction->vector.parts[0].may_flush)) {
    isa_run_vector(wave, instruction);
  } else {
    run_plain(wave, &instruction->vector);
  }
}

// flush replaces denormals by zero, and gives the lanes that had one. A half must not have been widened.
static u32 flush(u32 *words, enum type type) {
  u32 *top = type == F64 ? words + MOST_LANES : words;
  u32 sign = type == F16 ? 0x8000 : 0x80000000;
  u32 exponent = type == F16 ? 0x7c00 : type == F32 ? 0x7f800000 : 0x7ff00000;
  u32 flushed = 0;
  for (int lane = 0; lane < BLOCK; lane++) {
    if (top[lane] & exponent) continue;
    if (top[lane] & ~sign || (type == F64 && words[lane])) flushed |= isa_lane_bits[lane];
    top[lane] &= sign;
    if (type == F64) words[lane] = 0;
  }
  return flushed;
}

// One block of one instruction, on its way through the modifiers.
struct pass {
  struct wave *wave;
  unsigned first; // lane
  u8 flushes;
  u32 flushed; // the lanes in which a denormal was flushed
};

// modify turns a source's bits into the value that the operation sees.
INLINE const u32 *modify(struct pass *pass, const struct operand *source, const u32 *bits, struct block *room) {
  bool flushes = pass->flushes & flush_bit(source->type, false);
  if (!is_modified(source) && !flushes) return bits;
  u32 *words = room->words;
  u32 cleared = source->cleared;
  u32 flipped = source->flipped;
  if (source->type >= U64) {
    EACH_OF_BLOCK(lane) words[lane] = bits[lane];
    EACH_OF_BLOCK(lane) words[MOST_LANES + lane] = (bits[MOST_LANES + lane] & ~cleared) ^ flipped;
  } else {
    unsigned right = source->width ? 32 - source->width : 0;
    unsigned left = right - source->shift;
    u32 part = source->extends ? UINT32_MAX : UINT32_MAX >> right;
    u32 kept = part & low_bits(bits_in(source->type)) & ~cleared;
    EACH_OF_BLOCK(lane) words[lane] = ((i32)(bits[lane] << left) >> right & kept) ^ flipped;
  }
  if (flushes) pass->flushed |= flush(words, source->type);
  if (source->type == I16) {
    EACH_OF_BLOCK(lane) words[lane] = (i16)words[lane];
  }
  if (source->type == F16) {
    EACH_OF_BLOCK(lane) put_f32(words + lane, from_half(words[lane]));
  }
  return words;
}

static void scale_and_clamp(const struct arithmetic *part, u32 *words) {
  bool is_double = part->to.type == F64;
  for (int lane = 0; lane < BLOCK; lane++) {
    f64 value = is_double ? get_f64(words + lane) : get_f32(words + lane);
    if (part->scale) value *= part->scale;
    if (part->clamps) value = value > 1 ? 1 : value > 0 ? value : 0;
    if (is_double) {
      put_f64(words + lane, value);
    } else {
      put_f32(words + lane, (f32)value);
    }
  }
}

// finish turns an operation's result into the bits that its destination receives.
INLINE void finish(struct pass *pass, const struct arithmetic *part, u32 *words) {
  const struct operand *to = &part->to;
  if (part->scale || part->clamps) scale_and_clamp(part, words);
  if (to->type == F16) {
    EACH_OF_BLOCK(lane) words[lane] = to_half(get_f32(words + lane));
  }
  if (pass->flushes & flush_bit(to->type, true)) pass->flushed |= flush(words, to->type);
  if (to->width) {
    u32 kept = low_bits(smaller(to->width, bits_in(to->type)));
    unsigned shift = to->shift;
    EACH_OF_BLOCK(lane) words[lane] = (words[lane] & kept) << shift;
  }
}

// evaluate computes one part of an instruction, and gives its test's bits. permuted replaces the first source.
HOT static u32 evaluate(struct pass *pass, const struct arithmetic *part, const u32 *permuted, struct block *result) {
  struct block rooms[3];
  const u32 *sources[3] = {rooms[0].words};
  pass->flushes = pass->wave->flushes | part->always_flushes;
  for (int i = 0; i < part->source_count; i++) {
    const u32 *bits = i == 0 && permuted ? permuted : fetch(pass->wave, &part->from[i], pass->first, &rooms[i]);
    sources[i] = modify(pass, &part->from[i], bits, &rooms[i]);
  }
  for (int i = part->source_count; i < 3; i++) sources[i] = sources[0];
  if (part->compute) {
    part->compute(result->words, sources[0], sources[1], sources[2]);
    finish(pass, part, result->words);
  }
  return part->test ? part->test(sources[0], sources[1], sources[2]) : 0;
}

// permute gathers the first source from other lanes, and gives the lanes that are to be written.
static u64 permute(const struct wave *wave, const struct instruction *instruction, u32 gathered[2][MOST_LANES]) {
  const struct permutation *permutation = instruction->permutation;
  const struct operand *source = &instruction->vector.parts[0].from[0];
  u64 active = active_lanes(wave);
  u64 readable = permutation->reads_inactive ? low_bits(wave->lanes) : active;
  u64 written = active & permutation->enabled;
  for (int lane = 0; lane < wave->lanes; lane++) {
    int from = permutation->source[lane];
    bool exists = from >= 0 && (readable >> from & 1);
    gathered[0][lane] = exists ? wave->vector[source->index][from] : 0;
    gathered[1][lane] = exists && source->type >= U64 ? wave->vector[source->index + 1][from] : 0;
    if (!exists && !permutation->fills_zero) written &= ~((u64)1 << lane);
  }
  return written;
}

// add_index moves one operand of a move along the registers.
static void add_index(struct wave *wave, struct instruction *instruction, struct vector_instruction *vector) {
  u32 distance = wave->indexed ? (u8)wave->scalar[M0] : wave->scalar[M0];
  struct arithmetic *part = &vector->parts[0];
  struct operand *operand = (wave->indexed | vector->indexed) == INDEX_SOURCE ? &part->from[0] : &part->to;
  if (vector->part_count > 1 || instruction->permutation || operand->kind != VECTOR) isa_refuse(wave, instruction);
  if (distance < FIRST_ACCUMULATOR && operand->index + distance < FIRST_ACCUMULATOR) {
    operand->index += distance;
  } else {
    note_provisional("a kernel went outside an array that it keeps in registers");
  }
}

void isa_run_vector(struct wave *wave, struct instruction *instruction) {
  const struct vector_instruction *vector = &instruction->vector;
  struct vector_instruction indexed;
  if (wave->indexed || vector->indexed) {
    indexed = *vector;
    add_index(wave, instruction, &indexed);
    vector = &indexed;
  }
  u32 gathered[2][MOST_LANES];
  u64 active = instruction->permutation ? permute(wave, instruction, gathered) : active_lanes(wave);
  u64 bits = 0;
  for (unsigned first = 0; first < wave->lanes; first += BLOCK) {
    u32 active_here = active >> first;
    if (!active_here) continue;
    struct pass pass = {.wave = wave, .first = first};
    const u32 *permuted = instruction->permutation ? (u32 *)gathered + first : NULL;
    // Both parts read before either writes.
    struct block results[2];
    for (int i = 0; i < vector->part_count; i++) {
      bits |= (u64)evaluate(&pass, &vector->parts[i], permuted, &results[i]) << first;
    }
    for (int i = 0; i < vector->part_count; i++) {
      if (vector->parts[i].compute) store(wave, &vector->parts[i].to, first, active_here, &results[i]);
    }
    if (pass.flushed & active_here) isa_note_inexact(wave, instruction, "flushed a denormal to zero in");
  }
  if (vector->parts[0].test) store_test(wave, vector, bits, active);
}

void isa_run_inexact(struct wave *wave, struct instruction *instruction) {
  if (active_lanes(wave)) isa_note_inexact(wave, instruction, "used the approximate instruction");
  isa_run_vector(wave, instruction);
}

// From gfx1150 on, scalar registers have float arithmetic. It is the vector operation, of which one lane is kept.
void isa_run_to_scalar(struct wave *wave, struct instruction *instruction) {
  const struct vector_instruction *vector = &instruction->vector;
  const struct arithmetic *part = &vector->parts[0];
  struct pass pass = {.wave = wave};
  struct block result;
  u32 bits = evaluate(&pass, part, NULL, &result);
  wave->scalar[part->to.index] = part->compute ? result.words[0] : (bits & 1) ^ vector->inverts;
  if (pass.flushed) isa_note_inexact(wave, instruction, "flushed a denormal to zero in");
  if (vector->inexact) isa_note_inexact(wave, instruction, "used the approximate instruction");
}
