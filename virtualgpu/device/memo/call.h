// One call of amd_comgr_do_action, and the entry that the memo keeps for it.
#pragma once

#include "comgr.h"
#include "fields.h"

struct call {
  int action;
  handle settings, input, output;
  struct draft input_fields, settings_fields;
  // is_plain says that the input could be read whole, and that the output starts empty.
  bool is_plain;
};

// call_settings returns the settings as fields. Call it only for an input that is known to be the runtime's own,
// because the settings of another may name no ISA.
const struct draft *call_settings(struct call *call);

// An entry is these five fields, in this order.
//
// Some actions only pass their input on, with megabytes of comgr's own files added. Such an action shares an entry
// with the one that takes its output, so that a replay need not copy those files. Other entries have no next action.
struct entry {
  struct span input, settings, output;
  struct span next_settings, next_output;
};
