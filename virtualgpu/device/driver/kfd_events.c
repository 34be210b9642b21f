// Translates KFD's requests about events.
#include "kfd.h"

#include "../core/events.h"

#define EVENT_PAGE_OFFSET (UINT64_C(2) << 62)

_Static_assert((int)EVENT_SLOTS == (int)KFD_SIGNAL_EVENT_LIMIT, "each signal event has a slot");

// libhsakmt allocates the page of slots itself, and hands it over with its first event.
static int use_page(uint64_t handle) {
  HOLD(&memory_lock);
  struct buffer *page = kfd_buffer(handle);
  if (!page || page->file < 0 || page->is.size < EVENT_SLOTS * sizeof(uint64_t)) return -EINVAL;
  int error = events_use_page((uint64_t *)buffer_bytes(page));
  if (!error) buffer_hold(page);
  return error;
}

static enum event_kind kind_of(uint32_t type) {
  if (type == KFD_IOC_EVENT_SIGNAL || type == KFD_IOC_EVENT_DEBUG_EVENT) return EVENT_SIGNAL;
  return type == KFD_IOC_EVENT_MEMORY ? EVENT_FAULT : EVENT_OTHER;
}

int kfd_create_event(struct kfd_ioctl_create_event_args *request) {
  int error = request->event_page_offset ? use_page(request->event_page_offset) : 0;
  enum event_kind kind = kind_of(request->event_type);
  if (!error) error = event_create(kind, request->auto_reset, &request->event_id);
  if (error) return error;
  request->event_trigger_data = request->event_id;
  if (kind == EVENT_SIGNAL) {
    request->event_slot_index = request->event_id;
    request->event_page_offset = EVENT_PAGE_OFFSET;
  }
  return 0;
}

static void report(const struct awaited *event, struct kfd_event_data *data) {
  if (!event->fired) return;
  if (event->age != 0) data->signal_event_data.last_event_age = event->age;
  if (event->kind != EVENT_FAULT) return;
  data->memory_exception_data = (struct kfd_hsa_memory_exception_data){
      .failure = {.NotPresent = !event->fault.read_only, .ReadOnly = event->fault.read_only},
      .va = round_down(event->fault.address, PAGE),
      .gpu_id = gpu_id_of(event->gpu)};
}

int kfd_wait_events(struct kfd_ioctl_wait_events_args *request) {
  struct kfd_event_data *data = (struct kfd_event_data *)request->events_ptr;
  uint32_t count = request->num_events;
  uint64_t deadline = request->timeout == UINT32_MAX ? NO_DEADLINE : host_now() + request->timeout * MILLISECOND;
  struct awaited *events = host_allocate(larger(count, 1) * sizeof *events);
  for (uint32_t i = 0; i < count; i++) {
    events[i] = (struct awaited){.id = data[i].event_id, .age = data[i].signal_event_data.last_event_age};
  }
  int error = events_wait(events, count, request->wait_for_all, deadline);
  for (uint32_t i = 0; i < count && !error; i++) report(&events[i], &data[i]);
  free(events);
  if (error == -ETIME) {
    request->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
  }
  request->wait_result = error ? KFD_IOC_WAIT_RESULT_FAIL : KFD_IOC_WAIT_RESULT_COMPLETE;
  return error;
}
