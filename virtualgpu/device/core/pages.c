#include "pages.h"

// With XNACK on, a pin covers at most one aligned block of this size.
#define RETRY_BLOCK (2 * MIB)
#define END_OF_USER_SPACE (UINT64_C(1) << 47)

struct ranges svm_ranges;
bool xnack_enabled;
uint64_t pages_withdrawals;

static struct ranges tables[MAX_GPUS];
static struct pin *pins;

AFTER_FORK {
  svm_ranges = (struct ranges){0};
  memset(tables, 0, sizeof tables);
  pins = NULL;
}

struct mapping *pages_first(int gpu, uint64_t start, uint64_t end) {
  return ranges_first(&tables[gpu], start, end);
}

bool pages_map(int gpu, struct mapping mapping) {
  if (pages_first(gpu, mapping.range.start, mapping.range.end)) return false;
  struct mapping *kept = host_allocate(sizeof *kept);
  *kept = mapping;
  buffer_hold(kept->buffer);
  ranges_insert(&tables[gpu], &kept->range);
  return true;
}

void pages_withdraw(void) { __atomic_add_fetch(&pages_withdrawals, 1, __ATOMIC_SEQ_CST); }

void pages_unmap(int gpu, struct mapping *mapping) {
  ranges_remove(&tables[gpu], &mapping->range);
  buffer_release(mapping->buffer);
  free(mapping);
  pages_withdraw();
}

static struct pin pin_of_mapping(const struct mapping *mapping) {
  struct buffer *buffer = mapping->buffer;
  buffer_pin(buffer);
  return (struct pin){.start = mapping->range.start,
                      .size = mapping->range.end - mapping->range.start,
                      .bytes = buffer_bytes(buffer) + mapping->offset,
                      .writable = mapping->writable,
                      .file = buffer->file,
                      .file_offset = buffer->is.offset + mapping->offset,
                      .buffer = buffer};
}

static struct pin pin_of_program(struct range range, bool writable) {
  return (struct pin){.start = range.start,
                      .size = range.end - range.start,
                      .bytes = (char *)range.start,
                      .writable = writable,
                      .file = -1};
}

static struct range range_to_retry(int gpu, uint64_t address) {
  uint64_t block = round_down(address, RETRY_BLOCK), page = round_down(address, PAGE);
  bool is_plain = block > 0 && !pages_first(gpu, block, block + RETRY_BLOCK) &&
                  !ranges_first(&svm_ranges, block, block + RETRY_BLOCK);
  return is_plain ? (struct range){block, block + RETRY_BLOCK} : (struct range){page, page + PAGE};
}

static bool translate(int gpu, uint64_t address, struct pin *pin) {
  if (address < PAGE || address >= END_OF_USER_SPACE) return false;
  const struct mapping *mapping = ranges_at(&tables[gpu], address);
  if (mapping) {
    *pin = pin_of_mapping(mapping);
    return true;
  }
  const struct svm_range *given = ranges_at(&svm_ranges, address);
  if (given) {
    *pin = pin_of_program(given->range, !given->read_only);
    return (given->access | given->access_in_place) & GPU_BIT(gpu);
  }
  if (xnack_enabled) *pin = pin_of_program(range_to_retry(gpu, address), true);
  return xnack_enabled;
}

struct pin *pages_pin(int gpu, uint64_t address) {
  HOLD(&memory_lock);
  struct pin found;
  if (!translate(gpu, address, &found)) return NULL;
  struct pin *pin = host_allocate(sizeof *pin);
  *pin = found;
  pin->next = pins;
  pin->link = &pins;
  if (pins) pins->link = &pin->next;
  pins = pin;
  return pin;
}

void pages_unpin(struct pin *pin) {
  HOLD(&memory_lock);
  *pin->link = pin->next;
  if (pin->next) pin->next->link = pin->link;
  if (pin->buffer) buffer_unpin(pin->buffer);
  free(pin);
}

bool pages_find_pinned(uintptr_t host_address, uint64_t *address) {
  HOLD(&memory_lock);
  for (const struct pin *pin = pins; pin; pin = pin->next) {
    uint64_t offset = host_address - (uintptr_t)pin->bytes;
    if (pin->file < 0 && offset < pin->size) {
      *address = pin->start + offset;
      return true;
    }
  }
  return false;
}

bool pages_hide_from_host(uint64_t address) {
  if (pthread_mutex_trylock(&memory_lock) != 0) return false;
  bool hidden = false;
  for (int gpu = 0; gpu < config.gpus; gpu++) {
    const struct mapping *mapping = ranges_at(&tables[gpu], address);
    hidden |= mapping && !mapping->buffer->is.host_visible;
  }
  pthread_mutex_unlock(&memory_lock);
  return hidden;
}
