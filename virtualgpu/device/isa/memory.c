// Runs loads, stores and atomic operations.
//
// Every address is first made a flat one, in which shared memory and scratch lie behind their apertures. A window then
// leads from a range of flat addresses to the host's bytes, and lanes reuse it for as long as they fall inside.
#include "memory.h"

#define INLINE static inline __attribute__((always_inline))
// Kernels may race with each other, as they may on hardware. That is not a race of the interpreter's.
#define KERNEL_ACCESS __attribute__((no_sanitize("thread")))

#define SHARED_START ((u64)ISA_SHARED_APERTURE << 32)
#define PRIVATE_START ((u64)ISA_PRIVATE_APERTURE << 32)
enum { LARGEST_ACCESS = 16 };

struct window {
  u64 start, size;
  char *bytes;
  u64 lane_stride; // Only in scratch does each lane have bytes of its own.
};

INLINE bool holds(const struct window *window, u64 address, u64 size) {
  u64 offset = address - window->start;
  return offset < window->size && window->size - offset >= size;
}

static struct window window_at(struct wave *wave, const struct memory_instruction *memory, u64 address) {
  const struct dispatch *dispatch = wave->worker->dispatch;
  if (memory->space != GLOBAL) {
    if (address >> 32 == ISA_SHARED_APERTURE) {
      return (struct window){SHARED_START, dispatch->shared_size, wave->shared, 0};
    }
    if (address >> 32 == ISA_PRIVATE_APERTURE) {
      return (struct window){PRIVATE_START, dispatch->private_size, wave->private, dispatch->private_size};
    }
  }
  struct worker *worker = wave->worker;
  bool writing = memory->access->action != LOAD;
  const struct pin *pin = isa_need_pin(worker, address, writing);
  if (writing && (worker->bytes_written += wave->lanes * memory->access->size) >= MIB) {
    host_require_room(pin->bytes + (address - pin->start), worker->bytes_written);
    worker->bytes_written = 0;
  }
  return (struct window){pin->start, pin->size, pin->bytes, 0};
}

// A lane's flat address is aperture + ((base + the lane's own part + the offset) & mask).
struct addressing {
  u64 aperture, base, mask;
};

INLINE u64 lane_part(const struct wave *wave, const struct operand *operand, unsigned lane) {
  if (operand->kind != VECTOR) return 0;
  const u32 *word = &wave->vector[operand->index][lane];
  return operand->type == U64 ? get_u64(word) : *word;
}

static struct addressing buffer_addressing(struct wave *wave, struct instruction *instruction) {
  const struct memory_instruction *memory = &instruction->memory;
  const u32 *descriptor = &wave->scalar[memory->base.index];
  u64 base = scalar_pair(wave, memory->base.index) & low_bits(48);
  u32 scalar_offset = uniform_value(wave, &memory->scalar_offset);
  // In scratch, the scalar parts of an address count the bytes of a whole wave.
  if (descriptor[1] & SWIZZLED) {
    return (struct addressing){PRIVATE_START, (u32)(base + scalar_offset) / wave->lanes, UINT32_MAX};
  }

  // Other buffers run only as plain ranges of bytes, because the archs differ in what lies outside one.
  bool has_stride = descriptor[1] >> 16;
  EACH_LANE(lane, active_lanes(wave)) {
    u64 end = lane_part(wave, &memory->lane_address, lane) + scalar_offset + memory->offsets[0] + memory->access->size;
    if (has_stride || end > descriptor[2]) isa_refuse(wave, instruction);
  }
  return (struct addressing){0, base + scalar_offset, UINT64_MAX};
}

INLINE struct addressing addressing_of(struct wave *wave, struct instruction *instruction) {
  const struct memory_instruction *memory = &instruction->memory;
  switch (memory->space) {
  case SHARED: return (struct addressing){SHARED_START, 0, UINT32_MAX};
  case SCRATCH: return (struct addressing){PRIVATE_START, uniform_value(wave, &memory->base), UINT32_MAX};
  case BUFFER: return buffer_addressing(wave, instruction);
  default: return (struct addressing){0, uniform_value(wave, &memory->base), UINT64_MAX};
  }
}

// load_lane and store_lane move a value in one piece, so that another thread sees all of it or none.
KERNEL_ACCESS INLINE void load_lane(u32 *to, const char *bytes, unsigned size, unsigned flags) {
  u32 words[LARGEST_ACCESS / 4] = {0};
  if (size >= 4) {
    memcpy(words, bytes, size);
  } else {
    u16 half; // A narrow copy into a wider variable would stall the host when that is read.
    if (size == 2) memcpy(&half, bytes, 2);
    words[0] = size == 2 ? half : (u8)*bytes;
    if (flags & SIGNED) words[0] = sign_extended(words[0], 8 * size);
    if (flags & LOWER_HALF) words[0] = (*to & 0xffff0000) | (words[0] & 0xffff);
    if (flags & UPPER_HALF) words[0] = (*to & 0xffff) | words[0] << 16;
  }
  for (unsigned i = 0; 4 * i < size; i++) to[i * MOST_LANES] = words[i];
}

KERNEL_ACCESS INLINE void store_lane(char *bytes, const u32 *from, unsigned size, unsigned flags) {
  u32 words[LARGEST_ACCESS / 4];
  for (unsigned i = 0; 4 * i < size; i++) words[i] = from[i * MOST_LANES];
  if (size < 4 && flags & UPPER_HALF) words[0] >>= 16;
  memcpy(bytes, words, size);
}

static void update_lane(struct wave *wave, const struct memory_instruction *memory, unsigned lane, char *bytes) {
  bool is_wide = memory->access->size == 8;
  const u32 *data = &wave->vector[memory->data[0].index][lane];
  const u32 *compared = &wave->vector[memory->data[1].index][lane];
  u64 old = isa_update(memory->access, bytes, is_wide ? get_u64(data) : *data, is_wide ? get_u64(compared) : *compared);
  if (memory->to.kind != VECTOR) return;
  wave->vector[memory->to.index][lane] = (u32)old;
  if (is_wide) wave->vector[memory->to.index + 1][lane] = old >> 32;
}

// access_at_edge serves a lane whose bytes do not all lie in the window of its address.
static void access_at_edge(struct wave *wave, const struct memory_instruction *memory, const struct window *window,
                           u64 address, unsigned lane, u32 *registers) {
  const struct access *access = memory->access;
  _Alignas(8) char bytes[LARGEST_ACCESS] = {0};
  unsigned size = smaller(access->size, LARGEST_ACCESS);
  bool is_global = window->start != SHARED_START && window->start != PRIVATE_START;
  if (!is_global) {
    // Hardware reads zeros beyond shared memory, and drops stores. Beyond a stack it reaches that of another wave.
    note_provisional("a kernel went outside its %s", window->start == SHARED_START ? "shared memory" : "stack");
  }
  if (access->action == LOAD) {
    if (is_global) isa_read(wave->worker, bytes, address, size);
    load_lane(registers + lane, bytes, size, access->flags);
  } else if (access->action == STORE) {
    store_lane(bytes, registers + lane, size, access->flags);
    if (is_global) isa_write(wave->worker, address, bytes, size);
  } else {
    update_lane(wave, memory, lane, is_global ? window->bytes + (address - window->start) : bytes);
  }
}

// holds_all reports whether a window holds the accesses of all active lanes.
HOT static bool holds_all(const struct wave *wave, const struct window *window, const u64 *addresses, u64 size) {
  if (window->size < size) return false;
  u64 start = window->start;
  u64 last = start + window->size - size;
  u64 active = active_lanes(wave);
  u64 differences = 0; // One is negative if its address is outside.
  for (u64 lane = 0, lanes = wave->lanes; lane < lanes; lane++) {
    differences |= ((addresses[lane] - start) | (last - addresses[lane])) & active << (63 - lane);
  }
  return (i64)differences >= 0;
}

// move_within serves the loads or stores of lanes that all lie in one window.
KERNEL_ACCESS INLINE void move_within(struct window window, u64 active, const struct access *access,
                                      const u64 *addresses, u32 *registers, unsigned size) {
  unsigned flags = access->flags;
  uintptr_t origin = (uintptr_t)window.bytes - window.start;
  if (access->action == LOAD) {
    EACH_LANE(lane, active) {
      load_lane(registers + lane, (char *)(origin + addresses[lane] + lane * window.lane_stride), size, flags);
    }
  } else {
    EACH_LANE(lane, active) {
      store_lane((char *)(origin + addresses[lane] + lane * window.lane_stride), registers + lane, size, flags);
    }
  }
}

// access_lanes is compiled once for each size, so that the size is a constant.
KERNEL_ACCESS INLINE void access_lanes(struct wave *wave, const struct memory_instruction *memory, const u64 *addresses,
                                       u32 *registers, unsigned size) {
  enum action action = memory->access->action;
  unsigned flags = memory->access->flags;
  u64 active = active_lanes(wave);
  struct window first = window_at(wave, memory, addresses[trailing_zeros(active)]);
  if (action != ATOMIC && holds_all(wave, &first, addresses, size)) {
    move_within(first, active, memory->access, addresses, registers, size);
    return;
  }
  struct window window = first;
  EACH_LANE(lane, active) {
    u64 address = addresses[lane];
    if (__builtin_expect(!holds(&window, address, size), false)) {
      struct window found = window_at(wave, memory, address);
      if (!holds(&found, address, size)) {
        access_at_edge(wave, memory, &found, address, lane, registers);
        window.size = 0; // Its pin may have been let go.
        continue;
      }
      window = found;
    }
    char *bytes = window.bytes + (address - window.start) + lane * window.lane_stride;
    if (action == LOAD) {
      load_lane(registers + lane, bytes, size, flags);
    } else if (action == STORE) {
      store_lane(bytes, registers + lane, size, flags);
    } else {
      update_lane(wave, memory, lane, bytes);
    }
  }
}

KERNEL_ACCESS static void access_scattered(struct wave *wave, const struct memory_instruction *memory,
                                           const u64 *addresses, u32 *registers) {
  switch (memory->access->size) {
  case 1: access_lanes(wave, memory, addresses, registers, 1); break;
  case 2: access_lanes(wave, memory, addresses, registers, 2); break;
  case 4: access_lanes(wave, memory, addresses, registers, 4); break;
  case 8: access_lanes(wave, memory, addresses, registers, 8); break;
  case 12: access_lanes(wave, memory, addresses, registers, 12); break;
  default: access_lanes(wave, memory, addresses, registers, 16);
  }
}

// access_consecutive serves the common case in which all lanes move neighbouring words, or else gives false.
KERNEL_ACCESS HOT static bool access_consecutive(struct wave *wave, const struct memory_instruction *memory, u64 base) {
  const struct operand *operand = &memory->lane_address;
  const u32 *low = wave->vector[operand->index];
  const u32 *high = low + MOST_LANES;
  u32 differences = low[0] > UINT32_MAX - 4 * MOST_LANES;
  for (unsigned first = 0; first < wave->lanes; first += BLOCK) {
    u32 expected = low[0] + 4 * first;
    EACH_OF_BLOCK(lane) differences |= (low + first)[lane] ^ (expected + 4 * lane);
    if (operand->type == U64) {
      EACH_OF_BLOCK(lane) differences |= (high + first)[lane] ^ high[0];
    }
  }
  if (differences) return false;

  u64 address = base + lane_part(wave, operand, 0) + memory->offsets[0];
  struct window window = window_at(wave, memory, address);
  if (window.lane_stride || !holds(&window, address, 4 * wave->lanes)) return false;
  char *bytes = window.bytes + (address - window.start);
  for (unsigned first = 0; first < wave->lanes; first += BLOCK) {
    if (memory->access->action == LOAD) {
      memcpy(&wave->vector[memory->to.index][first], bytes + 4 * first, 4 * BLOCK);
    } else {
      memcpy(bytes + 4 * first, &wave->vector[memory->data[0].index][first], 4 * BLOCK);
    }
  }
  return true;
}

HOT static void find_addresses(const struct wave *wave, const struct operand *operand, struct addressing addressing,
                               u64 offset, u64 *restrict addresses) {
  static const u32 zeros[MOST_LANES];
  const u32 *low = operand->kind == VECTOR ? wave->vector[operand->index] : zeros;
  const u32 *high = operand->kind == VECTOR && operand->type == U64 ? low + MOST_LANES : zeros;
  for (size_t first = 0; first < wave->lanes; first += BLOCK) {
    EACH_OF_BLOCK(lane) {
      u64 own = (low + first)[lane] | (u64)(high + first)[lane] << 32;
      (addresses + first)[lane] = addressing.aperture + ((addressing.base + offset + own) & addressing.mask);
    }
  }
}

void isa_run_access(struct wave *wave, struct instruction *instruction) {
  const struct memory_instruction *memory = &instruction->memory;
  const struct access *access = memory->access;
  u64 active = active_lanes(wave);
  if (!active) return;
  if (memory->coherent && access->action == LOAD) isa_fence();
  struct addressing addressing = addressing_of(wave, instruction);
  bool may_be_consecutive = memory->space <= FLAT && access->size == 4 && access->action != ATOMIC &&
                            memory->lane_address.kind == VECTOR && active == low_bits(wave->lanes);
  if (may_be_consecutive && access_consecutive(wave, memory, addressing.base)) return;

  // All addresses are found first, because a load may overwrite the registers that they come from.
  int count = access->flags & TWICE ? 2 : 1;
  u64 addresses[2][MOST_LANES];
  for (int i = 0; i < count; i++) {
    find_addresses(wave, &memory->lane_address, addressing, memory->offsets[i], addresses[i]);
  }
  for (int i = 0; i < count; i++) {
    unsigned index = access->action == LOAD ? memory->to.index + i * access->size / 4 : memory->data[i].index;
    access_scattered(wave, memory, addresses[i], wave->vector[index]);
  }
}

KERNEL_ACCESS void isa_run_scalar_load(struct wave *wave, struct instruction *instruction) {
  const struct memory_instruction *memory = &instruction->memory;
  unsigned size = memory->access->size;
  u64 address = uniform_value(wave, &memory->base) + uniform_value(wave, &memory->scalar_offset) + memory->offsets[0];
  address &= -smaller(size, 4); // Hardware ignores the low bits.
  u32 *to = &wave->scalar[memory->to.index];
  const struct pin *pin = isa_need_pin(wave->worker, address, false);
  if (size >= 4 && pin->size - (address - pin->start) >= size) {
    const char *bytes = pin->bytes + (address - pin->start);
    for (unsigned i = 0; i < size / 4; i++) to[i] = ((const volatile u32 *)bytes)[i];
    return;
  }
  *to = 0;
  isa_read(wave->worker, to, address, size);
  if (memory->access->flags & SIGNED) *to = sign_extended(*to, 8 * size);
}
