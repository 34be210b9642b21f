#include "helpers.h"

enum { RING_SIZE = 64 * KIB, DOORBELL_BYTES = 8 * KIB, SIGNALS = 1024, PATIENCE_MS = 120000 };

int kfd, render_nodes[16];
uint32_t gpu_ids[16];

static pid_t opener;
static uint64_t *event_page;
static struct signal *signals;
static size_t signals_used;
static struct queue *copy_engine;

int request(int node, int type, int number, void *arguments, size_t size) {
  return ioctl(node, _IOC(_IOC_READ | _IOC_WRITE, type, number, size), arguments) == 0 ? 0 : -errno;
}

void open_driver(void) {
  if (opener == getpid()) return;
  opener = getpid();
  kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
  CHECK(kfd >= 0);
  struct kfd_process_device_apertures apertures[LENGTH(gpu_ids)];
  struct kfd_ioctl_get_process_apertures_new_args list = {(uintptr_t)apertures, LENGTH(apertures)};
  OK(KFD(GET_PROCESS_APERTURES_NEW, &list));
  for (uint32_t gpu = 0; gpu < list.num_of_nodes; gpu++) {
    char path[64];
    snprintf(path, sizeof path, "/dev/dri/renderD%u", 128 + gpu);
    gpu_ids[gpu] = apertures[gpu].gpu_id;
    render_nodes[gpu] = open(path, O_RDWR | O_CLOEXEC);
    CHECK(render_nodes[gpu] >= 0);
  }
  struct memory page = allocate(KFD_SIGNAL_EVENT_LIMIT * sizeof *event_page, GTT | WRITABLE);
  struct memory pool = allocate(SIGNALS * sizeof *signals, GTT | WRITABLE);
  for (uint32_t gpu = 1; gpu < list.num_of_nodes; gpu++) OK(map_for(gpu, page.handle) || map_for(gpu, pool.handle));
  OK(KFD(CREATE_EVENT, &(struct kfd_ioctl_create_event_args){.event_page_offset = page.handle}));
  event_page = (uint64_t *)page.bytes;
  signals = (struct signal *)pool.bytes;
  copy_engine = NULL;
}

uint64_t property(const char *key) {
  FILE *file = fopen("/sys/class/kfd/kfd/topology/nodes/1/properties", "r");
  CHECK(file);
  char line[128];
  uint64_t value = 0;
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) != 0 || line[strlen(key)] != ' ') continue;
    for (const char *digit = line + strlen(key) + 1; *digit != '\n'; digit++) value = 10 * value + (*digit - '0');
  }
  fclose(file);
  return value;
}

uint64_t available_memory(void) {
  struct kfd_ioctl_get_available_memory_args query = {.gpu_id = gpu_ids[0]};
  OK(KFD(AVAILABLE_MEMORY, &query));
  return query.available;
}

char *reserve(size_t size) {
  char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(start != MAP_FAILED);
  return start;
}

int map_for(int gpu, uint64_t handle) {
  return KFD(MAP_MEMORY_TO_GPU, (&(struct kfd_ioctl_map_memory_to_gpu_args){handle, (uintptr_t)&gpu_ids[gpu], 1, 0}));
}

int unmap_for(int gpu, uint64_t handle) {
  struct kfd_ioctl_map_memory_to_gpu_args change = {handle, (uintptr_t)&gpu_ids[gpu], 1, 0};
  return KFD(UNMAP_MEMORY_FROM_GPU, &change);
}

struct memory allocate(size_t size, uint32_t flags) {
  open_driver();
  char *start = reserve(size);
  struct kfd_ioctl_alloc_memory_of_gpu_args made = {
      .va_addr = (uintptr_t)start, .size = size, .gpu_id = gpu_ids[0], .flags = flags};
  OK(KFD(ALLOC_MEMORY_OF_GPU, &made));
  EQUAL(mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, render_nodes[0], made.mmap_offset), start);
  OK(map_for(0, made.handle));
  return (struct memory){start, size, made.handle};
}

void release(struct memory memory) {
  OK(unmap_for(0, memory.handle));
  OK(munmap(memory.bytes, memory.size));
  OK(KFD(FREE_MEMORY_OF_GPU, &(struct kfd_ioctl_free_memory_of_gpu_args){memory.handle}));
}

int set_attribute(void *start, size_t size, uint32_t type, uint32_t value) {
  uint64_t words[] = {(uintptr_t)start, size, KFD_IOCTL_SVM_OP_SET_ATTR | UINT64_C(1) << 32,
                      type | (uint64_t)value << 32};
  return KFD(SVM, &words);
}

uint32_t new_event(uint32_t type) {
  open_driver();
  struct kfd_ioctl_create_event_args made = {.event_type = type, .auto_reset = true};
  OK(KFD(CREATE_EVENT, &made));
  return made.event_id;
}

uint32_t wait_for(struct kfd_event_data *events, uint32_t count, bool all, uint32_t milliseconds) {
  struct kfd_ioctl_wait_events_args wait = {(uintptr_t)events, count, all, milliseconds, 0};
  KFD(WAIT_EVENTS, &wait);
  return wait.wait_result;
}

struct signal *new_signal(int64_t value) {
  uint32_t event = new_event(KFD_IOC_EVENT_SIGNAL);
  size_t index = __atomic_fetch_add(&signals_used, 1, __ATOMIC_SEQ_CST);
  CHECK(index < SIGNALS);
  signals[index] = (struct signal){.value = value, .mailbox = (uintptr_t)&event_page[event], .event = event};
  return &signals[index];
}

void await_zero(struct signal *signal) {
  while (__atomic_load_n(&signal->value, __ATOMIC_SEQ_CST) != 0) {
    struct kfd_event_data event = {.event_id = signal->event};
    EQUAL(wait_for(&event, 1, true, PATIENCE_MS), KFD_IOC_WAIT_RESULT_COMPLETE);
  }
}

static char *queue_buffer(int gpu, size_t size) {
  struct memory memory = allocate(size, GTT | WRITABLE);
  OK(map_for(gpu, memory.handle));
  return memory.bytes;
}

struct kfd_ioctl_create_queue_args queue_request(int gpu, uint32_t type) {
  char *ring = queue_buffer(gpu, RING_SIZE);
  uint64_t *pointers = (uint64_t *)queue_buffer(gpu, PAGE);
  for (size_t slot = 0; type == AQL && slot < RING_SIZE; slot += 64) ring[slot] = 1; // the invalid type
  return (struct kfd_ioctl_create_queue_args){.ring_base_address = (uintptr_t)ring,
                                              .ring_size = RING_SIZE,
                                              .write_pointer_address = (uintptr_t)&pointers[7],
                                              .read_pointer_address = (uintptr_t)&pointers[16],
                                              .gpu_id = gpu_ids[gpu],
                                              .queue_type = type,
                                              .queue_percentage = 100,
                                              .ctx_save_restore_size = property("cwsr_size"),
                                              .ctl_stack_size = property("ctl_stack_size")};
}

struct queue *new_queue(int gpu, uint32_t type) {
  struct queue *queue = calloc(1, sizeof *queue);
  queue->made = queue_request(gpu, type);
  OK(KFD(CREATE_QUEUE, &queue->made));
  uint64_t inside = queue->made.doorbell_offset % DOORBELL_BYTES;
  char *page = mmap(NULL, DOORBELL_BYTES, PROT_WRITE, MAP_SHARED, kfd, queue->made.doorbell_offset - inside);
  CHECK(page != MAP_FAILED);
  queue->doorbell = (uint64_t *)(page + inside);
  queue->done = new_signal(0);
  return queue;
}

void destroy_queue(struct queue *queue) {
  OK(KFD(DESTROY_QUEUE, &(struct kfd_ioctl_destroy_queue_args){.queue_id = queue->made.queue_id}));
  free(queue);
}

static void ring_doorbell(struct queue *queue, uint64_t value) {
  __atomic_store_n((uint64_t *)queue->made.write_pointer_address, queue->written, __ATOMIC_SEQ_CST);
  __atomic_store_n(queue->doorbell, value, __ATOMIC_SEQ_CST);
}

void submit_aql(struct queue *queue, const void *packet) {
  memcpy((char *)queue->made.ring_base_address + queue->written * 64 % RING_SIZE, packet, 64);
  ring_doorbell(queue, queue->written++);
}

void submit_sdma(struct queue *queue, const uint32_t *words, size_t count) {
  char *ring = (char *)queue->made.ring_base_address;
  size_t size = count * sizeof *words, left = RING_SIZE - queue->written % RING_SIZE;
  if (left < size) {
    memset(ring + RING_SIZE - left, 0, left);
    queue->written += left;
  }
  memcpy(ring + queue->written % RING_SIZE, words, size);
  queue->written += size;
  ring_doorbell(queue, queue->written);
}

void start_copy(struct queue *queue, void *to, const void *from, size_t size) {
  SUBMIT_SDMA(queue, 1, size - 1, 0, HALVES(from), HALVES(to));
}

void finish_sdma(struct queue *queue) {
  struct signal *done = queue->done;
  __atomic_store_n(&done->value, 1, __ATOMIC_SEQ_CST);
  SUBMIT_SDMA(queue, 47u << 25 | 10, HALVES(&done->value), HALVES(-1), 0, 0, 0);
  SUBMIT_SDMA(queue, 5, HALVES(done->mailbox), done->event, 6, done->event);
  await_zero(done);
}

void copy(void *to, const void *from, size_t size) {
  if (!copy_engine) copy_engine = new_queue(0, SDMA);
  start_copy(copy_engine, to, from, size);
  finish_sdma(copy_engine);
}
