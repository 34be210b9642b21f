#include "events.h"

#include "config.h"
#include "host.h"
#include "progress.h"
#include "table.h"

#define UNWRITTEN_SLOT UINT64_MAX

// Some releases of ROCr wait again and again with an age that is out of date, so that each wait ends at once. That
// would starve the threads that do a GPU's work. After this many such waits with no event between them, the thread
// dozes until the next event.
enum { IDLE_WAITS_BEFORE_DOZING = 2 };
#define LONGEST_DOZE (2 * MILLISECOND)

struct event {
  enum event_kind kind;
  bool auto_reset, is_set;
  uint64_t age;
  int gpu;
  struct fault fault;
};

struct waiter {
  struct waiter *next;
  struct awaited *events;
  uint32_t count;
  bool all, dozes, is_handler, lost_an_event;
  uint32_t woken;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct state {
  struct table signals, others; // The others' ids come after those with slots.
  uint64_t *slots;
  struct waiter *waiters;
  uint64_t sets;
  int handlers_awake;
} state;

// Only the threads that run ROCr's callbacks wait for several events at once.
static PER_THREAD bool is_handler;
static PER_THREAD uint64_t idle_waits, sets_at_last_wait;

AFTER_FORK {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  state = (struct state){0};
  is_handler = false;
}

static struct event *event_with_id(uint32_t id) {
  return id < EVENT_SLOTS ? table_get(&state.signals, id) : table_get(&state.others, id - EVENT_SLOTS);
}

static void write_slot(uint32_t id, uint64_t value) {
  if (state.slots) __atomic_store_n(&state.slots[id], value, __ATOMIC_SEQ_CST);
}

int events_use_page(uint64_t *slots) {
  HOLD(&lock);
  if (state.slots) return -EINVAL;
  state.slots = memset(slots, 0xff, EVENT_SLOTS * sizeof *slots);
  return 0;
}

int event_create(enum event_kind kind, bool auto_reset, uint32_t *id) {
  HOLD(&lock);
  struct event *event = host_allocate(sizeof *event);
  *event = (struct event){.kind = kind, .auto_reset = auto_reset, .age = 1};
  if (kind != EVENT_SIGNAL) {
    *id = EVENT_SLOTS + table_add(&state.others, event);
    return 0;
  }
  *id = table_add(&state.signals, event);
  if (*id >= EVENT_SLOTS) {
    table_remove(&state.signals, *id);
    free(event);
    return -ENOSPC;
  }
  write_slot(*id, UNWRITTEN_SLOT);
  return 0;
}

static bool is_over(const struct waiter *waiter) {
  uint32_t fired = 0;
  for (uint32_t i = 0; i < waiter->count; i++) fired += waiter->events[i].fired;
  return waiter->lost_an_event || fired == waiter->count || (fired > 0 && !waiter->all);
}

static void mark_woken(struct waiter *waiter) {
  if (!waiter->woken) state.handlers_awake += waiter->is_handler;
  __atomic_store_n(&waiter->woken, true, __ATOMIC_SEQ_CST);
}

static void wake(struct waiter *waiter) {
  if (waiter->woken) return;
  mark_woken(waiter);
  host_announce_change(&waiter->woken);
}

// fire tells the waiters of an event, and says whether there were any.
static bool fire(uint32_t id, bool destroyed) {
  bool awaited = false;
  for (struct waiter *waiter = state.waiters; waiter; waiter = waiter->next) {
    for (struct awaited *each = waiter->events; each < waiter->events + waiter->count; each++) {
      if (each->id != id) continue;
      awaited = true;
      each->fired = true;
      waiter->lost_an_event |= destroyed;
    }
    if (waiter->dozes || is_over(waiter)) wake(waiter);
  }
  return awaited;
}

static void set(uint32_t id, struct event *event) {
  event->age++;
  state.sets++;
  bool awaited = fire(id, false);
  event->is_set = !event->auto_reset || !awaited;
}

int event_destroy(uint32_t id) {
  HOLD(&lock);
  struct event *event = event_with_id(id);
  if (!event) return -EINVAL;
  fire(id, true);
  table_remove(id < EVENT_SLOTS ? &state.signals : &state.others, id < EVENT_SLOTS ? id : id - EVENT_SLOTS);
  free(event);
  return 0;
}

int event_set(uint32_t id) {
  progress_announce();
  HOLD(&lock);
  struct event *event = event_with_id(id);
  if (!event || event->kind != EVENT_SIGNAL) return -EINVAL;
  set(id, event);
  return 0;
}

int event_reset(uint32_t id) {
  HOLD(&lock);
  struct event *event = event_with_id(id);
  if (!event || event->kind != EVENT_SIGNAL) return -EINVAL;
  event->is_set = false;
  return 0;
}

void events_interrupt(uint32_t partial_id, uint32_t mask) {
  progress_announce();
  HOLD(&lock);
  if (!state.slots) return;
  for (uint64_t id = partial_id & mask; id < EVENT_SLOTS; id += (uint64_t)mask + 1) {
    struct event *event = event_with_id(id);
    if (event && __atomic_exchange_n(&state.slots[id], UNWRITTEN_SLOT, __ATOMIC_SEQ_CST) != UNWRITTEN_SLOT) {
      set(id, event);
    }
  }
}

void events_report_fault(int gpu, struct fault fault) {
  HOLD(&lock);
  for (uint32_t id = EVENT_SLOTS + 1; id <= EVENT_SLOTS + state.others.size; id++) {
    struct event *event = event_with_id(id);
    if (!event || event->kind != EVENT_FAULT) continue;
    event->gpu = gpu;
    event->fault = fault;
    set(id, event);
  }
}

// take_earlier_sets fires the entries whose events were set before the wait began.
static int take_earlier_sets(struct waiter *waiter) {
  for (struct awaited *each = waiter->events; each < waiter->events + waiter->count; each++) {
    struct event *event = event_with_id(each->id);
    if (!event) return -EINVAL;
    each->kind = event->kind;
    if (event->kind != EVENT_SIGNAL || config.kfd_minor < KFD_HAS_EVENT_AGES) each->age = 0;
    each->fired = event->is_set || (each->age != 0 && each->age != event->age);
    event->is_set = event->is_set && !event->auto_reset;
  }
  return 0;
}

// sleep_until_woken releases the lock meanwhile.
static void sleep_until_woken(struct waiter *waiter, uint64_t deadline) {
  waiter->next = state.waiters;
  state.waiters = waiter;
  state.handlers_awake -= waiter->is_handler;
  pthread_mutex_unlock(&lock);
  while (!__atomic_load_n(&waiter->woken, __ATOMIC_SEQ_CST) && host_now() < deadline) {
    host_await_change(&waiter->woken, false, deadline);
  }
  pthread_mutex_lock(&lock);
  mark_woken(waiter);
  struct waiter **link = &state.waiters;
  while (*link != waiter) link = &(*link)->next;
  *link = waiter->next;
}

static int report(struct waiter *waiter) {
  if (waiter->lost_an_event) return -EIO;
  if (!is_over(waiter)) return -ETIME;
  for (struct awaited *each = waiter->events; each < waiter->events + waiter->count; each++) {
    const struct event *event = event_with_id(each->id);
    if (!each->fired) continue;
    if (each->age != 0) each->age = event->age;
    each->gpu = event->gpu;
    each->fault = event->fault;
  }
  return 0;
}

int events_wait(struct awaited *events, uint32_t count, bool all, uint64_t deadline) {
  HOLD(&lock);
  if (count > 1 && !is_handler) {
    is_handler = true;
    state.handlers_awake++;
  }
  struct waiter waiter = {.events = events, .count = count, .all = all, .is_handler = is_handler};
  int error = take_earlier_sets(&waiter);
  if (error) return error;

  bool ends_at_once = is_over(&waiter);
  idle_waits = ends_at_once && sets_at_last_wait == state.sets ? idle_waits + 1 : 0;
  sets_at_last_wait = state.sets;
  if (!ends_at_once) {
    sleep_until_woken(&waiter, deadline);
  } else if (idle_waits > IDLE_WAITS_BEFORE_DOZING) {
    waiter.dozes = true;
    sleep_until_woken(&waiter, smaller(deadline, host_now() + LONGEST_DOZE));
  }
  return report(&waiter);
}

bool events_are_handled(void) {
  HOLD(&lock);
  return state.handlers_awake == 0;
}
