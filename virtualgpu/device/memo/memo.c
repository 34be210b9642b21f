#include "memo.h"

#include "action.h"
#include "record.h"
#include "replay.h"

#include <unistd.h>

// comgr's variables ask for logs, timings or kept files. Those about its own cache change no output.
bool memo_is_wanted(void) {
  if (!getenv("HIPMATRIX_MEMO") && !getenv("HIPMATRIX_MEMO_RECORD")) return false;
  for (char **setting = environ; *setting; setting++) {
    if (has_prefix(*setting, "AMD_COMGR_") && !has_prefix(*setting, "AMD_COMGR_CACHE")) return false;
  }
  return true;
}

static bool is_empty(handle set) {
  struct draft fields = {0};
  action_describe_set(&fields, set);
  draft_free(&fields);
  return !fields.size && !fields.is_flawed;
}

int memo_do_action(int action, handle settings, handle input, handle output) {
  struct call call = {.action = action, .settings = settings, .input = input, .output = output};
  action_describe_set(&call.input_fields, input);
  // An action adds to its output, so anything that is there already would pass for its work.
  call.is_plain = call.input_fields.size && !call.input_fields.is_flawed && is_empty(output);

  int status = replay_call(&call) ? COMGR_SUCCESS : comgr_find()->do_action(action, settings, input, output);
  const char *record_path = getenv("HIPMATRIX_MEMO_RECORD");
  if (record_path && call.is_plain && status == COMGR_SUCCESS) record_call(&call, record_path);
  draft_free(&call.input_fields);
  draft_free(&call.settings_fields);
  return status;
}
