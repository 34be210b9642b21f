// The CPU and the GPUs, and the figures that they report.
#include "memory.h"

#include <stdio.h>

enum { FIRST_AGENT_HANDLE = 0xA6E000, ISA_HANDLE = 0x15A000, NAME_SIZE = 64, UUID_SIZE = 21 };
#define SCRATCH_LIMIT (256 * MIB)

static size_t scratch_limits[MAX_GPUS + 1]; // 0 until set

hsa_agent_t agent_handle(int agent) { return (hsa_agent_t){FIRST_AGENT_HANDLE + agent}; }

int agent_of(hsa_agent_t handle) {
  uint64_t agent = handle.handle - FIRST_AGENT_HANDLE;
  return agent <= (uint64_t)config.gpus ? (int)agent : NO_AGENT;
}

agent_set agent_set_of(const hsa_agent_t *handles, size_t count) {
  agent_set set = 0;
  for (size_t i = 0; i < count; i++) {
    int agent = agent_of(handles[i]);
    if (agent == NO_AGENT) return 0;
    set |= AGENT_BIT(agent);
  }
  return set;
}

static bool arch_starts_with(const char *prefix) { return strncmp(config.arch, prefix, strlen(prefix)) == 0; }
static bool is_mi300_or_later(void) { return arch_starts_with("gfx94") || arch_starts_with("gfx95"); }
static bool has_wave32(void) { return strlen(config.arch) == strlen("gfx1030"); }

static bool has_sramecc(void) {
  return arch_starts_with("gfx906") || arch_starts_with("gfx908") || arch_starts_with("gfx90a") || is_mi300_or_later();
}

static bool has_xnack(void) {
  return arch_starts_with("gfx9") || arch_starts_with("gfx101") || arch_starts_with("gfx801") ||
         arch_starts_with("gfx810");
}

// Images are advertised where hardware has them, so that using one is a skip and not a refusal by HIP.
bool agent_has_images(void) { return !is_mi300_or_later(); }

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
  REQUIRE_OPEN();
  REQUIRE(visit, INVALID_ARGUMENT);
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (int agent = CPU; agent <= config.gpus && status == HSA_STATUS_SUCCESS; agent++) {
    status = visit(agent_handle(agent), data);
  }
  return status;
}

static hsa_status_t answer_bytes(void *out, const void *bytes, size_t size) {
  memcpy(out, bytes, size);
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t answer_text(void *out, const char *text) { return answer_bytes(out, text, strlen(text) + 1); }

// ROCr's header describes these as size_t; ROCr writes, and HIP reads, 32 bits each.
static hsa_status_t answer_extents(void *out, size_t dimensions, uint32_t x, uint32_t y, uint32_t z) {
  return answer_bytes(out, (uint32_t[]){x, y, z}, dimensions * sizeof(uint32_t));
}

// The figures that are the same on every virtual GPU. They are typical, and describe no particular product.
static hsa_status_t answer_fixed_figure(uint32_t attribute, void *out) {
  switch (attribute) {
  case HSA_AGENT_INFO_VENDOR_NAME: return answer_text(out, "hipmatrix");
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR: return ANSWER(out, uint16_t, 1);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: return answer_bytes(out, (uint16_t[]){1024, 1024, 1024}, 3 * sizeof(uint16_t));
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return ANSWER(out, uint32_t, 1024);
  case HSA_AGENT_INFO_GRID_MAX_DIM: return ANSWER(out, hsa_dim3_t, INT32_MAX, UINT16_MAX, UINT16_MAX);
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return ANSWER(out, uint32_t, MAX_QUEUE_PACKETS);
  case HSA_AGENT_INFO_CACHE_SIZE: return answer_bytes(out, (uint32_t[]){16 * KIB, 8 * MIB, 0, 0}, 4 * sizeof(uint32_t));
  case HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS:
  case HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS: return answer_extents(out, 1, 16384, 0, 0);
  case HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS: return answer_extents(out, 1, UINT32_MAX, 0, 0);
  case HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS:
  case HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS: return answer_extents(out, 2, 16384, 16384, 0);
  case HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS: return answer_extents(out, 3, 16384, 16384, 8192);
  case HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS: return ANSWER(out, uint32_t, 8192);
  case HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES: return ANSWER(out, uint32_t, 128);
  case HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES: return ANSWER(out, uint32_t, 64);
  case HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS: return ANSWER(out, uint32_t, 16);
  case HSA_AMD_AGENT_INFO_CHIP_ID:
  case HSA_AMD_AGENT_INFO_ASIC_REVISION:
  case HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE:
  case HSA_AMD_AGENT_INFO_NUM_XCC: return ANSWER(out, uint32_t, 1);
  case HSA_AMD_AGENT_INFO_DOMAIN:
  case HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG: return ANSWER(out, uint32_t, 0);
  case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: return ANSWER(out, uint32_t, 2);
  case HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES: return ANSWER(out, uint32_t, 4);
  case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: return ANSWER(out, uint32_t, 64);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return ANSWER(out, uint32_t, 32);
  case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
  case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: return ANSWER(out, uint32_t, 1600);
  case HSA_AMD_AGENT_INFO_MEMORY_WIDTH: return ANSWER(out, uint32_t, 256);
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: return ANSWER(out, bool, true);
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return ANSWER(out, bool, false);
  case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: return ANSWER(out, uint64_t, SECOND);
  case HSA_AMD_AGENT_INFO_NEAREST_CPU: return ANSWER(out, uint64_t, agent_handle(CPU).handle);
  case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
  case HSA_AMD_AGENT_INFO_AQL_EXTENSIONS: return ANSWER(out, uint64_t, 0);
  case HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_MAX: return ANSWER(out, uint64_t, SCRATCH_LIMIT);
  default: return note_unknown_query("agent", attribute);
  }
}

hsa_status_t hsa_agent_get_info(hsa_agent_t handle, hsa_agent_info_t attribute, void *out) {
  static uint32_t flush_registers[2]; // HIP writes to them; there is no cache to flush.
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  int agent = agent_of(handle);
  REQUIRE(agent != NO_AGENT, INVALID_AGENT);
  bool is_gpu = agent != CPU;
  switch ((uint32_t)attribute) {
  case HSA_AGENT_INFO_DEVICE: return ANSWER(out, uint32_t, is_gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  case HSA_AGENT_INFO_PROFILE: return ANSWER(out, uint32_t, is_gpu ? HSA_PROFILE_BASE : HSA_PROFILE_FULL);
  case HSA_AGENT_INFO_NAME: return answer_text(out, is_gpu ? config.arch : "CPU");
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answer_text(out, is_gpu ? "hipmatrix virtual GPU" : "CPU");
  case HSA_AGENT_INFO_NODE:
  case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
  case HSA_AMD_AGENT_INFO_DRIVER_UID: return ANSWER(out, uint32_t, agent);
  case HSA_AMD_AGENT_INFO_BDFID: return ANSWER(out, uint32_t, agent << 8);
  case HSA_AMD_AGENT_INFO_UUID:
    snprintf(out, UUID_SIZE, "%s-%016x", is_gpu ? "GPU" : "CPU", (unsigned)agent);
    return HSA_STATUS_SUCCESS;
  case HSA_AGENT_INFO_WAVEFRONT_SIZE: return ANSWER(out, uint32_t, has_wave32() ? 32 : 64);
  case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return ANSWER(out, uint32_t, has_wave32() ? 2 : 4);
  case HSA_AGENT_INFO_EXTENSIONS:
    return answer_bytes(out, (uint8_t[128]){is_gpu && agent_has_images() ? 1 << HSA_EXTENSION_IMAGES : 0}, 128);
  case HSA_AMD_AGENT_INFO_HDP_FLUSH: return ANSWER(out, hsa_amd_hdp_flush_t, &flush_registers[0], &flush_registers[1]);
  case HSA_AMD_AGENT_INFO_MEMORY_AVAIL: return ANSWER(out, uint64_t, pool_available(agent));
  case HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT: {
    size_t limit = __atomic_load_n(&scratch_limits[agent], __ATOMIC_RELAXED);
    return ANSWER(out, uint64_t, limit ? limit : SCRATCH_LIMIT);
  }
  default: return answer_fixed_figure(attribute, out);
  }
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t handle, uint16_t major, uint16_t minor,
                                           bool *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  REQUIRE(agent_of(handle) != NO_AGENT, INVALID_AGENT);
  *out = agent_of(handle) != CPU && extension == HSA_EXTENSION_IMAGES && agent_has_images() && major <= 1 && minor == 0;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t handle, hsa_status_t (*visit)(hsa_isa_t, void *), void *data) {
  REQUIRE_OPEN();
  REQUIRE(visit, INVALID_ARGUMENT);
  REQUIRE(agent_of(handle) != NO_AGENT, INVALID_AGENT);
  return agent_of(handle) == CPU ? HSA_STATUS_SUCCESS : visit((hsa_isa_t){ISA_HANDLE}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *out) {
  REQUIRE_OPEN();
  REQUIRE(out, INVALID_ARGUMENT);
  REQUIRE(isa.handle == ISA_HANDLE, INVALID_ISA);
  char name[NAME_SIZE];
  const char *xnack = config.pageable ? ":xnack+" : ":xnack-";
  snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s%s%s", config.arch, has_sramecc() ? ":sramecc+" : "",
           has_xnack() ? xnack : "");
  switch (attribute) {
  case HSA_ISA_INFO_NAME_LENGTH: return ANSWER(out, uint32_t, strlen(name) + 1);
  case HSA_ISA_INFO_NAME: return answer_text(out, name);
  default: return note_unknown_query("ISA", attribute);
  }
}

hsa_status_t hsa_amd_coherency_set_type(hsa_agent_t handle, hsa_amd_coherency_type_t type) {
  REQUIRE_OPEN();
  REQUIRE(agent_of(handle) != NO_AGENT, INVALID_AGENT);
  REQUIRE(type <= HSA_AMD_COHERENCY_TYPE_NONCOHERENT, INVALID_ARGUMENT);
  REQUIRE(agent_of(handle) != CPU, INVALID_AGENT);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agent_set_async_scratch_limit(hsa_agent_t handle, size_t limit) {
  REQUIRE_OPEN();
  note_provisional("reached %s", __func__); // Whether it is allowed depends on the GPU's firmware.
  REQUIRE(agent_of(handle) > CPU, INVALID_AGENT);
  REQUIRE(limit <= SCRATCH_LIMIT, INVALID_ARGUMENT);
  __atomic_store_n(&scratch_limits[agent_of(handle)], limit, __ATOMIC_RELAXED);
  return HSA_STATUS_SUCCESS;
}
