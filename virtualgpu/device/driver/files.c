#include "files.h"

#include "../core/host.h"
#include "../core/notes.h"

#include <stdarg.h>
#include <stdio.h>

static struct file *files, **last_link = &files;

static void append(char **text, const char *format, va_list arguments) {
  char *addition;
  if (vasprintf(&addition, format, arguments) < 0) note_error("was refused heap by the host");
  *text = host_resize(*text, strlen(*text) + strlen(addition) + 1);
  strcat(*text, addition);
  free(addition);
}

struct file *files_add(const char *path_format, ...) {
  struct file *file = host_allocate(sizeof *file);
  file->path = host_allocate(1);
  file->text = host_allocate(1);
  va_list arguments;
  va_start(arguments, path_format);
  append(&file->path, path_format, arguments);
  va_end(arguments);
  *last_link = file;
  last_link = &file->next;
  return file;
}

void file_append(struct file *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append(&file->text, format, arguments);
  va_end(arguments);
}

const struct file *files_find(const char *path) {
  const struct file *file = files;
  while (file && strcmp(file->path, path) != 0) file = file->next;
  return file;
}

// is_first_under says whether a file is the first whose path starts with these bytes of its own.
static bool is_first_under(const struct file *file, size_t length) {
  const struct file *first = files;
  while (strncmp(first->path, file->path, length) != 0) first = first->next;
  return first == file;
}

bool files_list(const char *folder, size_t index, char *name, size_t size, bool *is_folder) {
  size_t start = strlen(folder) + 1;
  for (const struct file *file = files; file; file = file->next) {
    if (!has_prefix(file->path, folder) || file->path[start - 1] != '/') continue;
    size_t length = strcspn(file->path + start, "/");
    if (!is_first_under(file, start + length + 1) || index-- > 0) continue;
    snprintf(name, size, "%.*s", (int)length, file->path + start);
    *is_folder = file->path[start + length] == '/';
    return true;
  }
  return false;
}
