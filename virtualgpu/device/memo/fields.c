#include "fields.h"

#include "../core/host.h"

enum { SMALL_ROOM = 128 << 10, HUGE_PAGE = 2 << 20 };

// An input can hold megabytes of headers. In ordinary pages, the faults would take longer than the rest of a replay.
static void make_room(struct draft *draft, size_t needed) {
  size_t room = needed <= SMALL_ROOM ? SMALL_ROOM : (needed / HUGE_PAGE + 4) * HUGE_PAGE;
  char *bytes = host_map(0, room, PROT_READ | PROT_WRITE, MAP_PRIVATE);
  if (room > SMALL_ROOM) madvise(bytes, room, MADV_HUGEPAGE);
  if (draft->size) memcpy(bytes, draft->bytes, draft->size);
  draft_free(draft);
  draft->bytes = bytes;
  draft->room = room;
}

void draft_free(struct draft *draft) { host_unmap(draft->bytes, draft->room); }

char *draft_reserve(struct draft *draft, size_t size) {
  size_t start = draft->size, end = start + sizeof size + size;
  if (end > draft->room) make_room(draft, end);
  draft->size = end;
  memcpy(draft->bytes + start, &size, sizeof size);
  return draft->bytes + start + sizeof size;
}

void draft_add(struct draft *draft, const void *bytes, size_t size) { memcpy(draft_reserve(draft, size), bytes, size); }

void draft_add_number(struct draft *draft, uint64_t number) { draft_add(draft, &number, sizeof number); }

bool draft_equals(const struct draft *draft, struct span known) {
  return !draft->is_flawed && draft->size == known.size && memcmp(draft->bytes, known.bytes, known.size) == 0;
}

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
