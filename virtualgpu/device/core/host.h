// Gets memory, files, threads and time from the host. A refusal ends the process with an error note.
//
// The library wraps open, mmap, munmap and fstat, so the model itself goes to the kernel through these functions.
#pragma once

#include "base.h"

#include <sys/mman.h>

// host_allocate gives zeroed heap.
void *host_allocate(size_t size);
void *host_resize(void *block, size_t size);

// host_map maps anonymous memory. flags must hold MAP_PRIVATE or MAP_SHARED.
char *host_map(uintptr_t address, size_t size, int protection, int flags);
// host_map_file maps part of a file for the device. A forked child does not inherit the mapping.
char *host_map_file(int descriptor, uint64_t offset, size_t size);
void host_unmap(void *start, size_t size);

// host_mmap and host_open are the plain system calls, and can fail.
void *host_mmap(void *address, size_t size, int protection, int flags, int descriptor, uint64_t offset);
int host_open(const char *path, int flags);

// host_create_file gives an empty file that lives in memory.
int host_create_file(const char *name);
void host_resize_file(int descriptor, uint64_t size);

// A file_id is the same for all descriptors of one file, and zero for a descriptor that is not open.
struct file_id {
  uint64_t device, inode;
};
struct file_id host_file_id(int descriptor);
static inline bool same_file(struct file_id a, struct file_id b) { return a.device == b.device && a.inode == b.inode; }

pthread_t host_start_thread(void *(*run)(void *), void *argument);

uint64_t host_now(void);
void host_sleep(uint64_t duration);
// host_await_change sleeps while a word holds the value seen, until host_announce_change or the deadline. It may
// also return early.
void host_await_change(uint32_t *word, uint32_t seen, uint64_t deadline);
void host_announce_change(uint32_t *word);

// These take whole pages. Of a range's protection, only that of its first and last page is looked at.
bool host_range_is_mapped(uintptr_t start, size_t size);
bool host_range_is_readable(uintptr_t start, size_t size);

// host_require_room is called before the device writes, and ends the process if the host is about to run out.
void host_require_room(char *start, size_t size);
