#include "record.h"

#include "action.h"

#include "../core/host.h"
#include "../core/notes.h"

#include <fcntl.h>
#include <unistd.h>

// If the thread's last action only added files, these are the start of its entry, and its output.
static PER_THREAD struct draft waiting_entry, waiting_output;

// One write keeps the actions of two threads apart.
static void append(const char *path, const struct draft *entry) {
  int file = host_open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 || write(file, entry->bytes, entry->size) != (ssize_t)entry->size) note_error("cannot record the memo");
  close(file);
}

static bool only_adds_files(const struct draft *input, const struct draft *output) {
  return output->size >= input->size && memcmp(output->bytes, input->bytes, input->size) == 0;
}

static void add_field(struct draft *entry, const struct draft *field) { draft_add(entry, field->bytes, field->size); }

void record_call(struct call *call, const char *path) {
  struct draft entry = waiting_entry, last_output = waiting_output, output = {0};
  waiting_entry = waiting_output = (struct draft){0};
  bool is_next = draft_equals(&call->input_fields, (struct span){last_output.bytes, last_output.size});
  draft_free(&last_output);
  if (!is_next) {
    entry.size = 0;
    add_field(&entry, &call->input_fields);
  }

  const struct draft *settings = call_settings(call);
  action_describe_set(&output, call->output);
  if (output.size && !output.is_flawed && !settings->is_flawed) {
    add_field(&entry, settings);
    add_field(&entry, &output);
    if (!is_next && only_adds_files(&call->input_fields, &output)) {
      waiting_entry = entry;
      waiting_output = output;
      return;
    }
    if (!is_next) {
      draft_reserve(&entry, 0); // The entry has no next settings,
      draft_reserve(&entry, 0); // and no next output.
    }
    append(path, &entry);
  }
  draft_free(&output);
  draft_free(&entry);
}
