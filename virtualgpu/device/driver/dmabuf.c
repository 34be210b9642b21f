// A dma-buf here is a sparse file of the buffer's size, since programs measure it, that starts with a ticket. With the
// ticket another process opens the exporter's file of buffers through /proc.
#include "dmabuf.h"

#include "../core/notes.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char ticket_mark[] = "hipmatrix dma-buf 1";

struct ticket {
  char mark[sizeof ticket_mark];
  pid_t process;
  uint32_t buffer_id;
  int file; // The descriptor is the exporter's.
  struct file_id file_id;
  struct description description;
};

static struct export {
  struct export *next;
  int descriptor;
  struct file_id id;
  struct buffer *buffer;
}
*exports;

AFTER_FORK { exports = NULL; }

void dmabufs_release_closed(void) {
  for (struct export **link = &exports; *link;) {
    struct export *export = *link;
    if (same_file(host_file_id(export->descriptor), export->id)) {
      link = &export->next;
      continue;
    }
    *link = export->next;
    buffer_release(export->buffer);
    free(export);
  }
}

int dmabuf_export(struct buffer *buffer, int flags) {
  buffer_share(buffer);
  struct ticket ticket = {.process = getpid(),
                          .buffer_id = buffer->id,
                          .file = buffer->file,
                          .file_id = host_file_id(buffer->file),
                          .description = buffer->is};
  memcpy(ticket.mark, ticket_mark, sizeof ticket_mark);
  int descriptor = host_create_file("hipmatrix-dma-buf");
  host_resize_file(descriptor, buffer->is.size);
  if (pwrite(descriptor, &ticket, sizeof ticket, 0) != sizeof ticket) {
    note_error("could not write a dma-buf: %s", strerror(errno));
  }
  if (!(flags & O_CLOEXEC)) fcntl(descriptor, F_SETFD, 0);

  struct export *export = host_allocate(sizeof *export);
  *export = (struct export){exports, descriptor, host_file_id(descriptor), buffer_hold(buffer)};
  exports = export;
  return descriptor;
}

static bool read_ticket(int descriptor, struct ticket *ticket) {
  return pread(descriptor, ticket, sizeof *ticket, 0) == sizeof *ticket &&
         memcmp(ticket->mark, ticket_mark, sizeof ticket_mark) == 0;
}

// own_buffer gives the buffer of a ticket that this process wrote, if it still has it.
static struct buffer *own_buffer(const struct ticket *ticket) {
  struct buffer *buffer = ticket->process == getpid() ? buffer_with_id(ticket->buffer_id) : NULL;
  return buffer && buffer->file == ticket->file && buffer->is.offset == ticket->description.offset ? buffer : NULL;
}

bool dmabuf_describe(int descriptor, struct description *description) {
  struct ticket ticket;
  if (!read_ticket(descriptor, &ticket)) return false;
  const struct buffer *own = own_buffer(&ticket);
  *description = own ? own->is : ticket.description;
  return true;
}

struct buffer *dmabuf_import(int descriptor) {
  struct ticket ticket;
  if (!read_ticket(descriptor, &ticket)) return NULL;
  struct buffer *own = own_buffer(&ticket);
  if (own) return buffer_hold(own);
  if (ticket.process == getpid()) note_skip("does not model a copy of a dma-buf's descriptor that outlives its buffer");

  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket.process, ticket.file);
  int file = host_open(path, O_RDWR);
  if (!same_file(host_file_id(file), ticket.file_id)) {
    note_skip("does not model a dma-buf whose exporter has ended or cannot be reached through /proc");
  }
  return buffer_of_other_process(file, &ticket.description);
}
