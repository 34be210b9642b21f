// The part of a render node's interface that is modelled, written as in kfd_abi.h. The driver's own requests are
// numbered from DRM_COMMAND_BASE.
#pragma once

#include <stdint.h>

enum {
  NUMBER_OF_DRM_IOCTL_VERSION = 0x00,
  NUMBER_OF_DRM_IOCTL_GEM_CLOSE = 0x09,
  NUMBER_OF_DRM_IOCTL_PRIME_HANDLE_TO_FD = 0x2d,
  NUMBER_OF_DRM_IOCTL_PRIME_FD_TO_HANDLE = 0x2e,
  NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_MMAP = 0x41,
  NUMBER_OF_DRM_IOCTL_AMDGPU_INFO = 0x45,
  NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_METADATA = 0x46,
  NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_VA = 0x48,
  NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_OP = 0x50,
};

struct drm_version {
  int32_t version_major;
  int32_t version_minor;
  int32_t version_patchlevel;
  uint64_t name_len;
  char *name;
  uint64_t date_len;
  char *date;
  uint64_t desc_len;
  char *desc;
};

enum {
  AMDGPU_INFO_ACCEL_WORKING = 0x00,
  AMDGPU_INFO_HW_IP_INFO = 0x02,
  AMDGPU_INFO_HW_IP_COUNT = 0x03,
  AMDGPU_INFO_READ_MMR_REG = 0x15,
  AMDGPU_INFO_DEV_INFO = 0x16,
  AMDGPU_IDS_FLAGS_FUSION = 1,
  AMDGPU_FAMILY_VI = 130,
  AMDGPU_FAMILY_AI = 141,
  AMDGPU_FAMILY_NV = 143,
  AMDGPU_FAMILY_GC_11_0_0 = 145,
  AMDGPU_FAMILY_GC_11_0_1 = 148,
  AMDGPU_FAMILY_GC_11_5_0 = 150,
  AMDGPU_FAMILY_GC_12_0_0 = 152,
};

struct drm_amdgpu_info {
  uint64_t return_pointer;
  uint32_t return_size;
  uint32_t query;
  uint32_t unused[4];
};

// Only the start of it.
struct drm_amdgpu_info_device {
  uint32_t device_id;
  uint32_t chip_rev;
  uint32_t external_rev;
  uint32_t pci_rev;
  uint32_t family;
  uint32_t num_shader_engines;
  uint32_t num_shader_arrays_per_engine;
  uint32_t gpu_counter_freq;
  uint64_t max_engine_clock;
  uint64_t max_memory_clock;
  uint32_t cu_active_number;
  uint32_t unused[21];
  uint64_t ids_flags;
  uint64_t virtual_address_offset;
  uint64_t virtual_address_max;
  uint32_t virtual_address_alignment;
  uint32_t pte_fragment_size;
  uint32_t gart_page_size;
};

// Buffers, which this interface calls GEM objects

enum {
  AMDGPU_GEM_DOMAIN_GTT = 2,
  AMDGPU_GEM_DOMAIN_VRAM = 4,
  AMDGPU_GEM_METADATA_OP_SET_METADATA = 1,
  AMDGPU_GEM_METADATA_OP_GET_METADATA = 2,
  AMDGPU_GEM_OP_GET_GEM_CREATE_INFO = 0,
  AMDGPU_VA_OP_MAP = 1,
  AMDGPU_VA_OP_UNMAP = 2,
  AMDGPU_VM_PAGE_WRITEABLE = 4,
};

struct drm_gem_close {
  uint32_t handle;
  uint32_t unused;
};

struct drm_prime_handle {
  uint32_t handle;
  uint32_t flags;
  int32_t fd;
};

struct drm_amdgpu_gem_mmap_in {
  uint32_t handle;
  uint32_t unused;
};

struct drm_amdgpu_gem_mmap_out {
  uint64_t addr_ptr;
};

struct drm_amdgpu_gem_metadata {
  uint32_t handle;
  uint32_t op;
  struct {
    uint64_t flags;
    uint64_t tiling_info;
    uint32_t data_size_bytes;
    uint32_t data[64];
  } data;
};

struct drm_amdgpu_gem_op {
  uint32_t handle;
  uint32_t op;
  uint64_t value;
};

struct drm_amdgpu_gem_create_in {
  uint64_t bo_size;
  uint64_t alignment;
  uint64_t domains;
  uint64_t domain_flags;
};

struct drm_amdgpu_gem_va {
  uint32_t handle;
  uint32_t unused;
  uint32_t operation;
  uint32_t flags;
  uint64_t va_address;
  uint64_t offset_in_bo;
  uint64_t map_size;
};
