// The part of Linux's KFD interface that is modelled, under Linux's own names, so that a test can compare each number
// and offset with its headers. NUMBER_OF_X is the number in the request X. Members named unused are never looked at.
#pragma once

#include <stdint.h>

enum {
  NUMBER_OF_AMDKFD_IOC_GET_VERSION = 0x01,
  NUMBER_OF_AMDKFD_IOC_CREATE_QUEUE = 0x02,
  NUMBER_OF_AMDKFD_IOC_DESTROY_QUEUE = 0x03,
  NUMBER_OF_AMDKFD_IOC_SET_MEMORY_POLICY = 0x04,
  NUMBER_OF_AMDKFD_IOC_GET_CLOCK_COUNTERS = 0x05,
  NUMBER_OF_AMDKFD_IOC_UPDATE_QUEUE = 0x07,
  NUMBER_OF_AMDKFD_IOC_CREATE_EVENT = 0x08,
  NUMBER_OF_AMDKFD_IOC_DESTROY_EVENT = 0x09,
  NUMBER_OF_AMDKFD_IOC_SET_EVENT = 0x0a,
  NUMBER_OF_AMDKFD_IOC_RESET_EVENT = 0x0b,
  NUMBER_OF_AMDKFD_IOC_WAIT_EVENTS = 0x0c,
  NUMBER_OF_AMDKFD_IOC_SET_SCRATCH_BACKING_VA = 0x11,
  NUMBER_OF_AMDKFD_IOC_GET_TILE_CONFIG = 0x12,
  NUMBER_OF_AMDKFD_IOC_SET_TRAP_HANDLER = 0x13,
  NUMBER_OF_AMDKFD_IOC_GET_PROCESS_APERTURES_NEW = 0x14,
  NUMBER_OF_AMDKFD_IOC_ACQUIRE_VM = 0x15,
  NUMBER_OF_AMDKFD_IOC_ALLOC_MEMORY_OF_GPU = 0x16,
  NUMBER_OF_AMDKFD_IOC_FREE_MEMORY_OF_GPU = 0x17,
  NUMBER_OF_AMDKFD_IOC_MAP_MEMORY_TO_GPU = 0x18,
  NUMBER_OF_AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU = 0x19,
  NUMBER_OF_AMDKFD_IOC_SET_CU_MASK = 0x1a,
  NUMBER_OF_AMDKFD_IOC_GET_DMABUF_INFO = 0x1c,
  NUMBER_OF_AMDKFD_IOC_IMPORT_DMABUF = 0x1d,
  NUMBER_OF_AMDKFD_IOC_ALLOC_QUEUE_GWS = 0x1e,
  NUMBER_OF_AMDKFD_IOC_SVM = 0x20,
  NUMBER_OF_AMDKFD_IOC_SET_XNACK_MODE = 0x21,
  NUMBER_OF_AMDKFD_IOC_AVAILABLE_MEMORY = 0x23,
  NUMBER_OF_AMDKFD_IOC_EXPORT_DMABUF = 0x24,
  NUMBER_OF_AMDKFD_IOC_RUNTIME_ENABLE = 0x25,
  NUMBER_OF_AMDKFD_IOC_DBG_TRAP = 0x26,
};

struct kfd_ioctl_get_version_args {
  uint32_t major_version;
  uint32_t minor_version;
};

struct kfd_ioctl_get_clock_counters_args {
  uint64_t gpu_clock_counter;
  uint64_t cpu_clock_counter;
  uint64_t system_clock_counter;
  uint64_t system_clock_freq;
  uint32_t gpu_id;
};

struct kfd_ioctl_get_tile_config_args {
  uint64_t tile_config_ptr;
  uint64_t macro_tile_config_ptr;
  uint32_t num_tile_configs;
  uint32_t num_macro_tile_configs;
  uint32_t gpu_id;
  uint32_t gb_addr_config;
  uint32_t num_banks;
  uint32_t num_ranks;
};

struct kfd_process_device_apertures {
  uint64_t lds_base;
  uint64_t lds_limit;
  uint64_t scratch_base;
  uint64_t scratch_limit;
  uint64_t gpuvm_base;
  uint64_t gpuvm_limit;
  uint32_t gpu_id;
};

struct kfd_ioctl_get_process_apertures_new_args {
  uint64_t kfd_process_device_apertures_ptr;
  uint32_t num_of_nodes;
};

struct kfd_ioctl_set_xnack_mode_args {
  int32_t xnack_enabled;
};

// Queues

enum {
  KFD_IOC_QUEUE_TYPE_COMPUTE = 0,
  KFD_IOC_QUEUE_TYPE_COMPUTE_AQL = 2,
  KFD_IOC_QUEUE_TYPE_SDMA_XGMI = 3,
  KFD_IOC_QUEUE_TYPE_SDMA_BY_ENG_ID = 4,
  KFD_MAX_QUEUE_PERCENTAGE = 100,
  KFD_MAX_QUEUE_PRIORITY = 15,
};

struct kfd_ioctl_create_queue_args {
  uint64_t ring_base_address;
  uint64_t write_pointer_address;
  uint64_t read_pointer_address;
  uint64_t doorbell_offset;
  uint32_t ring_size;
  uint32_t gpu_id;
  uint32_t queue_type;
  uint32_t queue_percentage;
  uint32_t queue_priority;
  uint32_t queue_id;
  uint64_t eop_buffer_address;
  uint64_t eop_buffer_size;
  uint64_t ctx_save_restore_address;
  uint32_t ctx_save_restore_size;
  uint32_t ctl_stack_size;
  uint32_t unused[2];
};

struct kfd_ioctl_destroy_queue_args {
  uint32_t queue_id;
  uint32_t unused;
};

struct kfd_ioctl_update_queue_args {
  uint64_t ring_base_address;
  uint32_t queue_id;
  uint32_t ring_size;
  uint32_t queue_percentage;
  uint32_t queue_priority;
};

struct kfd_ioctl_set_cu_mask_args {
  uint32_t queue_id;
  uint32_t num_cu_mask;
  uint64_t unused;
};

struct kfd_ioctl_alloc_queue_gws_args {
  uint32_t queue_id;
  uint32_t num_gws;
  uint32_t first_gws;
  uint32_t unused;
};

// Events

enum {
  KFD_IOC_EVENT_SIGNAL = 0,
  KFD_IOC_EVENT_DEBUG_EVENT = 5,
  KFD_IOC_EVENT_MEMORY = 8,
  KFD_IOC_WAIT_RESULT_COMPLETE = 0,
  KFD_IOC_WAIT_RESULT_TIMEOUT = 1,
  KFD_IOC_WAIT_RESULT_FAIL = 2,
  KFD_SIGNAL_EVENT_LIMIT = 4096,
};

struct kfd_ioctl_create_event_args {
  uint64_t event_page_offset;
  uint32_t event_trigger_data;
  uint32_t event_type;
  uint32_t auto_reset;
  uint32_t unused;
  uint32_t event_id;
  uint32_t event_slot_index;
};

// The requests that destroy and reset an event have the same arguments.
struct kfd_ioctl_set_event_args {
  uint32_t event_id;
  uint32_t unused;
};

struct kfd_memory_exception_failure {
  uint32_t NotPresent;
  uint32_t ReadOnly;
  uint32_t unused[2];
};

struct kfd_hsa_memory_exception_data {
  struct kfd_memory_exception_failure failure;
  uint64_t va;
  uint32_t gpu_id;
  uint32_t unused;
};

struct kfd_hsa_signal_event_data {
  uint64_t last_event_age;
};

struct kfd_event_data {
  union {
    struct kfd_hsa_memory_exception_data memory_exception_data;
    struct kfd_hsa_signal_event_data signal_event_data;
  };
  uint64_t unused;
  uint32_t event_id;
};

struct kfd_ioctl_wait_events_args {
  uint64_t events_ptr;
  uint32_t num_events;
  uint32_t wait_for_all;
  uint32_t timeout;
  uint32_t wait_result;
};

// Memory

enum {
  KFD_IOC_ALLOC_MEM_FLAGS_VRAM = 1 << 0,
  KFD_IOC_ALLOC_MEM_FLAGS_GTT = 1 << 1,
  KFD_IOC_ALLOC_MEM_FLAGS_USERPTR = 1 << 2,
  KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL = 1 << 3,
  KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP = 1 << 4,
  KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM = 1 << 27,
  KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC = 1 << 29,
  KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE = INT32_MIN,
};

struct kfd_ioctl_alloc_memory_of_gpu_args {
  uint64_t va_addr;
  uint64_t size;
  uint64_t handle;
  uint64_t mmap_offset;
  uint32_t gpu_id;
  uint32_t flags;
};

struct kfd_ioctl_free_memory_of_gpu_args {
  uint64_t handle;
};

// The request that unmaps has the same arguments.
struct kfd_ioctl_map_memory_to_gpu_args {
  uint64_t handle;
  uint64_t device_ids_array_ptr;
  uint32_t n_devices;
  uint32_t n_success;
};

struct kfd_ioctl_get_available_memory_args {
  uint64_t available;
  uint32_t gpu_id;
};

struct kfd_ioctl_get_dmabuf_info_args {
  uint64_t size;
  uint64_t metadata_ptr;
  uint32_t metadata_size;
  uint32_t gpu_id;
  uint32_t flags;
  uint32_t dmabuf_fd;
};

struct kfd_ioctl_import_dmabuf_args {
  uint64_t va_addr;
  uint64_t handle;
  uint32_t gpu_id;
  uint32_t dmabuf_fd;
};

struct kfd_ioctl_export_dmabuf_args {
  uint64_t handle;
  uint32_t flags;
  uint32_t dmabuf_fd;
};

// Shared virtual memory

enum {
  KFD_IOCTL_SVM_OP_SET_ATTR = 0,
  KFD_IOCTL_SVM_OP_GET_ATTR = 1,
  KFD_IOCTL_SVM_ATTR_PREFERRED_LOC = 0,
  KFD_IOCTL_SVM_ATTR_PREFETCH_LOC = 1,
  KFD_IOCTL_SVM_ATTR_ACCESS = 2,
  KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE = 3,
  KFD_IOCTL_SVM_ATTR_NO_ACCESS = 4,
  KFD_IOCTL_SVM_ATTR_SET_FLAGS = 5,
  KFD_IOCTL_SVM_ATTR_CLR_FLAGS = 6,
  KFD_IOCTL_SVM_ATTR_GRANULARITY = 7,
  KFD_IOCTL_SVM_LOCATION_SYSMEM = 0,
  KFD_IOCTL_SVM_LOCATION_UNDEFINED = -1,
  KFD_IOCTL_SVM_FLAG_HOST_ACCESS = 1,
  KFD_IOCTL_SVM_FLAG_COHERENT = 2,
  KFD_IOCTL_SVM_FLAG_GPU_RO = 8,
};

struct kfd_ioctl_svm_attribute {
  uint32_t type;
  uint32_t value;
};

struct kfd_ioctl_svm_args {
  uint64_t start_addr;
  uint64_t size;
  uint32_t op;
  uint32_t nattr;
  struct kfd_ioctl_svm_attribute attrs[];
};

// The topology

enum {
  HSA_CAP_WATCH_POINTS_SUPPORTED = 0x80,
  HSA_CAP_WATCH_POINTS_TOTALBITS_SHIFT = 8,
  HSA_CAP_DOORBELL_TYPE_1_0 = 1,
  HSA_CAP_DOORBELL_TYPE_2_0 = 2,
  HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT = 12,
  HSA_CAP_TRAP_DEBUG_SUPPORT = 0x8000,
  HSA_CAP_TRAP_DEBUG_WAVE_LAUNCH_TRAP_OVERRIDE_SUPPORTED = 0x10000,
  HSA_CAP_TRAP_DEBUG_WAVE_LAUNCH_MODE_SUPPORTED = 0x20000,
  HSA_CAP_TRAP_DEBUG_PRECISE_MEMORY_OPERATIONS_SUPPORTED = 0x40000,
  HSA_CAP_MEM_EDCSUPPORTED = 0x100000,
  HSA_CAP_RASEVENTNOTIFY = 0x200000,
  HSA_CAP_SRAM_EDCSUPPORTED = 0x4000000,
  HSA_CAP_SVMAPI_SUPPORTED = 0x8000000,
  HSA_CAP_TRAP_DEBUG_FIRMWARE_SUPPORTED = 0x20000000,
  HSA_MEM_HEAP_TYPE_SYSTEM = 0,
  HSA_MEM_HEAP_TYPE_FB_PUBLIC = 1,
  HSA_MEM_HEAP_TYPE_FB_PRIVATE = 2,
  HSA_CACHE_TYPE_DATA = 1,
  HSA_CACHE_TYPE_CPU = 4,
  HSA_CACHE_TYPE_HSACU = 8,
  HSA_IOLINK_TYPE_PCIEXPRESS = 2,
  HSA_IOLINK_FLAGS_ENABLED = 1,
  HSA_IOLINK_FLAGS_NON_COHERENT = 2,
};
