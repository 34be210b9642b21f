// Events, and queues at work.
#include "helpers.h"

#include <time.h>

enum { BARRIER_AND = 3, BARRIER_OR = 5, VALUE_BARRIER = 2 << 16, IS_AT_LEAST = 3 };
enum { COMPLETE = KFD_IOC_WAIT_RESULT_COMPLETE, TIMEOUT = KFD_IOC_WAIT_RESULT_TIMEOUT };

static int set_event(uint32_t id) { return KFD(SET_EVENT, &(struct kfd_ioctl_set_event_args){.event_id = id}); }

static int64_t value_of(struct signal *signal) { return __atomic_load_n(&signal->value, __ATOMIC_SEQ_CST); }

SCENARIO(events) {
  struct kfd_event_data two[] = {{.event_id = new_event(0)}, {.event_id = new_event(0)}};
  EQUAL(wait_for(two, 2, false, 1), TIMEOUT);
  OK(set_event(two[1].event_id));
  EQUAL(wait_for(two, 2, false, 0), COMPLETE);
  EQUAL(wait_for(two, 2, false, 0), TIMEOUT); // The wait has reset it.
  OK(set_event(two[0].event_id));
  EQUAL(wait_for(two, 2, true, 0), TIMEOUT);

  two[1].signal_event_data.last_event_age = 1;
  EQUAL(wait_for(two, 2, false, 0), COMPLETE);
  EQUAL(two[1].signal_event_data.last_event_age, 2);
  EQUAL(wait_for(two, 2, false, 0), TIMEOUT);

  OK(KFD(DESTROY_EVENT, &(struct kfd_ioctl_set_event_args){.event_id = two[0].event_id}));
  EQUAL(wait_for(two, 2, false, 0), KFD_IOC_WAIT_RESULT_FAIL);
  EQUAL(set_event(two[0].event_id), -EINVAL);
  EQUAL(set_event(new_event(KFD_IOC_EVENT_MEMORY)), -EINVAL);
  int made = 0;
  while (KFD(CREATE_EVENT, &(struct kfd_ioctl_create_event_args){0}) == 0) made++;
  EQUAL(made, KFD_SIGNAL_EVENT_LIMIT - 3);
}

SCENARIO(queue_arguments) {
  const struct kfd_ioctl_create_queue_args good = queue_request(0, AQL);
  struct kfd_ioctl_create_queue_args bad[] = {good, good, good, good, good, good};
  bad[0].ring_size--;
  bad[1].queue_percentage++;
  bad[2].queue_priority = 16;
  bad[3].gpu_id = 0;
  bad[4].ring_size /= 2;
  bad[5].ctx_save_restore_size--;
  for (size_t i = 0; i < LENGTH(bad); i++) EQUAL(KFD(CREATE_QUEUE, &bad[i]), -EINVAL);
  EQUAL(KFD(DESTROY_QUEUE, &(struct kfd_ioctl_destroy_queue_args){0}), -EINVAL);
}

// The host's plain stores, which nothing announces, ring the doorbell and open the barriers.
SCENARIO(barriers) {
  struct queue *queue = new_queue(0, AQL);
  struct signal *first = new_signal(1), *second = new_signal(1), *done = new_signal(3);
  uint64_t one = (uintptr_t)first, other = (uintptr_t)second, completion = (uintptr_t)done;
  submit_aql(queue, (uint64_t[8]){BARRIER_OR, one, 0, other, [7] = completion});
  submit_aql(queue, (uint64_t[8]){BARRIER_AND, one, 0, other, [7] = completion});
  submit_aql(queue, (uint64_t[8]){VALUE_BARRIER, one, 4, 0xf, IS_AT_LEAST, [7] = completion});
  const struct {
    struct signal *signal;
    int64_t value;
  } steps[] = {{second, 0}, {first, 0}, {first, 0x15}};
  for (int i = 0; i < 3; i++) {
    usleep(5000);
    EQUAL(value_of(done), 3 - i);
    __atomic_store_n(&steps[i].signal->value, steps[i].value, __ATOMIC_SEQ_CST);
    while (value_of(done) == 3 - i) usleep(100);
  }
  CHECK(done->start > 0 && done->end >= done->start);

  submit_aql(queue, (uint64_t[8]){BARRIER_AND, one});
  usleep(5000);
  destroy_queue(queue); // The barrier would never open.
}

// The two signals take turns at being 0.
SCENARIO(barrier_remembers) {
  struct queue *queue = new_queue(0, AQL);
  struct signal *signals[] = {new_signal(1), new_signal(1)};
  struct signal *done = new_signal(1);
  submit_aql(queue, (uint64_t[8]){BARRIER_AND, (uintptr_t)signals[0], (uintptr_t)signals[1], [7] = (uintptr_t)done});
  for (int turn = 0; value_of(done) != 0; turn++) {
    CHECK(turn < 1000);
    __atomic_store_n(&signals[turn % 2]->value, 0, __ATOMIC_SEQ_CST);
    usleep(10000);
    __atomic_store_n(&signals[turn % 2]->value, 1, __ATOMIC_SEQ_CST);
    usleep(10000);
  }
  destroy_queue(queue);
}

// HIP's streams share queues. When two threads fill one, the thread with the earlier packet may ring last.
SCENARIO(doorbell_goes_back) {
  struct queue *queue = new_queue(0, AQL);
  struct signal *done = new_signal(2);
  uint64_t packet[8] = {BARRIER_AND, [7] = (uintptr_t)done};
  uint64_t *earlier = (uint64_t *)queue->made.ring_base_address;
  __atomic_store_n(earlier, 1, __ATOMIC_SEQ_CST); // The slot is taken, but its packet is still invalid.
  queue->written++;
  submit_aql(queue, packet);
  usleep(5000);
  EQUAL(value_of(done), 2);
  memcpy(earlier + 1, packet + 1, sizeof packet - sizeof *packet);
  __atomic_store_n(earlier, packet[0], __ATOMIC_SEQ_CST);
  __atomic_store_n(queue->doorbell, 0, __ATOMIC_SEQ_CST);
  while (value_of(done) != 0) usleep(100);
  destroy_queue(queue);
}

SCENARIO(paused_queue) {
  struct queue *queue = new_queue(0, AQL);
  struct kfd_ioctl_update_queue_args update = {queue->made.ring_base_address, queue->made.queue_id, 0, 0, 0};
  struct signal *done = new_signal(1);
  OK(KFD(UPDATE_QUEUE, &update));
  submit_aql(queue, (uint64_t[8]){BARRIER_AND, [7] = (uintptr_t)done});
  usleep(10000);
  EQUAL(value_of(done), 1);
  update.queue_percentage = 100;
  OK(KFD(UPDATE_QUEUE, &update));
  await_zero(done);
  destroy_queue(queue);
}

// Each round allocates, goes through a copy engine and a barrier, and frees. Both rings wrap around.
static void *work_in_rounds(void *unused) {
  struct queue *engine = new_queue(0, SDMA), *queue = new_queue(0, AQL);
  struct signal *copied = new_signal(0);
  for (uint32_t round = 1; round <= 1100; round++) {
    struct memory memory = allocate(2 * PAGE, VRAM | WRITABLE);
    __atomic_store_n(&copied->value, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&queue->done->value, 1, __ATOMIC_SEQ_CST);
    submit_aql(queue, (uint64_t[8]){BARRIER_AND, (uintptr_t)copied, [7] = (uintptr_t)queue->done});
    SUBMIT_SDMA(engine, 2u << 30 | 11, HALVES(memory.bytes), round, PAGE - 4);
    start_copy(engine, memory.bytes + PAGE, memory.bytes, PAGE);
    SUBMIT_SDMA(engine, 5, HALVES(&copied->value), 0);
    await_zero(queue->done);
    EQUAL(((uint32_t *)memory.bytes)[2 * PAGE / 4 - 1], round);
    release(memory);
  }
  destroy_queue(engine);
  destroy_queue(queue);
  return unused;
}

SCENARIO(threads) {
  open_driver();
  pthread_t threads[3];
  for (size_t i = 0; i < LENGTH(threads); i++) OK(pthread_create(&threads[i], NULL, work_in_rounds, NULL));
  for (size_t i = 0; i < LENGTH(threads); i++) OK(pthread_join(threads[i], NULL));
}

// A thread that keeps waiting with a stale age, as ROCr 6.4 does, is made to sleep.
SCENARIO(stale_waits_sleep) {
  uint32_t id = new_event(KFD_IOC_EVENT_SIGNAL);
  OK(set_event(id));
  int waits = 0;
  struct timespec start, now;
  clock_gettime(CLOCK_MONOTONIC, &start);
  do {
    EQUAL(wait_for(&(struct kfd_event_data){.signal_event_data = {1}, .event_id = id}, 1, false, 1000), COMPLETE);
    waits++;
    clock_gettime(CLOCK_MONOTONIC, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 50);
  CHECK(waits < 100);
}
