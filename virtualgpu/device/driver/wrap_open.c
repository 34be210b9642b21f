// Opens the driver's files, and tells their status.
#include "wrap.h"

#include "../core/notes.h"
#include "drm.h"
#include "kfd.h"
#include "nodes.h"
#include "paths.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { KFD_MAJOR = 235 }; // Linux picks one when the driver loads.

static int open_text(const char *text) {
  int descriptor = host_create_file("hipmatrix-sysfs");
  host_resize_file(descriptor, strlen(text));
  if (pwrite(descriptor, text, strlen(text), 0) < 0)
    note_error("could not write a file in memory: %s", strerror(errno));
  return descriptor;
}

static int open_claimed(const struct path *path, int flags) {
  if (!path->file) return fail_with(path->is_folder ? EACCES : ENOENT);
  if (path->file->kind == TEXT_FILE) {
    return (flags & O_ACCMODE) == O_RDONLY ? open_text(path->file->text) : fail_with(EACCES);
  }
  kfd_open();
  return node_open(path->file, flags);
}

static mode_t mode_argument(int flags, va_list rest) {
  return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

WRAPPER(int, open, const char *name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = mode_argument(flags, rest);
  va_end(rest);
  struct path path;
  return path_is_claimed(name, &path) ? open_claimed(&path, flags) : WRAPPED(open, in_libc)(name, flags, mode);
}
ALSO_WRAPS(open, open64);

// Fortified programs call this when the compiler cannot see the flags.
WRAPPER(int, __open_2, const char *name, int flags) { return wrap_open(name, flags, 0); }
ALSO_WRAPS(__open_2, __open64_2);

WRAPPER(int, openat, int folder, const char *name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = mode_argument(flags, rest);
  va_end(rest);
  struct path path;
  if (path_is_claimed(name, &path)) return open_claimed(&path, flags);
  return WRAPPED(openat, in_libc)(folder, name, flags, mode);
}
ALSO_WRAPS(openat, openat64);

WRAPPER(FILE *, fopen, const char *name, const char *mode) {
  struct path path;
  if (!path_is_claimed(name, &path)) return WRAPPED(fopen, in_libc)(name, mode);
  int descriptor = open_claimed(&path, mode[0] == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR);
  return descriptor < 0 ? NULL : fdopen(descriptor, mode);
}
ALSO_WRAPS(fopen, fopen64);

WRAPPER(int, access, const char *name, int mode) {
  struct path path;
  if (!path_is_claimed(name, &path)) return WRAPPED(access, in_libc)(name, mode);
  return path.file || path.is_folder ? 0 : fail_with(ENOENT);
}

static void describe(const struct file *file, struct stat *status) {
  status->st_mode = file->kind == TEXT_FILE ? S_IFREG | 0444 : S_IFCHR | 0666;
  status->st_size = (off_t)strlen(file->text);
  if (file->kind == KFD_NODE) status->st_rdev = makedev(KFD_MAJOR, 0);
  if (file->kind == RENDER_NODE) status->st_rdev = makedev(DRM_MAJOR, FIRST_RENDER_MINOR + file->gpu);
}

// Before 2.33, glibc has no functions stat and fstat to pass a call on to, so these go straight to the kernel.
WRAPPER(int, stat, const char *name, struct stat *status) {
  struct path path;
  if (!path_is_claimed(name, &path)) return (int)syscall(SYS_newfstatat, AT_FDCWD, name, status, 0);
  if (!path.file && !path.is_folder) return fail_with(ENOENT);
  *status = (struct stat){.st_mode = S_IFDIR | 0555, .st_nlink = 1};
  if (path.file) describe(path.file, status);
  return 0;
}
ALSO_WRAPS(stat, stat64);

WRAPPER(int, fstat, int descriptor, struct stat *status) {
  int result = (int)syscall(SYS_fstat, descriptor, status);
  const struct node *node = result == 0 && status->st_nlink == 0 ? node_of(descriptor) : NULL;
  if (node) describe(node->file, status);
  return result;
}
ALSO_WRAPS(fstat, fstat64);

// Programs built for those older versions call these instead.
WRAPPER(int, __xstat, int version, const char *name, struct stat *status) {
  (void)version;
  return wrap_stat(name, status);
}
ALSO_WRAPS(__xstat, __xstat64);

WRAPPER(int, __fxstat, int version, int descriptor, struct stat *status) {
  (void)version;
  return wrap_fstat(descriptor, status);
}
ALSO_WRAPS(__fxstat, __fxstat64);
