#include "paths.h"

#include "topology.h"

#include <stdio.h>

#define KFD_CLASS "/sys/class/kfd/kfd"

// ROCr also looks for AMD's neural processors under /dev/accel, and for Windows' GPUs at /dev/dxg.
static const char *const claimed_prefixes[] = {
    "/dev/kfd",       "/dev/dri/",      "/dev/accel",         "/dev/dxg",           "/sys/devices/virtual/kfd",
    "/sys/class/kfd", "/sys/class/drm", "/sys/dev/char/226:", "/sys/module/amdgpu",
};

static bool is_claimed(const char *name) {
  for (size_t i = 0; i < LENGTH(claimed_prefixes); i++) {
    if (has_prefix(name, claimed_prefixes[i])) return true;
  }
  return strcmp(name, "/dev/dri") == 0;
}

static bool holds_product_names(const char *name) {
  const char *last_part = strrchr(name, '/');
  return last_part && strcmp(last_part, PRODUCT_NAMES) == 0;
}

static void spell_as_listed(const char *name, char *listed) {
  bool is_link = has_prefix(name, KFD_CLASS);
  snprintf(listed, LONGEST_PATH, "%s%s", is_link ? KFD_SYSFS : "", is_link ? name + strlen(KFD_CLASS) : name);
  for (size_t length = strlen(listed); listed[length - 1] == '/'; length--) listed[length - 1] = '\0';
}

bool path_is_claimed(const char *name, struct path *path) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!name) return false;
  if (holds_product_names(name)) {
    name = PRODUCT_NAMES;
  } else if (!is_claimed(name)) {
    return false;
  }
  config_load();
  pthread_once(&once, topology_add_files);
  spell_as_listed(name, path->name);
  path->file = files_find(path->name);
  bool first_is_folder;
  path->is_folder = !path->file && files_list(path->name, 0, NULL, 0, &first_is_folder);
  return true;
}
