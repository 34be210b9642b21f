// Reaches the GPU's memory through the mappings that a worker has pinned.
#include "wave.h"

const struct pin *isa_find_pin(struct worker *worker, u64 address) {
  for (u32 i = 0; i < worker->pin_count; i++) {
    if (address - worker->pins[i]->start < worker->pins[i]->size) return worker->pins[i];
  }
  struct pin *pin = pages_pin(worker->dispatch->launch->gpu, address);
  if (!pin) return NULL;
  if (worker->pin_count < MOST_PINS) return worker->pins[worker->pin_count++] = pin;
  struct pin **evicted = &worker->pins[worker->evictions++ % MOST_PINS];
  pages_unpin(*evicted);
  return *evicted = pin;
}

const struct pin *isa_need_pin(struct worker *worker, u64 address, bool writing) {
  const struct pin *pin = isa_find_pin(worker, address);
  if (pin && (pin->writable || !writing)) return pin;
  // Page tables hold 48 bits, and the bits above must repeat the highest of those.
  if ((u64)sign_extended(address, 48) != address) isa_fail(worker, ISA_APERTURE_VIOLATION);
  guard_abandon((struct fault){.address = address, .read_only = pin != NULL});
}

void isa_read(struct worker *worker, void *to, u64 address, size_t size) {
  for (size_t done = 0; done < size;) {
    const struct pin *pin = isa_need_pin(worker, address + done, false);
    u64 offset = address + done - pin->start;
    size_t part = smaller(size - done, pin->size - offset);
    memcpy((char *)to + done, pin->bytes + offset, part);
    done += part;
  }
}

void isa_write(struct worker *worker, u64 address, const void *from, size_t size) {
  for (size_t done = 0; done < size;) {
    const struct pin *pin = isa_need_pin(worker, address + done, true);
    u64 offset = address + done - pin->start;
    size_t part = smaller(size - done, pin->size - offset);
    memcpy(pin->bytes + offset, (const char *)from + done, part);
    done += part;
  }
}

void isa_unpin_all(struct worker *worker) {
  while (worker->pin_count > 0) pages_unpin(worker->pins[--worker->pin_count]);
}
