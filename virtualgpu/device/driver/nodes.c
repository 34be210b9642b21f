#include "nodes.h"

#include <fcntl.h>

// The list only grows, at its head.
static struct node *nodes;

AFTER_FORK {
  for (struct node *node = nodes; node; node = node->next) node->inherited = true;
}

int node_open(const struct file *file, int flags) {
  int descriptor = host_create_file("hipmatrix-gpu-node");
  if (!(flags & O_CLOEXEC)) fcntl(descriptor, F_SETFD, 0);
  struct node *node = host_allocate(sizeof *node);
  *node = (struct node){.id = host_file_id(descriptor), .file = file};
  while (!__atomic_compare_exchange_n(&nodes, &node->next, node, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) continue;
  return descriptor;
}

bool nodes_have_been_opened(void) { return __atomic_load_n(&nodes, __ATOMIC_SEQ_CST) != NULL; }

const struct node *node_of(int descriptor) {
  const struct node *node = __atomic_load_n(&nodes, __ATOMIC_SEQ_CST);
  if (!node) return NULL;
  struct file_id id = host_file_id(descriptor);
  while (node && !same_file(node->id, id)) node = node->next;
  return node;
}
