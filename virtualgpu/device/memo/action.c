#include "action.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void demand(struct draft *draft, int status) {
  if (status != COMGR_SUCCESS) draft->is_flawed = true;
}

static void add_read(struct draft *draft, reader *read, handle source) {
  size_t size = 0;
  demand(draft, read(source, &size, NULL));
  char *bytes = draft_reserve(draft, size);
  if (size) demand(draft, read(source, &size, bytes));
}

// The runtime counts as a part of the compiler, because it also makes settings that cannot be read back.
static bool is_part_of_compiler(const char *path) {
  static const char *const parts[] = {"libamd_comgr", "libLLVM", "libclang", "liblld", "libamdhip64"};
  for (size_t i = 0; i < LENGTH(parts); i++) {
    if (has_prefix(basename(path), parts[i])) return true;
  }
  return false;
}

static int add_library(struct dl_phdr_info *library, size_t size, void *argument) {
  (void)size;
  struct draft *draft = argument;
  if (!is_part_of_compiler(library->dlpi_name)) return 0;
  struct stat file = {0};
  if (syscall(SYS_newfstatat, AT_FDCWD, library->dlpi_name, &file, 0) != 0) draft->is_flawed = true;
  draft_add_number(draft, file.st_size);
  draft_add_number(draft, file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec);
  return 0;
}

static void add_options(struct draft *draft, handle settings) {
  const struct comgr *comgr = comgr_find();
  size_t count = 0;
  demand(draft, comgr->action_info_get_option_list_count(settings, &count));
  draft_add_number(draft, count);
  for (size_t i = 0; i < count; i++) {
    size_t size = 0;
    demand(draft, comgr->action_info_get_option_list_item(settings, i, &size, NULL));
    demand(draft, comgr->action_info_get_option_list_item(settings, i, &size, draft_reserve(draft, size)));
  }
}

void action_describe_settings(struct draft *draft, int action, handle settings) {
  const struct comgr *comgr = comgr_find();
  dl_iterate_phdr(add_library, draft);
  draft_add_number(draft, action);
  int language = 0;
  bool logging = false;
  demand(draft, comgr->action_info_get_language(settings, &language));
  demand(draft, comgr->action_info_get_logging(settings, &logging));
  draft_add_number(draft, language);
  draft_add_number(draft, logging);
  add_read(draft, comgr->action_info_get_isa_name, settings);
  add_options(draft, settings);
}

// comgr has no way to make empty data. An empty log says nothing, and is left out.
static void add_data(struct draft *draft, int kind, handle data) {
  const struct comgr *comgr = comgr_find();
  size_t size = 0;
  if (comgr->get_data(data, &size, NULL) != COMGR_SUCCESS || size == 0) {
    if (kind != KIND_LOG) draft->is_flawed = true;
    return;
  }
  draft_add(draft, &kind, sizeof kind);
  add_read(draft, comgr->get_data_name, data);
  add_read(draft, comgr->get_data, data);
}

void action_describe_set(struct draft *draft, handle set) {
  const struct comgr *comgr = comgr_find();
  for (int kind = 1; kind <= LAST_KIND; kind++) {
    size_t count = 0;
    if (comgr->action_data_count(set, kind, &count) != COMGR_SUCCESS) continue;
    for (size_t i = 0; i < count && !draft->is_flawed; i++) {
      handle data;
      demand(draft, comgr->action_data_get_data(set, kind, i, &data));
      if (draft->is_flawed) return;
      add_data(draft, kind, data);
      comgr->release_data(data);
    }
  }
}

static bool add_to_set(handle set, struct span kind, struct span name, struct span content) {
  const struct comgr *comgr = comgr_find();
  int number;
  if (kind.size != sizeof number || !memchr(name.bytes, 0, name.size)) return false;
  memcpy(&number, kind.bytes, sizeof number);
  handle data;
  if (comgr->create_data(number, &data) != COMGR_SUCCESS) return false;
  bool added = comgr->set_data_name(data, name.bytes) == COMGR_SUCCESS &&
               comgr->set_data(data, content.size, content.bytes) == COMGR_SUCCESS &&
               comgr->data_set_add(set, data) == COMGR_SUCCESS;
  comgr->release_data(data);
  return added;
}

bool action_fill_set(handle set, struct span description) {
  struct span kind, name, content;
  while (span_take(&description, &kind)) {
    bool is_whole = span_take(&description, &name) && span_take(&description, &content);
    if (!is_whole || !add_to_set(set, kind, name, content)) return false;
  }
  return description.size == 0;
}
