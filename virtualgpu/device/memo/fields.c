#include "fields.h"

#include "../core/host.h"

char *draft_reserve(struct draft *draft, size_t size) {
  size_t start = draft->size;
  draft->size += sizeof size + size;
  draft->bytes = host_resize(draft->bytes, draft->size);
  memcpy(draft->bytes + start, &size, sizeof size);
  return draft->bytes + start + sizeof size;
}

void draft_add(struct draft *draft, const void *bytes, size_t size) { memcpy(draft_reserve(draft, size), bytes, size); }

void draft_add_number(struct draft *draft, uint64_t number) { draft_add(draft, &number, sizeof number); }

bool span_take(struct span *rest, struct span *field) {
  size_t size;
  if (rest->size < sizeof size) return false;
  memcpy(&size, rest->bytes, sizeof size);
  if (size > rest->size - sizeof size) return false;
  *field = (struct span){rest->bytes + sizeof size, size};
  rest->bytes += sizeof size + size;
  rest->size -= sizeof size + size;
  return true;
}
