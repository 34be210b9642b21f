#include "table.h"

#include "host.h"

uint32_t table_add(struct table *table, void *item) {
  uint32_t index = table->used_below;
  while (index < table->size && table->slots[index]) index++;
  if (index == table->size) {
    table->size = larger(64, 2 * table->size);
    table->slots = host_resize(table->slots, table->size * sizeof(void *));
    memset(table->slots + index, 0, (table->size - index) * sizeof(void *));
  }
  table->slots[index] = item;
  table->used_below = index + 1;
  return index + 1;
}

void *table_get(const struct table *table, uint32_t number) {
  return number - 1 < table->size ? table->slots[number - 1] : NULL;
}

void table_remove(struct table *table, uint32_t number) {
  table->slots[number - 1] = NULL;
  table->used_below = smaller(table->used_below, number - 1);
}
