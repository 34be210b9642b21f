// A dma-buf is a descriptor that stands for a buffer, and can be sent to another process. These functions need
// memory_lock.
#pragma once

#include "../core/buffer.h"

// dmabuf_export gives a new descriptor, which is a user of the buffer until it is closed.
int dmabuf_export(struct buffer *buffer, int flags);
// dmabuf_describe gives false if a descriptor is no dma-buf.
bool dmabuf_describe(int descriptor, struct description *description);
// dmabuf_import gives the buffer, with the caller as one more user, or NULL.
struct buffer *dmabuf_import(int descriptor);

// dmabufs_release_closed notices the descriptors that have been closed. Call it before counting free memory.
void dmabufs_release_closed(void);
