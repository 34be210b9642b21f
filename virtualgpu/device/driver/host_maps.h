// Follows the host's mappings of buffers, each of which keeps its buffer allocated. These functions need memory_lock.
#pragma once

#include "../core/buffer.h"

// host_maps_add records a mapping of whole pages, at addresses that have no record.
void host_maps_add(uint64_t start, uint64_t end, struct buffer *buffer);
void host_maps_remove(uint64_t start, uint64_t end);
bool host_maps_overlap(uint64_t start, uint64_t end);
