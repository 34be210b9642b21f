// Notes that mean something only beside a verdict, and so are written only to a supervisor.
#include "syntax.h"

#include <inttypes.h>
#include <stdio.h>

enum { NOTE_SIZE = 512 };
static const u64 work_between_notes = 250 * MILLISECOND;

// The first few reasons say enough.
static bool is_new_reason(const char *text) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static char said[4][NOTE_SIZE];
  HOLD(&lock);
  for (size_t i = 0; i < LENGTH(said); i++) {
    if (strcmp(said[i], text) == 0) return false;
    if (said[i][0]) continue;
    strcpy(said[i], text);
    return true;
  }
  return false;
}

void isa_note_inexact(const struct wave *wave, struct instruction *instruction, const char *how) {
  if (__atomic_load_n(&instruction->inexact_noted, __ATOMIC_RELAXED)) return;
  __atomic_store_n(&instruction->inexact_noted, true, __ATOMIC_RELAXED);
  if (wave->worker->dispatch->launch->built_in || !note_has_supervisor()) return;
  struct statement statement = {0};
  isa_parse(&statement, instruction->text, strlen(instruction->text));
  char text[NOTE_SIZE];
  snprintf(text, sizeof text, "a kernel %s %s", how, statement.mnemonic);
  if (is_new_reason(text)) note_write("inexact", text);
}

void isa_note_work(const struct dispatch *dispatch, u64 duration) {
  static u64 total; // of all launches, because many short kernels can be too much as well
  u64 before = __atomic_fetch_add(&total, duration, __ATOMIC_RELAXED);
  if (before / work_between_notes == (before + duration) / work_between_notes || !note_has_supervisor()) return;
  char text[NOTE_SIZE];
  snprintf(text, sizeof text, "the kernel %.400s had finished %" PRIu64 " of %" PRIu64 " groups",
           dispatch->launch->name, __atomic_load_n(&dispatch->groups_finished, __ATOMIC_RELAXED),
           dispatch->group_total);
  note_write("working", text);
}
