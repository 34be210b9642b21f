// The part of comgr, ROCm's compiler library, that the memo uses. These functions are the same in every release.
#pragma once

#include "../core/base.h"

// A handle stands for an action's settings, a set of data, or one piece of data.
typedef uint64_t handle;

enum { COMGR_SUCCESS = 0 };
// Kinds of data are numbered from 1, with gaps. Releases so far end at 0x15, and refuse a kind that they do not have.
enum { KIND_LOG = 5, KIND_BYTES = 9, LAST_KIND = 0x3f };

// A reader is called without a buffer to learn the size, and then with one.
typedef int reader(handle source, size_t *size, char *buffer);

struct comgr {
  int (*do_action)(int action, handle settings, handle input, handle output);

  reader *action_info_get_isa_name;
  int (*action_info_get_language)(handle settings, int *language);
  int (*action_info_get_logging)(handle settings, bool *logging);
  int (*action_info_get_option_list_count)(handle settings, size_t *count);
  int (*action_info_get_option_list_item)(handle settings, size_t index, size_t *size, char *buffer);

  int (*action_data_count)(handle set, int kind, size_t *count);
  int (*action_data_get_data)(handle set, int kind, size_t index, handle *data);
  int (*data_set_add)(handle set, handle data);
  int (*data_set_remove)(handle set, int kind);

  reader *get_data_name, *get_data;
  int (*create_data)(int kind, handle *data);
  int (*set_data_name)(handle data, const char *name);
  int (*set_data)(handle data, size_t size, const char *bytes);
  int (*release_data)(handle data);

  // is_whole says that the library has all of these functions.
  bool is_whole;
};

// comgr_find returns the functions of the comgr that the process has loaded by the first call.
const struct comgr *comgr_find(void);
