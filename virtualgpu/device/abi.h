// The types of the HSA interface that the model uses, so that it builds without ROCm. Tests compare every layout
// with ROCm's headers, and compile the model against those headers in place of this one to check each prototype.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi_constants.h"

typedef int64_t hsa_signal_value_t;

// Enumerations.
typedef uint32_t hsa_status_t;
typedef uint32_t hsa_system_info_t;
typedef uint32_t hsa_agent_info_t;
typedef uint32_t hsa_isa_info_t;
typedef uint32_t hsa_profile_t;
typedef uint32_t hsa_default_float_rounding_mode_t;
typedef uint32_t hsa_signal_condition_t;
typedef uint32_t hsa_wait_state_t;
typedef uint32_t hsa_queue_type32_t;
typedef uint32_t hsa_queue_info_attribute_t;
typedef uint32_t hsa_access_permission_t;
typedef uint32_t hsa_executable_symbol_info_t;
typedef uint32_t hsa_amd_coherency_type_t;
typedef uint32_t hsa_amd_memory_pool_info_t;
typedef uint32_t hsa_amd_agent_memory_pool_info_t;
typedef uint32_t hsa_amd_memory_type_t;
typedef uint32_t hsa_amd_copy_direction_t;
typedef uint32_t hsa_amd_sdma_engine_id_t;
typedef uint32_t hsa_amd_queue_priority_t;

// Handles.
// clang-format off
typedef struct { uint64_t handle; } hsa_agent_t;
typedef struct { uint64_t handle; } hsa_isa_t;
typedef struct { uint64_t handle; } hsa_signal_t;
typedef struct { uint64_t handle; } hsa_code_object_reader_t;
typedef struct { uint64_t handle; } hsa_loaded_code_object_t;
typedef struct { uint64_t handle; } hsa_executable_t;
typedef struct { uint64_t handle; } hsa_executable_symbol_t;
typedef struct { uint64_t handle; } hsa_amd_memory_pool_t;
typedef struct { uint64_t handle; } hsa_amd_vmem_alloc_handle_t;
// clang-format on

typedef struct {
  uint32_t x;
  uint32_t y;
  uint32_t z;
} hsa_dim3_t;

typedef struct {
  void *base;
  size_t pitch;
  size_t slice;
} hsa_pitched_ptr_t;

typedef struct {
  uint32_t *HDP_MEM_FLUSH_CNTL;
  uint32_t *HDP_REG_FLUSH_CNTL;
} hsa_amd_hdp_flush_t;

typedef struct {
  uint32_t min_latency;
  uint32_t max_latency;
  uint32_t min_bandwidth;
  uint32_t max_bandwidth;
  bool atomic_support_32bit;
  bool atomic_support_64bit;
  bool coherent_support;
  uint32_t link_type;
  uint32_t numa_distance;
} hsa_amd_memory_pool_link_info_t;

// Releases append to this structure; size says how much of it the caller has.
typedef struct {
  uint32_t size;
  uint32_t type;
  void *agentBaseAddress;
  void *hostBaseAddress;
  size_t sizeInBytes;
  void *userData;
  hsa_agent_t agentOwner;
  uint32_t global_flags;
  bool registered;
} hsa_amd_pointer_info_t;

typedef struct {
  hsa_access_permission_t permissions;
  hsa_agent_t agent_handle;
} hsa_amd_memory_access_desc_t;

typedef struct {
  uint64_t attribute;
  uint64_t value;
} hsa_amd_svm_attribute_pair_t;

typedef struct {
  hsa_agent_t agent;
  uint64_t virtual_address;
  uint32_t fault_reason_mask;
} hsa_amd_gpu_memory_fault_info_t;

typedef struct {
  uint32_t event_type;
  hsa_amd_gpu_memory_fault_info_t memory_fault;
} hsa_amd_event_t;

typedef struct {
  uint64_t start;
  uint64_t end;
} hsa_amd_profiling_dispatch_time_t;

typedef struct {
  uint64_t start;
  uint64_t end;
} hsa_amd_profiling_async_copy_time_t;

// What a signal's handle points at. HIP reads it directly.
typedef struct {
  int64_t kind;
  volatile int64_t value;
  uint64_t padding1[2];
  uint64_t start_ts;
  uint64_t end_ts;
  uint64_t padding2[2];
} amd_signal_t;

typedef struct {
  hsa_queue_type32_t type;
  uint32_t features;
  void *base_address;
  hsa_signal_t doorbell_signal;
  uint32_t size;
  uint32_t padding;
  uint64_t id;
} hsa_queue_t;

// What a queue pointer points at. HIP reads it directly.
typedef struct {
  hsa_queue_t hsa_queue;
  uint64_t padding1[2];
  volatile uint64_t write_dispatch_id;
  uint64_t padding2[8];
  volatile uint64_t read_dispatch_id;
  uint64_t padding3[15];
} amd_queue_t;

typedef struct {
  uint16_t header;
  uint16_t setup;
  uint16_t workgroup_size_x;
  uint16_t padding1[3];
  uint32_t grid_size_x;
  uint32_t grid_size_y;
  uint32_t grid_size_z;
  uint32_t padding2[2];
  uint64_t kernel_object;
  void *kernarg_address;
  uint64_t padding3;
  hsa_signal_t completion_signal;
} hsa_kernel_dispatch_packet_t;

typedef struct {
  uint16_t header;
  uint16_t padding1[3];
  hsa_signal_t dep_signal[5];
  uint64_t padding2;
  hsa_signal_t completion_signal;
} hsa_barrier_and_packet_t;

typedef struct {
  uint16_t header;
  uint8_t AmdFormat;
  uint8_t padding;
} hsa_amd_vendor_packet_header_t;

typedef struct {
  hsa_amd_vendor_packet_header_t header;
  uint32_t padding1;
  hsa_signal_t signal;
  hsa_signal_value_t value;
  hsa_signal_value_t mask;
  uint32_t cond;
  uint32_t padding2[5];
  hsa_signal_t completion_signal;
} hsa_amd_barrier_value_packet_t;

typedef bool (*hsa_amd_signal_handler)(hsa_signal_value_t value, void *arg);
typedef hsa_status_t (*hsa_amd_system_event_callback_t)(const hsa_amd_event_t *event, void *data);
