#include "ranges.h"

#include "host.h"
#include "notes.h"

#include <search.h>

// Ranges that overlap compare as equal, so that a search finds one of them.
static int compare(const void *left, const void *right) {
  const struct range *a = left, *b = right;
  if (a->end <= b->start) return -1;
  return b->end <= a->start;
}

void ranges_insert(struct ranges *ranges, struct range *range) {
  if (!tsearch(range, &ranges->root, compare)) note_error("was refused heap by the host");
}

void ranges_remove(struct ranges *ranges, struct range *range) { tdelete(range, &ranges->root, compare); }

void *ranges_first(const struct ranges *ranges, uint64_t start, uint64_t end) {
  struct range *lowest = NULL;
  for (struct range wanted = {start, end}; wanted.start < wanted.end; wanted.end = lowest->start) {
    struct range **found = tfind(&wanted, &ranges->root, compare);
    if (!found) break;
    lowest = *found;
  }
  return lowest;
}

void *ranges_cut(struct ranges *ranges, uint64_t address, size_t size) {
  struct range *lower = ranges_at(ranges, address);
  if (!lower || lower->start == address) return NULL;
  struct range *upper = memcpy(host_allocate(size), lower, size);
  lower->end = address;
  upper->start = address;
  ranges_insert(ranges, upper);
  return upper;
}
