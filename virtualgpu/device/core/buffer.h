// A buffer is what the driver allocates. Its bytes are a slice of one sparse file in memory, so they cost nothing until
// they are written, and can appear at several addresses and in several processes.
//
// As in Linux, a buffer stays allocated while it has a user: a handle, a dma-buf, or a mapping for a GPU or the host.
#pragma once

#include "budget.h"
#include "host.h"

// memory_lock guards buffers, budgets and page tables, and the driver's records of them. It is recursive. Every
// function here needs it.
extern pthread_mutex_t memory_lock;

enum { METADATA_SIZE = 256 };

// A description is all that another process needs to know of a buffer.
struct description {
  uint64_t size;
  uint64_t offset; // in the file
  int gpu;
  enum placement placement;
  bool host_visible;
  uint32_t metadata_size; // Programs attach metadata, which means nothing to the driver.
  uint64_t metadata_flags, tiling;
  unsigned char metadata[METADATA_SIZE];
};

struct buffer {
  struct description is;
  uint32_t id;
  int file;    // -1 for the program's own pages
  char *bytes; // where the device reaches them; see buffer_bytes
  struct charge charge;
  uint64_t poisoned;
  int users, pins;
  bool shared;          // Another process may have it too.
  bool lingers;         // The handle that allocated it has been freed.
  uint32_t gem_handles; // a bit for each GPU whose render node has a handle to it
  int gem_mappings;
};

// These give a buffer with one user, or NULL if there is no room.
struct buffer *buffer_allocate(int gpu, enum placement placement, uint64_t size, bool host_visible);
struct buffer *buffer_of_program_pages(int gpu, uintptr_t start, uint64_t size);
// buffer_of_other_process takes over a descriptor of that process's file.
struct buffer *buffer_of_other_process(int file, const struct description *description);

struct buffer *buffer_with_id(uint32_t id);
// buffer_bytes maps the buffer for the device, if that has not been done.
char *buffer_bytes(struct buffer *buffer);
// buffer_share keeps the bytes until every process that has them has let go.
void buffer_share(struct buffer *buffer);

struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
// buffer_free is the release by the handle that allocated the buffer.
void buffer_free(struct buffer *buffer);
// buffers_linger says whether a buffer that has been freed is still allocated, because it has other users.
bool buffers_linger(void);

// A pin keeps the bytes valid for work in flight, but does not keep the buffer allocated.
void buffer_pin(struct buffer *buffer);
void buffer_unpin(struct buffer *buffer);
