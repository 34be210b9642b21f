// The ways in which an instruction stops its launch early.
#include "wave.h"

void isa_record_failure(struct dispatch *dispatch, struct isa_result result) {
  if (!__atomic_exchange_n(&dispatch->failed, true, __ATOMIC_RELAXED)) dispatch->result = result;
}

void isa_fail(struct worker *worker, enum isa_ending ending) {
  isa_record_failure(worker->dispatch, (struct isa_result){.ending = ending});
  guard_abandon((struct fault){0});
}

void isa_refuse(struct wave *wave, struct instruction *instruction) {
  const char *kernel = wave->worker->dispatch->launch->name;
  note_skip("does not run the instruction \"%s\", in the kernel %s", instruction->text, kernel);
}
