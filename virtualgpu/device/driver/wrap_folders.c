// Lists the driver's folders. The program gets a real stream of the root folder, whose entries are replaced.
#include "wrap.h"

#include "../core/host.h"
#include "paths.h"

#include <dirent.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct listing {
  struct listing *next;
  DIR *stream;
  struct path folder;
  size_t index;
  struct dirent entry;
} * listings;

AFTER_FORK { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

// link_to needs the lock. It gives the end of the list for any other stream.
static struct listing **link_to(const DIR *stream) {
  struct listing **link = &listings;
  while (*link && (*link)->stream != stream) link = &(*link)->next;
  return link;
}

static void remember(DIR *stream, const struct path *folder) {
  struct listing *listing = host_allocate(sizeof *listing);
  HOLD(&lock);
  *listing = (struct listing){.next = listings, .stream = stream, .folder = *folder};
  listings = listing;
}

static struct listing *listing_of(const DIR *stream) {
  HOLD(&lock);
  return *link_to(stream);
}

static void forget(const DIR *stream) {
  HOLD(&lock);
  struct listing **link = link_to(stream), *listing = *link;
  if (listing) *link = listing->next;
  free(listing);
}

WRAPPER(DIR *, opendir, const char *name) {
  struct path path;
  bool is_claimed = path_is_claimed(name, &path);
  if (is_claimed && !path.is_folder) {
    errno = path.file ? ENOTDIR : ENOENT;
    return NULL;
  }
  DIR *stream = WRAPPED(opendir, in_libc)(is_claimed ? "/" : name);
  if (stream && is_claimed) remember(stream, &path);
  return stream;
}

WRAPPER(struct dirent *, readdir, DIR *stream) {
  struct listing *listing = listing_of(stream);
  if (!listing) return WRAPPED(readdir, in_libc)(stream);
  struct dirent *entry = &listing->entry;
  bool is_folder;
  if (!files_list(listing->folder.name, listing->index, entry->d_name, sizeof entry->d_name, &is_folder)) return NULL;
  entry->d_ino = ++listing->index;
  entry->d_reclen = sizeof *entry;
  entry->d_type = is_folder ? DT_DIR : DT_UNKNOWN;
  return entry;
}
ALSO_WRAPS(readdir, readdir64);

WRAPPER(int, closedir, DIR *stream) {
  forget(stream);
  return WRAPPED(closedir, in_libc)(stream);
}
