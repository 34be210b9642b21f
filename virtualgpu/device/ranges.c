// Sorted tables of address ranges. The highest comes first, because the kernel hands out addresses downwards and so
// most insertions are appends.
#include "memory.h"

// first_at_or_below gives the index of the highest range that starts at or below the address, or the count.
static size_t first_at_or_below(const struct range_table *table, uintptr_t address) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (table->entries[middle]->base > address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void ranges_insert(struct range_table *table, struct range *range) {
  // The kernel has handed out an address that the model still holds, so someone unmapped it behind its back.
  if (ranges_overlap(table, *range)) note_error("lost memory to munmap: %#lx is in use twice", (long)range->base);
  if (table->count == table->capacity) {
    table->capacity = table->capacity ? 2 * table->capacity : 64;
    table->entries = host_resize(table->entries, table->capacity * sizeof *table->entries);
  }
  size_t index = first_at_or_below(table, range->base);
  memmove(&table->entries[index + 1], &table->entries[index], (table->count - index) * sizeof *table->entries);
  table->entries[index] = range;
  table->count++;
}

void ranges_remove(struct range_table *table, const struct range *range) {
  size_t index = first_at_or_below(table, range->base);
  table->count--;
  memmove(&table->entries[index], &table->entries[index + 1], (table->count - index) * sizeof *table->entries);
}

void *ranges_containing(const struct range_table *table, uintptr_t address) {
  size_t index = first_at_or_below(table, address);
  return index < table->count && range_has(*table->entries[index], address) ? table->entries[index] : NULL;
}

void *ranges_starting_at(const struct range_table *table, uintptr_t address) {
  struct range *range = ranges_containing(table, address);
  return range && range->base == address ? range : NULL;
}

bool ranges_overlap(const struct range_table *table, struct range range) {
  size_t index = first_at_or_below(table, range_end(range) - 1);
  return index < table->count && range_end(*table->entries[index]) > range.base;
}

uintptr_t ranges_next_start(const struct range_table *table, uintptr_t address) {
  size_t index = first_at_or_below(table, address);
  return index > 0 ? table->entries[index - 1]->base : UINTPTR_MAX;
}
