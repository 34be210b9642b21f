// Spares a process the compilation of the runtime's own kernels, by replaying what comgr gave an earlier one.
//
// HIPMATRIX_MEMO names the file to replay from, which is ignored unless Linux has sealed it against changes. It holds
// the entries that call.h describes. An action's input and settings are compared whole, so no two actions can be
// confused. If HIPMATRIX_MEMO_RECORD names a file, the process appends each of its actions to that.
#pragma once

#include "comgr.h"

// memo_is_wanted reports whether the process has a memo, and has asked comgr for nothing that a replay would omit.
bool memo_is_wanted(void);

// memo_do_action is amd_comgr_do_action.
int memo_do_action(int action, handle settings, handle input, handle output);
