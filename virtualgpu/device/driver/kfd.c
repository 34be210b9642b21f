// Hands each request of /dev/kfd to the function that serves it, and serves the simple ones.
#include "kfd.h"

#include "../core/events.h"
#include "../core/notes.h"
#include "../core/pages.h"
#include "../queue/scheduler.h"

#include <time.h>

// AMD's packaged driver, amdgpu-dkms, has further requests from this number on. The first two are for IPC.
enum { DKMS_IMPORT_HANDLE = 0x80, DKMS_EXPORT_HANDLE = 0x81 };

#define SHARED_APERTURE (UINT64_C(1) << 48)
#define SCRATCH_APERTURE (UINT64_C(2) << 48)

static bool is_open;

AFTER_FORK { is_open = false; }

void kfd_open(void) {
  guard_install();
  HOLD(&memory_lock);
  if (!is_open) xnack_enabled = config.pageable;
  is_open = true;
}

static int get_version(struct kfd_ioctl_get_version_args *request) {
  *request = (struct kfd_ioctl_get_version_args){1, config.kfd_minor};
  return 0;
}

static uint64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *request) {
  request->gpu_clock_counter = gpu_with_id(request->gpu_id) == NO_GPU ? 0 : gpu_clock();
  request->cpu_clock_counter = read_clock(CLOCK_MONOTONIC_RAW);
  request->system_clock_counter = read_clock(CLOCK_BOOTTIME);
  request->system_clock_freq = SECOND;
  return 0;
}

// ROCr's code for images wants tables of layouts from a GPU before gfx9. Every layout here is plain rows.
static int get_tile_config(struct kfd_ioctl_get_tile_config_args *request) {
  enum { LAYOUTS = 32, MACRO_LAYOUTS = 16, ALIGNED_ROWS = 1 << 2 };
  uint32_t *layouts = (uint32_t *)request->tile_config_ptr, *macro_layouts = (uint32_t *)request->macro_tile_config_ptr;
  request->num_tile_configs = is_before_gfx9() ? smaller(request->num_tile_configs, LAYOUTS) : 0;
  request->num_macro_tile_configs = is_before_gfx9() ? smaller(request->num_macro_tile_configs, MACRO_LAYOUTS) : 0;
  for (uint32_t i = 0; i < request->num_tile_configs; i++) layouts[i] = ALIGNED_ROWS;
  for (uint32_t i = 0; i < request->num_macro_tile_configs; i++) macro_layouts[i] = 0;
  request->gb_addr_config = 0;
  request->num_banks = 0;
  request->num_ranks = 0;
  return gpu_with_id(request->gpu_id) == NO_GPU ? -EINVAL : 0;
}

// A request for no nodes asks how many there are.
static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *request) {
  struct kfd_process_device_apertures *apertures = (void *)request->kfd_process_device_apertures_ptr;
  int count = (int)smaller(request->num_of_nodes, config.gpus);
  for (int gpu = 0; gpu < count; gpu++) {
    apertures[gpu] = (struct kfd_process_device_apertures){.lds_base = SHARED_APERTURE,
                                                           .lds_limit = SHARED_APERTURE + UINT32_MAX,
                                                           .scratch_base = SCRATCH_APERTURE,
                                                           .scratch_limit = SCRATCH_APERTURE + UINT32_MAX,
                                                           .gpuvm_base = 64 * KIB,
                                                           .gpuvm_limit = (UINT64_C(1) << 47) - 1,
                                                           .gpu_id = gpu_id_of(gpu)};
  }
  request->num_of_nodes = count > 0 ? count : config.gpus;
  return 0;
}

// A negative mode asks for the present one.
static int set_xnack(struct kfd_ioctl_set_xnack_mode_args *request) {
  if (request->xnack_enabled >= 0 && scheduler_has_queues()) return -EBUSY;
  HOLD(&memory_lock);
  if (request->xnack_enabled < 0) {
    request->xnack_enabled = xnack_enabled;
    return 0;
  }
  bool each_process_chooses = config.generation == 9 && (config.version == 90010 || config.version >= 90400);
  if (request->xnack_enabled && !each_process_chooses && !config.pageable) return -EPERM;
  xnack_enabled = request->xnack_enabled;
  return 0;
}

static unsigned last_request(void) {
  if (config.kfd_minor >= KFD_HAS_DEBUGGER) return NUMBER_OF_AMDKFD_IOC_DBG_TRAP;
  if (config.kfd_minor >= KFD_EXPORTS_DMABUF) return NUMBER_OF_AMDKFD_IOC_EXPORT_DMABUF;
  return NUMBER_OF_AMDKFD_IOC_AVAILABLE_MEMORY;
}

static int refuse_absent_request(unsigned number) {
  if (number == DKMS_IMPORT_HANDLE || number == DKMS_EXPORT_HANDLE) {
    note_provisional("the virtual GPU has Linux's own driver, which lacks the IPC ioctls of amdgpu-dkms");
  }
  return -ENOTTY;
}

// ROCr turns to the debugger's interface after a fault, to write a core dump of the GPU.
static int refuse_debugger(void) {
  note_provisional("the virtual GPU refused the debugger's ioctl, which it does not model");
  return -EINVAL;
}

static uint32_t event_named_in(const struct kfd_ioctl_set_event_args *request) { return request->event_id; }

int kfd_ioctl(unsigned number, void *arguments) {
  if (number == 0 || number > last_request()) return refuse_absent_request(number);
  switch (number) {
  case NUMBER_OF_AMDKFD_IOC_GET_VERSION: return get_version(arguments);
  case NUMBER_OF_AMDKFD_IOC_GET_CLOCK_COUNTERS: return get_clocks(arguments);
  case NUMBER_OF_AMDKFD_IOC_GET_TILE_CONFIG: return get_tile_config(arguments);
  case NUMBER_OF_AMDKFD_IOC_GET_PROCESS_APERTURES_NEW: return get_apertures(arguments);
  case NUMBER_OF_AMDKFD_IOC_SET_XNACK_MODE: return set_xnack(arguments);
  case NUMBER_OF_AMDKFD_IOC_DBG_TRAP: return refuse_debugger();

  case NUMBER_OF_AMDKFD_IOC_CREATE_QUEUE: return kfd_create_queue(arguments);
  case NUMBER_OF_AMDKFD_IOC_DESTROY_QUEUE: return kfd_destroy_queue(arguments);
  case NUMBER_OF_AMDKFD_IOC_UPDATE_QUEUE: return kfd_update_queue(arguments);
  case NUMBER_OF_AMDKFD_IOC_SET_CU_MASK: return kfd_set_cu_mask(arguments);
  case NUMBER_OF_AMDKFD_IOC_ALLOC_QUEUE_GWS: return kfd_allocate_gws(arguments);

  case NUMBER_OF_AMDKFD_IOC_CREATE_EVENT: return kfd_create_event(arguments);
  case NUMBER_OF_AMDKFD_IOC_DESTROY_EVENT: return event_destroy(event_named_in(arguments));
  case NUMBER_OF_AMDKFD_IOC_SET_EVENT: return event_set(event_named_in(arguments));
  case NUMBER_OF_AMDKFD_IOC_RESET_EVENT: return event_reset(event_named_in(arguments));
  case NUMBER_OF_AMDKFD_IOC_WAIT_EVENTS: return kfd_wait_events(arguments);

  case NUMBER_OF_AMDKFD_IOC_ALLOC_MEMORY_OF_GPU: return kfd_allocate(arguments);
  case NUMBER_OF_AMDKFD_IOC_FREE_MEMORY_OF_GPU: return kfd_free(arguments);
  case NUMBER_OF_AMDKFD_IOC_MAP_MEMORY_TO_GPU: return kfd_map(arguments);
  case NUMBER_OF_AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU: return kfd_unmap(arguments);
  case NUMBER_OF_AMDKFD_IOC_AVAILABLE_MEMORY: return kfd_available_memory(arguments);
  case NUMBER_OF_AMDKFD_IOC_EXPORT_DMABUF: return kfd_export_dmabuf(arguments);
  case NUMBER_OF_AMDKFD_IOC_GET_DMABUF_INFO: return kfd_describe_dmabuf(arguments);
  case NUMBER_OF_AMDKFD_IOC_IMPORT_DMABUF: return kfd_import_dmabuf(arguments);
  case NUMBER_OF_AMDKFD_IOC_SVM: return kfd_svm(arguments);

  // These set up caches, trap handlers and debuggers, none of which the model has.
  case NUMBER_OF_AMDKFD_IOC_ACQUIRE_VM:
  case NUMBER_OF_AMDKFD_IOC_SET_MEMORY_POLICY:
  case NUMBER_OF_AMDKFD_IOC_SET_SCRATCH_BACKING_VA:
  case NUMBER_OF_AMDKFD_IOC_SET_TRAP_HANDLER:
  case NUMBER_OF_AMDKFD_IOC_RUNTIME_ENABLE: return 0;
  default: note_skip("does not model the KFD ioctl %#x", number);
  }
}
