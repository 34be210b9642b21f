// A set of address ranges that do not overlap. Each range is the first member of a larger structure on the heap.
#pragma once

#include "base.h"

struct range {
  uint64_t start, end;
};

struct ranges {
  void *root;
};

// ranges_insert adds a range that is not empty and overlaps no other.
void ranges_insert(struct ranges *ranges, struct range *range);
void ranges_remove(struct ranges *ranges, struct range *range);

// ranges_first gives the lowest range that overlaps the addresses from start up to end, or NULL.
void *ranges_first(const struct ranges *ranges, uint64_t start, uint64_t end);
static inline void *ranges_at(const struct ranges *ranges, uint64_t address) {
  return ranges_first(ranges, address, address + 1);
}

// ranges_cut makes an address a boundary. If a range spans it, the upper part becomes a copy of that structure, whose
// size is given, and the copy is returned.
void *ranges_cut(struct ranges *ranges, uint64_t address, size_t size);
