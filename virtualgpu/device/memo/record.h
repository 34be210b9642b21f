// Writes the memo, in the one process of a cell that compiles the runtime's kernels for it.
#pragma once

#include "call.h"

// record_call appends a call that has succeeded to the file at path.
void record_call(struct call *call, const char *path);
