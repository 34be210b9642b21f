#include "comgr.h"

#include <dlfcn.h>
#include <link.h>

static struct comgr comgr;

static int note_path_of_comgr(struct dl_phdr_info *library, size_t size, void *path) {
  (void)size;
  if (!strstr(library->dlpi_name, "libamd_comgr.so")) return 0;
  *(const char **)path = library->dlpi_name;
  return 1;
}

static void *function_in(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function) comgr.is_whole = false;
  return function;
}

#define FIND(name) comgr.name = function_in(library, "amd_comgr_" #name)

// comgr is out of the reach of RTLD_NEXT when it came with dlopen.
static void find_functions(void) {
  const char *path = NULL;
  dl_iterate_phdr(note_path_of_comgr, &path);
  void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
  comgr.is_whole = true;
  FIND(do_action);
  FIND(action_info_get_isa_name);
  FIND(action_info_get_language);
  FIND(action_info_get_logging);
  FIND(action_info_get_option_list_count);
  FIND(action_info_get_option_list_item);
  FIND(action_data_count);
  FIND(action_data_get_data);
  FIND(data_set_add);
  FIND(data_set_remove);
  FIND(get_data_name);
  FIND(get_data);
  FIND(create_data);
  FIND(set_data_name);
  FIND(set_data);
  FIND(release_data);
}

const struct comgr *comgr_find(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_functions);
  return &comgr;
}
