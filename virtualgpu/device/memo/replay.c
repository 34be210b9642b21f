#include "replay.h"

#include "action.h"

#include "../core/host.h"
#include "../core/notes.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The memo stays mapped, because placeholders point into it. It is empty if it cannot be read or could be changed.
static struct span memo;

static bool is_sealed(int file) {
  const long wanted = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;
  long seals = syscall(SYS_fcntl, file, F_GET_SEALS);
  return seals >= 0 && (seals & wanted) == wanted;
}

static void map_memo(void) {
  const char *path = getenv("HIPMATRIX_MEMO");
  int file = path ? host_open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return;
  off_t size = lseek(file, 0, SEEK_END);
  char *bytes = is_sealed(file) ? host_mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (bytes != MAP_FAILED) memo = (struct span){bytes, size};
}

static bool take_entry(struct span *rest, struct entry *entry) {
  return span_take(rest, &entry->input) && span_take(rest, &entry->settings) && span_take(rest, &entry->output) &&
         span_take(rest, &entry->next_settings) && span_take(rest, &entry->next_output);
}

static bool find_entry(struct call *call, struct entry *entry) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, map_memo);
  for (struct span rest = memo; take_entry(&rest, entry);) {
    if (draft_equals(&call->input_fields, entry->input) && draft_equals(call_settings(call), entry->settings)) return true;
  }
  return false;
}

static void fill(handle set, struct span description) {
  if (!action_fill_set(set, description)) note_error("cannot replay the compiler's output");
}

// A placeholder takes the place of an output with added files, until the next action. It holds their entry.
static const char placeholder_name[] = "hipmatrix-placeholder";

static void put_placeholder(handle set, const struct entry *entry) {
  const int kind = KIND_BYTES;
  struct draft placeholder = {0};
  draft_add(&placeholder, &kind, sizeof kind);
  draft_add(&placeholder, placeholder_name, sizeof placeholder_name);
  draft_add(&placeholder, entry, sizeof *entry);
  fill(set, (struct span){placeholder.bytes, placeholder.size});
  draft_free(&placeholder);
  // Once glibc has freed a block as large as those files, it takes such blocks from the heap and no longer maps them.
  // That decides whether a stray access crashes, so it must be as it would be without the memo. No page is touched.
  free(host_allocate(entry->output.size));
}

static bool is_placeholder(const struct draft *set, struct entry *entry) {
  struct span rest = {set->bytes, set->size}, kind, name, content;
  if (!span_take(&rest, &kind) || !span_take(&rest, &name) || !span_take(&rest, &content)) return false;
  if (name.size != sizeof placeholder_name || memcmp(name.bytes, placeholder_name, name.size) != 0) return false;
  memcpy(entry, content.bytes, sizeof *entry);
  return true;
}

// replay_next is replay_call for an input that is a placeholder.
static bool replay_next(struct call *call, const struct entry *entry) {
  if (call->is_plain && draft_equals(call_settings(call), entry->next_settings)) {
    fill(call->output, entry->next_output);
    return true;
  }
  comgr_find()->data_set_remove(call->input, KIND_BYTES);
  fill(call->input, entry->output);
  return false;
}

bool replay_call(struct call *call) {
  struct entry entry;
  if (is_placeholder(&call->input_fields, &entry)) return replay_next(call, &entry);
  if (!call->is_plain || !find_entry(call, &entry)) return false;
  if (entry.next_settings.size) {
    put_placeholder(call->output, &entry);
  } else {
    fill(call->output, entry.output);
  }
  return true;
}
