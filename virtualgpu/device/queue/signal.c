#include "signal.h"

#include "../core/access.h"
#include "../core/config.h"
#include "../core/events.h"
#include "../core/progress.h"

#define FIELD(signal, name) ((signal) + offsetof(struct amd_signal_s, name))

struct mailbox {
  uint64_t slot;
  uint32_t event;
};

// The program may destroy a signal as soon as its value has changed, so this is read first.
static struct mailbox mailbox_of(int gpu, uint64_t signal) {
  return (struct mailbox){gpu_load(gpu, FIELD(signal, event_mailbox_ptr), 8),
                          gpu_load(gpu, FIELD(signal, event_id), 4)};
}

static void notify(int gpu, struct mailbox mailbox) {
  if (mailbox.slot == 0) {
    progress_announce();
    return;
  }
  gpu_store(gpu, mailbox.slot, 8, mailbox.event);
  events_interrupt(mailbox.event, UINT32_MAX);
}

int64_t signal_value(int gpu, uint64_t signal) { return (int64_t)gpu_load(gpu, FIELD(signal, value), 8); }

void signal_store(int gpu, uint64_t signal, int64_t value) {
  struct mailbox mailbox = mailbox_of(gpu, signal);
  gpu_store(gpu, FIELD(signal, value), 8, value);
  notify(gpu, mailbox);
}

void signal_complete(int gpu, uint64_t signal, uint64_t started) {
  struct mailbox mailbox = mailbox_of(gpu, signal);
  gpu_store(gpu, FIELD(signal, start_ts), 8, started);
  gpu_store(gpu, FIELD(signal, end_ts), 8, gpu_clock());
  gpu_add(gpu, FIELD(signal, value), -1);
  notify(gpu, mailbox);
}
