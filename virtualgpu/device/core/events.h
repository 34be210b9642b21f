// Events are how a GPU's interrupts wake the program's threads. They follow Linux's amdkfd/kfd_events.c.
// Functions that give an int give 0 or a negative errno.
#pragma once

#include "guard.h"

enum event_kind {
  EVENT_SIGNAL, // has a slot in the event page, which a GPU writes before it interrupts
  EVENT_FAULT,  // is set by every page fault
  EVENT_OTHER,
};

enum { EVENT_SLOTS = 4096 };

// events_use_page gives the events their page, with a 64-bit slot for each. It must stay valid.
int events_use_page(uint64_t *slots);
int event_create(enum event_kind kind, bool auto_reset, uint32_t *id);
int event_destroy(uint32_t id);
int event_set(uint32_t id);
int event_reset(uint32_t id);

// events_interrupt sets the events whose slots a GPU has written, and whose ids agree with partial_id in the bits of
// mask. An interrupt has room for only part of an id.
void events_interrupt(uint32_t partial_id, uint32_t mask);
void events_report_fault(int gpu, struct fault fault);

// An awaited event is one entry of a wait.
struct awaited {
  uint32_t id;
  uint64_t age; // The caller's last sight of a signal event, or 0. Any other age ends the wait, and is stored here.
  bool fired;
  enum event_kind kind;
  int gpu; // with the fault, if an event of that kind has fired
  struct fault fault;
};

// events_wait waits for one of the events or for all. It gives -ETIME at the deadline.
int events_wait(struct awaited *events, uint32_t count, bool all, uint64_t deadline);

// events_are_handled says whether ROCr's threads that run callbacks are all asleep.
bool events_are_handled(void);
