// The files that the driver shows in /dev and /sys, as a list of paths. Folders exist by having files in them.
#pragma once

#include "../core/base.h"

enum file_kind { TEXT_FILE, KFD_NODE, RENDER_NODE };

struct file {
  struct file *next;
  enum file_kind kind;
  int gpu; // of a render node
  char *path;
  char *text;
};

// files_add adds an empty text file. The list is complete before anything reads it, and lasts for ever.
struct file *files_add(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
void file_append(struct file *file, const char *format, ...) __attribute__((format(printf, 2, 3)));

const struct file *files_find(const char *path);
// files_list writes the name of a folder's entry with an index, and gives false if there are not that many.
bool files_list(const char *folder, size_t index, char *name, size_t size, bool *is_folder);
