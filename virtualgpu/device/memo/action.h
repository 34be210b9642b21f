// Turns an action of comgr into fields, and fields back into its output.
#pragma once

#include "comgr.h"
#include "fields.h"

// action_describe_settings adds all that an action's output depends on besides its input, and so the compiler's files
// too. The settings must name an ISA, as those of a compilation do: comgr crashes when it is asked for one that is unset.
void action_describe_settings(struct draft *draft, int action, handle settings);

// action_describe_set adds the kind, the name and the bytes of each piece of data in a set.
void action_describe_set(struct draft *draft, handle set);

// action_fill_set adds the data that action_describe_set described to a set. It returns false if comgr refuses any.
bool action_fill_set(handle set, struct span description);
