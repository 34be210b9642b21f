// Decides which paths are the virtual driver's. It claims all the places where a real driver shows itself, so that the
// host's own GPUs stay hidden and untouched. Only absolute paths are recognised.
#pragma once

#include "files.h"

enum { LONGEST_PATH = 256 };

struct path {
  char name[LONGEST_PATH]; // as the list of files spells it
  const struct file *file; // NULL for a folder, and for what does not exist
  bool is_folder;
};

// path_is_claimed looks a path up if it is the driver's.
bool path_is_claimed(const char *name, struct path *path);
