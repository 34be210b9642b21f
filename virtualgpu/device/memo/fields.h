// The memo is made of fields. A field is its size in eight bytes, followed by that many bytes, which may be fields again.
#pragma once

#include "../core/base.h"

// A draft collects fields in memory. It starts zeroed, and its owner calls draft_free.
struct draft {
  char *bytes;
  size_t size, room;
  // is_flawed says that something which belongs in it could not be had.
  bool is_flawed;
};

// draft_reserve adds a field and returns its bytes for the caller to fill. They move with the next field.
char *draft_reserve(struct draft *draft, size_t size);
void draft_add(struct draft *draft, const void *bytes, size_t size);
void draft_add_number(struct draft *draft, uint64_t number);
void draft_free(struct draft *draft);

struct span {
  const char *bytes;
  size_t size;
};

// draft_equals reports whether the draft is whole, and holds just those bytes.
bool draft_equals(const struct draft *draft, struct span known);

// span_take moves the first field out of the rest. It returns false if no whole field is left.
bool span_take(struct span *rest, struct span *field);
