#include "memo.h"

#include "action.h"

#include "../core/host.h"
#include "../core/notes.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// comgr's variables ask for logs, timings or kept files. Those about its own cache change no output.
bool memo_is_wanted(void) {
  if (!getenv("HIPMATRIX_MEMO") && !getenv("HIPMATRIX_MEMO_RECORD")) return false;
  for (char **setting = environ; *setting; setting++) {
    if (has_prefix(*setting, "AMD_COMGR_") && !has_prefix(*setting, "AMD_COMGR_CACHE")) return false;
  }
  return true;
}

static bool is_sealed(int file) {
  const long wanted = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;
  long seals = syscall(SYS_fcntl, file, F_GET_SEALS);
  return seals >= 0 && (seals & wanted) == wanted;
}

// map_memo returns the memo, or nothing if it cannot be read or could have been changed.
static struct span map_memo(void) {
  const char *path = getenv("HIPMATRIX_MEMO");
  int file = path ? host_open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return (struct span){0};
  off_t size = lseek(file, 0, SEEK_END);
  char *bytes = is_sealed(file) ? host_mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  return bytes == MAP_FAILED ? (struct span){0} : (struct span){bytes, size};
}

// A call is one call of amd_comgr_do_action, with its input and its settings as fields.
struct call {
  int action;
  handle settings, output;
  struct draft input_fields, settings_fields;
};

// The settings are read only for an input that is known to be the runtime's own. Others may name no ISA.
static const struct draft *settings_of(struct call *call) {
  if (!call->settings_fields.size) action_describe_settings(&call->settings_fields, call->action, call->settings);
  return &call->settings_fields;
}

static bool is_same(struct span known, const struct draft *given) {
  return !given->is_flawed && known.size == given->size && memcmp(known.bytes, given->bytes, known.size) == 0;
}

static bool find_output(struct span memo, struct call *call, struct span *output) {
  struct span input, settings;
  while (span_take(&memo, &input) && span_take(&memo, &settings) && span_take(&memo, output)) {
    if (is_same(input, &call->input_fields) && is_same(settings, settings_of(call))) return true;
  }
  return false;
}

// replay fills the call's output if the memo knows it.
static bool replay(struct call *call) {
  struct span memo = map_memo(), output;
  bool is_known = find_output(memo, call, &output);
  if (is_known && !action_fill_set(call->output, output)) note_error("cannot replay the compiler's output");
  if (memo.size) host_unmap((void *)memo.bytes, memo.size);
  return is_known;
}

// One write keeps the actions of two threads apart.
static void append(const char *path, const struct draft *entry) {
  int file = host_open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 || write(file, entry->bytes, entry->size) != (ssize_t)entry->size) note_error("cannot record the memo");
  close(file);
}

// Some actions only pass their input on, with megabytes of comgr's own files added. A replay would be no quicker.
static bool only_adds_files(const struct draft *input, const struct draft *output) {
  return output->size >= input->size && memcmp(output->bytes, input->bytes, input->size) == 0;
}

static void record(struct call *call, const char *path) {
  struct draft output = {0}, entry = {0};
  action_describe_set(&output, call->output);
  const struct draft *settings = settings_of(call);
  bool is_whole = output.size && !output.is_flawed && !settings->is_flawed;
  if (is_whole && !only_adds_files(&call->input_fields, &output)) {
    draft_add(&entry, call->input_fields.bytes, call->input_fields.size);
    draft_add(&entry, settings->bytes, settings->size);
    draft_add(&entry, output.bytes, output.size);
    append(path, &entry);
  }
  draft_free(&output);
  draft_free(&entry);
}

static bool is_empty(handle set) {
  struct draft fields = {0};
  action_describe_set(&fields, set);
  draft_free(&fields);
  return !fields.size && !fields.is_flawed;
}

int memo_do_action(int action, handle settings, handle input, handle output) {
  struct call call = {.action = action, .settings = settings, .output = output};
  action_describe_set(&call.input_fields, input);
  // An action adds to its output, so anything that is there already would pass for its work.
  bool is_usable = call.input_fields.size && !call.input_fields.is_flawed && is_empty(output);

  int status = COMGR_SUCCESS;
  if (!is_usable || !replay(&call)) status = comgr_find()->do_action(action, settings, input, output);
  const char *record_path = getenv("HIPMATRIX_MEMO_RECORD");
  if (record_path && is_usable && status == COMGR_SUCCESS) record(&call, record_path);
  draft_free(&call.input_fields);
  draft_free(&call.settings_fields);
  return status;
}
