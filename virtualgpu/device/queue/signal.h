// A GPU's side of HSA signals. A signal's handle is the address of an amd_signal_t.
#pragma once

#include "../core/base.h"

// The start of amd_signal_t.
struct amd_signal_s {
  int64_t kind;
  int64_t value;
  uint64_t event_mailbox_ptr; // the slot of the signal's event, or 0 if it has none
  uint32_t event_id;
  uint32_t reserved1;
  uint64_t start_ts;
  uint64_t end_ts;
};

int64_t signal_value(int gpu, uint64_t signal);
// These change a signal and then interrupt the host, if the signal has an event.
void signal_store(int gpu, uint64_t signal, int64_t value);
// signal_complete subtracts one, and records when the packet started and ended.
void signal_complete(int gpu, uint64_t signal, uint64_t started);
