// Reads the memo, and gives a call the output that it holds.
#pragma once

#include "call.h"

// replay_call fills the call's output if the memo knows it. If not, it leaves the call fit to be given to comgr.
bool replay_call(struct call *call);
