#include "host_maps.h"

#include "../core/ranges.h"

struct host_map {
  struct range range;
  struct buffer *buffer;
};

static struct ranges maps;

AFTER_FORK { maps = (struct ranges){0}; }

void host_maps_add(uint64_t start, uint64_t end, struct buffer *buffer) {
  struct host_map *map = host_allocate(sizeof *map);
  *map = (struct host_map){{start, end}, buffer_hold(buffer)};
  ranges_insert(&maps, &map->range);
}

static void cut(uint64_t address) {
  struct host_map *upper = ranges_cut(&maps, address, sizeof *upper);
  if (upper) buffer_hold(upper->buffer);
}

void host_maps_remove(uint64_t start, uint64_t end) {
  cut(start);
  cut(end);
  for (struct host_map *map; (map = ranges_first(&maps, start, end));) {
    ranges_remove(&maps, &map->range);
    buffer_release(map->buffer);
    free(map);
  }
}

bool host_maps_overlap(uint64_t start, uint64_t end) { return ranges_first(&maps, start, end) != NULL; }
