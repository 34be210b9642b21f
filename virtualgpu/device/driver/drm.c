#include "drm.h"

#include "../core/notes.h"
#include "gem.h"
#include "topology.h"

// answer_text fills a buffer whose size is given, and replaces that size with the text's length.
static void answer_text(char *to, uint64_t *size, const char *text) {
  if (to) memcpy(to, text, smaller(*size, strlen(text)));
  *size = strlen(text);
}

// The versions are those of Linux 6.1 and 6.12.
static int get_version(struct drm_version *request) {
  request->version_major = 3;
  request->version_minor = config.kfd_minor >= KFD_OF_LINUX_6_12 ? 61 : 49;
  request->version_patchlevel = 0;
  answer_text(request->name, &request->name_len, "amdgpu");
  answer_text(request->date, &request->date_len, "20150101");
  answer_text(request->desc, &request->desc_len, "AMD GPU");
  return 0;
}

static uint32_t family(void) {
  if (is_before_gfx9()) return AMDGPU_FAMILY_VI;
  if (config.generation == 9) return AMDGPU_FAMILY_AI;
  if (config.generation == 10) return AMDGPU_FAMILY_NV;
  if (config.generation >= 12) return AMDGPU_FAMILY_GC_12_0_0;
  if (config.version >= 110500) return AMDGPU_FAMILY_GC_11_5_0;
  return config.product->is_apu ? AMDGPU_FAMILY_GC_11_0_1 : AMDGPU_FAMILY_GC_11_0_0;
}

static struct drm_amdgpu_info_device describe_device(void) {
  const struct product *product = config.product;
  return (struct drm_amdgpu_info_device){.device_id = product->device_id,
                                         .pci_rev = product->revision,
                                         .family = family(),
                                         .num_shader_engines = product->engines / product->dies,
                                         .num_shader_arrays_per_engine = topology_arrays_per_engine(),
                                         .gpu_counter_freq = GPU_CLOCK_RATE / 1000,
                                         .max_engine_clock = product->clock_mhz * 1000,
                                         .cu_active_number = product->compute_units,
                                         .ids_flags = product->is_apu ? AMDGPU_IDS_FLAGS_FUSION : 0,
                                         .virtual_address_offset = 64 * KIB,
                                         .virtual_address_max = UINT64_C(1) << 47,
                                         .virtual_address_alignment = PAGE,
                                         .pte_fragment_size = 2 * MIB,
                                         .gart_page_size = PAGE};
}

// answer_query fills what is left of the caller's buffer with zeros.
static int answer_query(const struct drm_amdgpu_info *request, const void *answer, size_t size) {
  if (request->return_pointer == 0 || request->return_size == 0) return -EINVAL;
  memset((void *)request->return_pointer, 0, request->return_size);
  memcpy((void *)request->return_pointer, answer, smaller(size, request->return_size));
  return 0;
}

static int query(const struct drm_amdgpu_info *request) {
  const uint32_t zero = 0, one = 1;
  struct drm_amdgpu_info_device device = describe_device();
  switch (request->query) {
  case AMDGPU_INFO_ACCEL_WORKING:
  case AMDGPU_INFO_HW_IP_COUNT: return answer_query(request, &one, sizeof one);
  // libdrm reads these when it starts. Only graphics and the layout of images depend on them.
  case AMDGPU_INFO_HW_IP_INFO:
  case AMDGPU_INFO_READ_MMR_REG: return answer_query(request, &zero, sizeof zero);
  case AMDGPU_INFO_DEV_INFO: return answer_query(request, &device, sizeof device);
  default: note_skip("does not model the query %#x of the ioctl AMDGPU_INFO", request->query);
  }
}

int drm_ioctl(int gpu, unsigned number, void *arguments) {
  switch (number) {
  case NUMBER_OF_DRM_IOCTL_VERSION: return get_version(arguments);
  case NUMBER_OF_DRM_IOCTL_AMDGPU_INFO: return query(arguments);
  case NUMBER_OF_DRM_IOCTL_PRIME_FD_TO_HANDLE: return gem_import(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_PRIME_HANDLE_TO_FD: return gem_export(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_GEM_CLOSE: return gem_close(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_MMAP: return gem_find_offset(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_METADATA: return gem_metadata(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_OP: return gem_describe(gpu, arguments);
  case NUMBER_OF_DRM_IOCTL_AMDGPU_GEM_VA: return gem_change_mapping(gpu, arguments);
  default: note_skip("does not model the DRM ioctl %#x", number);
  }
}
