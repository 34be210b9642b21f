// A table gives small numbers to things, as the kernel does for handles. The lowest free number comes first, from 1.
#pragma once

#include "base.h"

struct table {
  void **slots;
  uint32_t size, used_below; // No slot below used_below is free.
};

uint32_t table_add(struct table *table, void *item);
// table_get gives NULL for a number that is not in use.
void *table_get(const struct table *table, uint32_t number);
void table_remove(struct table *table, uint32_t number);
