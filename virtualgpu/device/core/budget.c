#include "budget.h"

#include "notes.h"

// Free device memory is reported as if each allocation took whole blocks.
#define BLOCK (2 * MIB)

static struct usage {
  uint64_t device[MAX_GPUS], device_in_blocks[MAX_GPUS];
  uint64_t allocated_in_host, pinned_in_host; // The second includes the first.
} used;

AFTER_FORK { used = (struct usage){0}; }

static uint64_t left(uint64_t limit, uint64_t taken) { return limit - smaller(limit, taken); }

// The driver keeps a little of each GPU for page tables.
static uint64_t device_limit(void) {
  uint64_t all_memory = config.host_memory + config.gpus * config.memory;
  return left(config.memory, larger(all_memory >> 14, 8 * MIB));
}

static uint64_t allocation_limit_in_host(void) { return config.host_memory / 2; }

static bool is_allocated_in_host(struct charge charge) {
  return charge.placement == IN_HOST || (charge.placement == IN_DEVICE && config.product->is_apu);
}

// count adds a charge if sign is 1, and subtracts it if sign is -1.
static void count(struct charge charge, int64_t sign) {
  if (charge.placement == IN_DEVICE) {
    used.device[charge.gpu] += sign * charge.size;
    used.device_in_blocks[charge.gpu] += sign * round_up(charge.size, config.product->is_apu ? PAGE : BLOCK);
  }
  if (is_allocated_in_host(charge)) used.allocated_in_host += sign * charge.size;
  if (is_allocated_in_host(charge) || charge.placement == IN_PROGRAM) used.pinned_in_host += sign * charge.size;
}

static uint64_t room_in_host(struct charge charge) {
  uint64_t room = left(config.host_memory, used.pinned_in_host);
  if (is_allocated_in_host(charge)) return smaller(room, left(allocation_limit_in_host(), used.allocated_in_host));
  return charge.placement == IN_PROGRAM ? room : UINT64_MAX;
}

bool budget_take(struct charge charge) {
  if (charge.placement == IN_DEVICE && charge.size > left(device_limit(), used.device[charge.gpu])) return false;
  if (charge.size > room_in_host(charge)) {
    if (charge.placement != IN_DEVICE) note_provisional("the virtual GPU chose the limit on pinned host memory");
    return false;
  }
  count(charge, 1);
  return true;
}

void budget_refund(struct charge charge) { count(charge, -1); }

uint64_t budget_available(int gpu) {
  uint64_t available = left(device_limit(), used.device_in_blocks[gpu]);
  if (!config.product->is_apu) return round_down(available, BLOCK);
  return round_down(smaller(available, room_in_host((struct charge){.placement = IN_DEVICE})), PAGE);
}
