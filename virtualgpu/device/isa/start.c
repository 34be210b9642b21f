// Sets up groups and waves as the hardware's dispatcher does. LLVM's "User Guide for AMDGPU Backend" describes the
// kernel descriptor and the initial state.
#include "memory.h"

#include "../core/access.h"

enum {
  WAVE_32 = 1 << 10,          // in a descriptor's properties
  FIRST_GROUP_ID_BIT = 7,     // in resources2: three bits say which of the group's ids the kernel wants,
  WANTS_GROUP_INFO = 1 << 10, // and the next whether it wants its wave's number
  SHARED_GRANULE = 512,
  MOST_SHARED = 64 * 1024,
  MOST_PRIVATE = 256 * 1024,
  MOST_POISONED = 4096, // bytes of each lane's scratch
  POISON = 0xa5,
  MOST_WAVES_IN_A_UNIT = 40, // of 64 lanes, on the arch whose compute units hold the most
};

static unsigned lanes_for(u16 properties) { return properties & WAVE_32 ? 32 : 64; }

unsigned isa_wave_size(int gpu, u64 descriptor) {
  return lanes_for(gpu_load(gpu, descriptor + offsetof(struct descriptor, properties), 4));
}

// first_mode gives the MODE register with which a kernel's waves start.
static u32 first_mode(const struct dispatch *dispatch) {
  u32 resources = dispatch->descriptor.resources1;
  u32 mode = (resources >> 12 & 0xff) | (resources >> 26 & 1) << 23;
  if (dispatch->arch->generation < 12) mode |= (resources >> 21 & 1) << 8 | (resources >> 23 & 1) << 9;
  return mode;
}

// prepare_scalars fills the registers that the descriptor's properties ask for, and then any preloaded arguments.
static void prepare_scalars(struct worker *worker) {
  struct dispatch *dispatch = worker->dispatch;
  const struct isa_launch *launch = dispatch->launch;
  const struct {
    u64 value;
    unsigned registers;
  } offered[] = {
      {(u64)SWIZZLED << 32, 4}, // the buffer descriptor of scratch
      {launch->packet, 2},
      {launch->queue, 2},
      {launch->arguments, 2},
      {launch->dispatch_id, 2},
      {0, 2}, // the base of flat scratch
      {dispatch->private_size, 1},
  };
  unsigned next = 0;
  for (size_t i = 0; i < LENGTH(offered); i++) {
    if (!(dispatch->descriptor.properties >> i & 1)) continue;
    memcpy(&dispatch->first_scalars[next], &offered[i].value, offered[i].registers == 1 ? 4 : 8);
    next += offered[i].registers;
  }
  unsigned preloaded = dispatch->descriptor.preload & 127;
  if (next + preloaded > LENGTH(dispatch->first_scalars)) note_skip("does not preload %u arguments", preloaded);
  isa_read(worker, &dispatch->first_scalars[next], launch->arguments + 4 * (dispatch->descriptor.preload >> 7),
           4 * preloaded);
}

void isa_prepare(struct worker *worker) {
  struct dispatch *dispatch = worker->dispatch;
  const struct isa_launch *launch = dispatch->launch;
  isa_read(worker, &dispatch->descriptor, launch->descriptor, sizeof dispatch->descriptor);
  dispatch->lanes = lanes_for(dispatch->descriptor.properties);
  if (dispatch->lanes == 32 && dispatch->arch->generation < 10) note_skip("has no waves of 32 on this arch");
  if (launch->shared_size > MOST_SHARED) {
    note_skip("does not run a group with %u bytes of shared memory", launch->shared_size);
  }
  if (launch->private_size > MOST_PRIVATE) note_skip("does not run a stack of %u bytes", launch->private_size);
  dispatch->shared_size = round_up(launch->shared_size, SHARED_GRANULE);
  dispatch->private_size = round_up(launch->private_size, 16);

  u64 items = 1;
  dispatch->group_total = 1;
  for (int axis = 0; axis < 3; axis++) {
    items *= launch->group[axis];
    if (items == 0 || items > MOST_GROUP_ITEMS) {
      note_skip("does not run a group of %u x %u x %u", launch->group[0], launch->group[1], launch->group[2]);
    }
    dispatch->group_counts[axis] = round_up(launch->grid[axis], launch->group[axis]) / launch->group[axis];
    if (__builtin_mul_overflow(dispatch->group_total, dispatch->group_counts[axis], &dispatch->group_total)) {
      note_skip("does not run a grid of more than 2^64 groups");
    }
  }
  dispatch->most_resident = config.product->compute_units * MOST_WAVES_IN_A_UNIT / (round_up(items, 64) / 64);
  prepare_scalars(worker);
  // A kernel that wants arguments preloaded begins with 256 bytes of code for firmware that cannot do so.
  u64 entry = launch->descriptor + dispatch->descriptor.entry + (dispatch->descriptor.preload & 127 ? 256 : 0);
  dispatch->entry = isa_instruction_at(worker, entry);
}

// A group is one mapping, of which only the registers and the scratch that the kernel touches ever take memory.
struct group *isa_group_create(struct worker *worker) {
  const struct dispatch *dispatch = worker->dispatch;
  const u32 *size = dispatch->launch->group;
  unsigned wave_count = round_up(size[0] * size[1] * size[2], dispatch->lanes) / dispatch->lanes;
  size_t shared_at = round_up(sizeof(struct group), 64);
  size_t waves_at = shared_at + dispatch->shared_size;
  size_t wave_size = sizeof(struct wave) + (size_t)dispatch->lanes * dispatch->private_size;
  size_t mapped_size = waves_at + wave_count * wave_size;
  char *bytes = host_map(0, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE);

  struct group *group = (struct group *)bytes;
  group->mapped_size = mapped_size;
  for (unsigned i = 0; i < wave_count; i++) {
    struct wave *wave = (struct wave *)(bytes + waves_at + i * wave_size);
    wave->worker = worker;
    wave->lanes = dispatch->lanes;
    wave->shared = bytes + shared_at;
    wave->private = (char *)(wave + 1);
    group->waves[i] = wave;
  }
  return group;
}

void isa_group_destroy(struct group *group) { host_unmap(group, group->mapped_size); }

// Where a group lies in the grid. One at the grid's edge can be smaller than the others.
struct place {
  u32 id[3], size[3];
  u32 items;
};

static void set_group_ids(const struct dispatch *dispatch, struct wave *wave, const struct place *place, u32 number) {
  u32 resources = dispatch->descriptor.resources2;
  unsigned next = resources >> 1 & 31;
  for (int axis = 0; axis < 3; axis++) {
    if (resources >> (FIRST_GROUP_ID_BIT + axis) & 1) wave->scalar[next++] = place->id[axis];
  }
  if (resources & WANTS_GROUP_INFO) note_skip("does not give a kernel the register that describes its group");
  wave->scalar[next] = 0; // the wave's offset into scratch
  if (dispatch->arch->generation >= 12) {
    wave->scalar[TTMP + 9] = place->id[0];
    wave->scalar[TTMP + 7] = (place->id[1] & 0xffff) | place->id[2] << 16;
    wave->scalar[TTMP + 8] = number << 25;
  }
}

static void set_item_ids(const struct dispatch *dispatch, struct wave *wave, const struct place *place, u32 first) {
  bool packs_ids = dispatch->arch->packs_ids;
  if (place->size[0] == place->items) {
    for (u32 lane = 0; lane < MOST_LANES; lane++) wave->vector[0][lane] = first + lane;
    if (!packs_ids) memset(wave->vector[1], 0, 2 * sizeof wave->vector[1]);
    return;
  }
  // Hardware supplies only as many of the ids as the descriptor asks for.
  unsigned axes = (dispatch->descriptor.resources2 >> 11 & 3) + 1;
  u32 id[3] = {first % place->size[0], first / place->size[0] % place->size[1],
               first / place->size[0] / place->size[1]};
  for (u32 lane = 0; lane < wave->lanes; lane++) {
    u32 y = axes > 1 ? id[1] : 0;
    u32 z = axes > 2 ? id[2] : 0;
    wave->vector[0][lane] = packs_ids ? id[0] | y << 10 | z << 20 : id[0];
    wave->vector[1][lane] = y;
    wave->vector[2][lane] = z;
    for (int axis = 0; axis < 3 && ++id[axis] == place->size[axis]; axis++) id[axis] = 0;
  }
}

static void start_wave(const struct dispatch *dispatch, struct wave *wave, const struct place *place, u32 number) {
  u32 first_item = number * wave->lanes;
  memcpy(wave->scalar, dispatch->first_scalars, sizeof dispatch->first_scalars);
  set_group_ids(dispatch, wave, place, number);
  set_item_ids(dispatch, wave, place, first_item);
  set_scalar(wave, EXEC, 64, low_bits(smaller(wave->lanes, place->items - first_item)));
  isa_set_mode(wave, first_mode(dispatch));
  wave->next = dispatch->entry;
  wave->state = RUNNING;
  wave->indexed = 0;
  wave->divides = false;
  if (!dispatch->poisons) return;
  for (size_t lane = 0; lane < wave->lanes; lane++) {
    memset(wave->private + lane * dispatch->private_size, POISON, smaller(dispatch->private_size, MOST_POISONED));
  }
}

void isa_group_start(const struct dispatch *dispatch, struct group *group, u64 number) {
  const struct isa_launch *launch = dispatch->launch;
  struct place place = {.items = 1};
  for (int axis = 0; axis < 3; axis++) {
    u32 count = dispatch->group_counts[axis];
    place.id[axis] = number < count ? number : number % count;
    number = number < count ? 0 : number / count;
    place.size[axis] = smaller(launch->group[axis], launch->grid[axis] - place.id[axis] * launch->group[axis]);
    place.items *= place.size[axis];
  }
  group->wave_count = (place.items + dispatch->lanes - 1) / dispatch->lanes;
  group->turns = 0;
  group->waiting = false;
  memset(group->waves[0]->shared, dispatch->poisons ? POISON : 0, dispatch->shared_size);
  for (u32 i = 0; i < group->wave_count; i++) start_wave(dispatch, group->waves[i], &place, i);
}
