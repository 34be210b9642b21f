// Instructions and modifiers that move values between the lanes of a wave.
#include "syntax.h"

enum { ROW = 16 }; // DPP and v_permlane16 divide a wave into rows of lanes.

static u32 lane_value(const struct wave *wave, const struct operand *operand, unsigned lane) {
  return operand->kind == VECTOR ? wave->vector[operand->index][lane] : uniform_value(wave, operand);
}

static void run_read_first_lane(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *operands = &instruction->control;
  u64 active = active_lanes(wave);
  wave->scalar[operands->to.index] = lane_value(wave, &operands->from[0], active ? trailing_zeros(active) : 0);
}

static void run_read_lane(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *operands = &instruction->control;
  unsigned lane = uniform_value(wave, &operands->from[1]) & (wave->lanes - 1);
  wave->scalar[operands->to.index] = lane_value(wave, &operands->from[0], lane);
}

static void run_write_lane(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *operands = &instruction->control;
  unsigned lane = uniform_value(wave, &operands->from[1]) & (wave->lanes - 1);
  wave->vector[operands->to.index][lane] = uniform_value(wave, &operands->from[0]);
}

// count_lower_lanes counts, for each lane, the bits below its own in one half of a mask.
static void count_lower_lanes(struct wave *wave, const struct control_instruction *operands, unsigned half_start) {
  EACH_LANE(lane, active_lanes(wave)) {
    u64 mask = (u64)lane_value(wave, &operands->from[0], lane) << half_start;
    u32 count = __builtin_popcountll(mask & low_bits(lane));
    wave->vector[operands->to.index][lane] = count + lane_value(wave, &operands->from[1], lane);
  }
}

static void run_count_low(struct wave *wave, struct instruction *instruction) {
  count_lower_lanes(wave, &instruction->control, 0);
}

static void run_count_high(struct wave *wave, struct instruction *instruction) {
  count_lower_lanes(wave, &instruction->control, 32);
}

static void run_swap(struct wave *wave, struct instruction *instruction) {
  const struct operand *first = &instruction->control.to;
  const struct operand *second = &instruction->control.from[0];
  u32 part = low_bits(bits_in(first->type));
  EACH_LANE(lane, active_lanes(wave)) {
    u32 *a = &wave->vector[first->index][lane];
    u32 *b = &wave->vector[second->index][lane];
    u32 difference = (*a >> first->shift ^ *b >> second->shift) & part;
    *a ^= difference << first->shift;
    *b ^= difference << second->shift;
  }
}

enum { READS_INACTIVE = 1, FILLS_ZERO = 2 };

// gather gives each active lane the data of the lane that sources names. The options say what a lane gets whose source
// is switched off: its value all the same, 0, or nothing.
static void gather(struct wave *wave, const struct operand *to, const struct operand *data, const u8 *sources,
                   unsigned options) {
  u32 values[MOST_LANES];
  memcpy(values, wave->vector[data->index], sizeof values);
  u64 active = active_lanes(wave);
  EACH_LANE(lane, active) {
    if (options & READS_INACTIVE || active >> sources[lane] & 1) {
      wave->vector[to->index][lane] = values[sources[lane]];
    } else if (options & FILLS_ZERO) {
      wave->vector[to->index][lane] = 0;
    }
  }
}

// addressed_lane gives the lane that a lane's address names. On gfx10 and gfx11 it stays in its half of a wave of 64.
static unsigned addressed_lane(const struct wave *wave, const struct control_instruction *operands, unsigned lane) {
  int generation = wave->worker->dispatch->arch->generation;
  unsigned reach = generation == 10 || generation == 11 ? 32 : wave->lanes;
  u32 address = wave->vector[operands->from[0].index][lane] + operands->detail;
  return (lane & -reach) | (address / 4 & (reach - 1));
}

static void run_pull(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *operands = &instruction->control;
  u8 sources[MOST_LANES];
  EACH_LANE(lane, active_lanes(wave)) sources[lane] = addressed_lane(wave, operands, lane);
  gather(wave, &operands->to, &operands->from[1], sources, FILLS_ZERO);
}

static void run_push(struct wave *wave, struct instruction *instruction) {
  const struct control_instruction *operands = &instruction->control;
  u32 received[MOST_LANES] = {0};
  EACH_LANE(lane, active_lanes(wave)) {
    received[addressed_lane(wave, operands, lane)] = wave->vector[operands->from[1].index][lane];
  }
  EACH_LANE(lane, active_lanes(wave)) wave->vector[operands->to.index][lane] = received[lane];
}

// The pattern of ds_swizzle is either four 2-bit choices within a quad, or three 5-bit masks for the lane's number.
static void run_swizzle(struct wave *wave, struct instruction *instruction) {
  enum { IN_QUADS = 0x8000, OTHER_MODES = 0xc000 };
  const struct control_instruction *operands = &instruction->control;
  u32 pattern = operands->detail;
  if (pattern >= OTHER_MODES) isa_refuse(wave, instruction);
  u8 sources[MOST_LANES];
  for (unsigned lane = 0; lane < MOST_LANES; lane++) {
    if (pattern & IN_QUADS) {
      sources[lane] = (lane & ~3u) | (pattern >> 2 * (lane & 3) & 3);
    } else {
      sources[lane] = (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
    }
  }
  gather(wave, &operands->to, &operands->from[0], sources, FILLS_ZERO);
}

// permute_rows reads from the lane's own row or the one beside it. Two operands hold a 4-bit choice for each lane.
static void permute_rows(struct wave *wave, const struct control_instruction *operands, unsigned row_change) {
  u64 choices = uniform_value(wave, &operands->from[1]) | uniform_value(wave, &operands->from[2]) << 32;
  u8 sources[MOST_LANES];
  for (unsigned lane = 0; lane < MOST_LANES; lane++) {
    sources[lane] = ((lane & -ROW) ^ row_change) | (choices >> 4 * (lane % ROW) & 15);
  }
  gather(wave, &operands->to, &operands->from[0], sources, operands->detail);
}

static void run_permute_in_row(struct wave *wave, struct instruction *instruction) {
  permute_rows(wave, &instruction->control, 0);
}

static void run_permute_across_rows(struct wave *wave, struct instruction *instruction) {
  permute_rows(wave, &instruction->control, ROW);
}

static void run_swap_halves(struct wave *wave, struct instruction *instruction) {
  if (wave->lanes < 64) return;
  u8 sources[MOST_LANES];
  for (unsigned lane = 0; lane < MOST_LANES; lane++) sources[lane] = lane ^ 32;
  gather(wave, &instruction->control.to, &instruction->control.from[0], sources, READS_INACTIVE);
}

static const struct row {
  const char *names;
  run_function *run;
  u8 type, to, from[3]; // the kinds of the operands
} rows[] = {
    {"v_readfirstlane_b32", run_read_first_lane, U32, SCALAR, {ANY}},
    {"v_readlane_b32", run_read_lane, U32, SCALAR, {VECTOR, UNIFORM}},
    {"v_writelane_b32", run_write_lane, U32, VECTOR, {UNIFORM, UNIFORM}},
    {"v_mbcnt_lo_u32_b32", run_count_low, U32, VECTOR, {ANY, ANY}},
    {"v_mbcnt_hi_u32_b32", run_count_high, U32, VECTOR, {ANY, ANY}},
    {"v_swap_b32", run_swap, U32, VECTOR, {VECTOR}},
    {"v_swap_b16", run_swap, U16, VECTOR, {VECTOR}},
    {"ds_bpermute_b32", run_pull, U32, VECTOR, {VECTOR, VECTOR}},
    {"ds_permute_b32", run_push, U32, VECTOR, {VECTOR, VECTOR}},
    {"ds_swizzle_b32", run_swizzle, U32, VECTOR, {VECTOR}},
    {"v_permlane16_b32", run_permute_in_row, U32, VECTOR, {VECTOR, UNIFORM, UNIFORM}},
    {"v_permlanex16_b32", run_permute_across_rows, U32, VECTOR, {VECTOR, UNIFORM, UNIFORM}},
    {"v_permlane64_b32", run_swap_halves, U32, VECTOR, {VECTOR}},
};

bool isa_decode_cross_lane(struct statement *statement, struct instruction *instruction) {
  const struct row *row = rows;
  while (!isa_listed(row->names, statement->mnemonic)) {
    if (++row == rows + LENGTH(rows)) return false;
  }
  struct control_instruction *operands = &instruction->control;
  instruction->run = row->run;
  operands->to = isa_take_destination(statement, row->type, row->to);
  for (int i = 0; i < 3 && row->from[i]; i++) operands->from[i] = isa_take(statement, row->type, row->from[i]);
  if (isa_after(statement->mnemonic, "ds_")) {
    isa_take_text(statement, "offset");
    operands->detail = (u16)statement->first_word;
  } else if (row->from[2]) {
    operands->detail = isa_take_bits(statement, "op_sel", 0);
  }
  return true;
}

// The patterns of DPP. Each gives the lane from which a lane reads, or -1.
#define PATTERN(name, source)                                                                                          \
  static int name(int lane, int amount) {                                                                              \
    (void)amount;                                                                                                      \
    return (source);                                                                                                   \
  }

PATTERN(row_left, lane % ROW + amount < ROW ? lane + amount : -1)
PATTERN(row_right, lane % ROW >= amount ? lane - amount : -1)
PATTERN(row_rotated, (lane & -ROW) + (lane + ROW - amount) % ROW)
PATTERN(row_shared, (lane & -ROW) + amount)
PATTERN(row_flipped, lane ^ amount)
PATTERN(row_mirrored, lane ^ 15)
PATTERN(half_row_mirrored, lane ^ 7)
PATTERN(from_previous_row, (lane & -ROW) - 1)
PATTERN(from_lower_half, lane >= 32 ? 31 : -1)
PATTERN(wave_left, lane < 63 ? lane + 1 : -1)
PATTERN(wave_right, lane - 1)
PATTERN(wave_rotated_left, (lane + 1) % 64)
PATTERN(wave_rotated_right, (lane + 63) % 64)

static bool take_pattern(struct statement *statement, int8_t sources[MOST_LANES]) {
  static const struct {
    const char *name;
    bool has_amount;
    int (*source)(int lane, int amount);
  } patterns[] = {
      {"row_shl", true, row_left},
      {"row_shr", true, row_right},
      {"row_ror", true, row_rotated},
      {"row_share", true, row_shared},
      {"row_newbcast", true, row_shared},
      {"row_xmask", true, row_flipped},
      {"row_mirror", false, row_mirrored},
      {"row_half_mirror", false, half_row_mirrored},
      {"row_bcast:15", false, from_previous_row},
      {"row_bcast:31", false, from_lower_half},
      {"wave_shl:1", false, wave_left},
      {"wave_shr:1", false, wave_right},
      {"wave_rol:1", false, wave_rotated_left},
      {"wave_ror:1", false, wave_rotated_right},
  };
  for (size_t i = 0; i < LENGTH(patterns); i++) {
    const char *name = patterns[i].name;
    i64 amount = patterns[i].has_amount ? isa_take_number(statement, name, -1) : isa_take_flag(statement, name) - 1;
    if (amount < 0) continue;
    for (int lane = 0; lane < MOST_LANES; lane++) sources[lane] = patterns[i].source(lane, amount % ROW);
    return true;
  }
  return false;
}

// take_choices takes a list that names a source for each lane of a cluster.
static bool take_choices(struct statement *statement, const char *name, int cluster, int8_t sources[MOST_LANES]) {
  u8 choices[LONGEST_LIST];
  int count = isa_take_list(statement, name, choices);
  if (count == 0) return false;
  if (count != cluster) statement->refused = true;
  for (int lane = 0; lane < MOST_LANES; lane++) sources[lane] = (lane & -cluster) + choices[lane % count] % cluster;
  return true;
}

struct permutation *isa_take_permutation(struct statement *statement) {
  struct permutation taken = {0};
  bool in_eights = take_choices(statement, "dpp8", 8, taken.source);
  if (!in_eights && !take_choices(statement, "quad_perm", 4, taken.source) && !take_pattern(statement, taken.source)) {
    return NULL;
  }
  // Older disassemblers write the bit that is set as bound_ctrl:0, and newer ones as bound_ctrl:1.
  taken.fills_zero = isa_take_text(statement, "bound_ctrl") || in_eights;
  taken.reads_inactive = isa_take_number(statement, "fi", 0);
  u64 enabled_rows = isa_take_number(statement, "row_mask", 15);
  u64 enabled_banks = isa_take_number(statement, "bank_mask", 15);
  for (int lane = 0; lane < MOST_LANES; lane++) {
    taken.enabled |= (enabled_rows >> lane / ROW & enabled_banks >> lane % ROW / 4 & 1) << lane;
  }
  return memcpy(host_allocate(sizeof taken), &taken, sizeof taken);
}
