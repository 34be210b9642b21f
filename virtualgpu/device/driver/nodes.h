// Open descriptors of /dev/kfd and the render nodes. Each is an empty file in memory, and is known by that file and
// not by its number, because libdrm duplicates descriptors.
#pragma once

#include "../core/host.h"
#include "files.h"

struct node {
  struct node *next;
  struct file_id id;
  const struct file *file;
  bool inherited; // The parent of this process opened it.
};

int node_open(const struct file *file, int flags);
// node_of gives NULL for any other descriptor. It takes no lock, and leaves errno alone.
const struct node *node_of(int descriptor);
bool nodes_have_been_opened(void);
