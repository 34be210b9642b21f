// The files and their keys follow Linux's amdkfd/kfd_topology.c. Values that do not depend on the product are those of
// a captured MI210.
#include "topology.h"

#include "drm.h"
#include "files.h"
#include "kfd_abi.h"

#include <sys/sysinfo.h>

#define NODE KFD_SYSFS "/topology/nodes/%d"

enum { CPU_NODE = 0, FIRST_GPU_NODE = 1, AMD_VENDOR_ID = 0x1002, SHARED_MEMORY_KIB = 64, CPU_CLOCK_MHZ = 2450 };
enum { WEIGHT_OF_PCIE = 20, FIRST_PCI_BUS = 3 };

static bool is_rdna(void) { return config.generation >= 10; }

static uint32_t first_processor_of(int gpu) { return UINT32_C(0x80001000) + 0x1000 * gpu; }

uint32_t topology_arrays_per_engine(void) { return is_rdna() ? 2 : 1; }

// gfx12 has no such hardware. Its driver has reported 64 since 2025, so that ROCr offers cooperative launches.
uint32_t topology_gws_count(void) { return config.generation == 9 || config.version >= 100300 ? 64 : 0; }

struct save_area topology_save_area(void) {
  enum { HEADER_BYTES = 40, SCALAR_REGISTERS_KIB = 16, OTHER_REGISTERS_KIB = 4, LARGEST_STACK_ON_GFX10 = 0x7000 };
  const struct product *product = config.product;
  if (product->version != config.version) return (struct save_area){0};
  uint32_t units = product->compute_units / product->dies;
  uint32_t waves = is_rdna() ? 32 * units : smaller(40 * units, 512 * product->engines / product->dies);
  uint32_t stack = round_up(HEADER_BYTES + waves * (is_rdna() ? 12 : 8) + 8, PAGE);
  if (config.generation == 10) stack = smaller(stack, LARGEST_STACK_ON_GFX10);
  uint32_t unit_kib = product->vector_registers_kib + SCALAR_REGISTERS_KIB + SHARED_MEMORY_KIB + OTHER_REGISTERS_KIB;
  return (struct save_area){.size = stack + round_up(units * unit_kib * KIB, PAGE), .control_stack = stack};
}

static void put(struct file *file, const char *key, uint64_t value) { file_append(file, "%s %lu\n", key, value); }

static void add_bank(int node, int heap_type, uint64_t size, int width) {
  struct file *file = files_add(NODE "/mem_banks/0/properties", node);
  put(file, "heap_type", heap_type);
  put(file, "size_in_bytes", size);
  put(file, "flags", 0);
  put(file, "width", width);
  put(file, "mem_clk_max", 1600);
}

static void add_cache(int node, int level, uint64_t size_kib) {
  bool of_cpu = node == CPU_NODE;
  struct file *file = files_add(NODE "/caches/%d/properties", node, level - 1);
  put(file, "processor_id_low", of_cpu ? 0 : first_processor_of(node - FIRST_GPU_NODE));
  put(file, "level", level);
  put(file, "size", size_kib);
  put(file, "cache_line_size", of_cpu || config.version <= 90008 ? 64 : 128);
  put(file, "cache_lines_per_tag", 0);
  put(file, "association", 0);
  put(file, "latency", 0);
  put(file, "type", HSA_CACHE_TYPE_DATA | (of_cpu ? HSA_CACHE_TYPE_CPU : HSA_CACHE_TYPE_HSACU));
  file_append(file, "sibling_map 1,0,0,0\n");
}

static void add_link(const char *folder, int index, int from, int to) {
  bool between_gpus = from != CPU_NODE && to != CPU_NODE;
  struct file *file = files_add(NODE "/%s/%d/properties", from, folder, index);
  put(file, "type", HSA_IOLINK_TYPE_PCIEXPRESS);
  put(file, "version_major", 0);
  put(file, "version_minor", 0);
  put(file, "node_from", from);
  put(file, "node_to", to);
  put(file, "weight", between_gpus ? 2 * WEIGHT_OF_PCIE : WEIGHT_OF_PCIE);
  put(file, "min_latency", 0);
  put(file, "max_latency", 0);
  put(file, "min_bandwidth", 312);
  put(file, "max_bandwidth", 32000);
  put(file, "recommended_transfer_size", 0);
  if (config.kfd_minor >= KFD_OF_LINUX_6_12) put(file, "recommended_sdma_engine_id_mask", 0);
  put(file, "flags", HSA_IOLINK_FLAGS_ENABLED | (to == CPU_NODE ? 0 : HSA_IOLINK_FLAGS_NON_COHERENT));
}

// A link leads into a GPU only if all of its memory can be reached through its BAR.
static int add_links_to_gpus(int from, const char *folder) {
  int count = 0;
  for (int to = FIRST_GPU_NODE; to < FIRST_GPU_NODE + config.gpus && !config.small_bar; to++) {
    if (to != from) add_link(folder, count++, from, to);
  }
  return count;
}

static void add_cpu(void) {
  file_append(files_add(NODE "/gpu_id", CPU_NODE), "0\n");
  file_append(files_add(NODE "/name", CPU_NODE), "\n");
  add_bank(CPU_NODE, HSA_MEM_HEAP_TYPE_SYSTEM, config.host_memory, 64);
  add_cache(CPU_NODE, 1, 32); // Without one, libhsakmt 5.2 needs the host's caches in sysfs, which some lack.
  int links = add_links_to_gpus(CPU_NODE, "io_links");

  struct file *file = files_add(NODE "/properties", CPU_NODE);
  put(file, "cpu_cores_count", get_nprocs());
  put(file, "simd_count", 0);
  put(file, "mem_banks_count", 1);
  put(file, "caches_count", 1);
  put(file, "io_links_count", links);
  put(file, "p2p_links_count", 0);
  put(file, "cpu_core_id_base", 0);
  put(file, "simd_id_base", 0);
  put(file, "gfx_target_version", 0);
  put(file, "vendor_id", 0);
  put(file, "device_id", 0);
  put(file, "drm_render_minor", 0);
  put(file, "max_engine_clk_ccompute", CPU_CLOCK_MHZ);
}

static bool corrects_errors(void) { return config.generation == 9 && config.product->version >= 90006; }

static uint32_t capabilities(void) {
  enum { FOUR_WATCH_POINTS = 2 };
  uint32_t bits = HSA_CAP_WATCH_POINTS_SUPPORTED | FOUR_WATCH_POINTS << HSA_CAP_WATCH_POINTS_TOTALBITS_SHIFT;
  if (is_before_gfx9()) return bits | HSA_CAP_DOORBELL_TYPE_1_0 << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT;
  bits |= HSA_CAP_DOORBELL_TYPE_2_0 << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT | HSA_CAP_SVMAPI_SUPPORTED;
  if (corrects_errors()) bits |= HSA_CAP_MEM_EDCSUPPORTED | HSA_CAP_SRAM_EDCSUPPORTED | HSA_CAP_RASEVENTNOTIFY;
  if (config.kfd_minor < KFD_HAS_DEBUGGER) return bits;
  if (config.generation == 9 && config.version >= 90010) bits |= HSA_CAP_TRAP_DEBUG_PRECISE_MEMORY_OPERATIONS_SUPPORTED;
  return bits | HSA_CAP_TRAP_DEBUG_SUPPORT | HSA_CAP_TRAP_DEBUG_WAVE_LAUNCH_TRAP_OVERRIDE_SUPPORTED |
         HSA_CAP_TRAP_DEBUG_WAVE_LAUNCH_MODE_SUPPORTED | HSA_CAP_TRAP_DEBUG_FIRMWARE_SUPPORTED;
}

static uint32_t waves_per_simd(void) {
  if (is_rdna()) return config.version < 100300 ? 20 : 16;
  return config.version < 90010 ? 10 : 8;
}

static void put_shaders(struct file *file) {
  const struct product *product = config.product;
  uint32_t simds_per_unit = is_rdna() ? 2 : 4, arrays = product->engines * topology_arrays_per_engine();
  put(file, "simd_count", product->compute_units * simds_per_unit);
  put(file, "max_waves_per_simd", waves_per_simd());
  put(file, "lds_size_in_kb", SHARED_MEMORY_KIB);
  put(file, "gds_size_in_kb", 0);
  put(file, "num_gws", topology_gws_count());
  put(file, "wave_front_size", is_rdna() ? 32 : 64);
  put(file, "array_count", arrays);
  put(file, "simd_arrays_per_engine", topology_arrays_per_engine());
  put(file, "cu_per_simd_array", round_up(product->compute_units, arrays) / arrays);
  put(file, "simd_per_cu", simds_per_unit);
  put(file, "max_slots_scratch_cu", 32);
  put(file, "max_engine_clk_fcompute", product->clock_mhz);
}

// ROCr and HIP work around old firmware, so these versions are recent.
static void put_firmware(struct file *file) {
  uint32_t version = config.version >= 90400 ? 177 : config.version >= 90008 ? 92 : 472;
  if (is_rdna()) version = config.generation == 10 ? 118 : 2300;
  put(file, "fw_version", version);
  put(file, "sdma_fw_version", config.version == 90010 ? 9 : config.version >= 90008 ? 24 : 434);
}

static void put_engines(struct file *file) {
  bool has_engines_for_peers = config.generation == 9 && config.version >= 90008;
  put(file, "num_sdma_engines", config.product->is_apu ? 1 : 2);
  put(file, "num_sdma_xgmi_engines", has_engines_for_peers ? 3 : 0);
  put(file, "num_sdma_queues_per_engine", 8);
  put(file, "num_cp_queues", 24);
  struct save_area save_area = topology_save_area();
  if (config.kfd_minor >= KFD_OF_LINUX_6_12 && save_area.size > 0) {
    put(file, "cwsr_size", save_area.size);
    put(file, "ctl_stack_size", save_area.control_stack);
  }
}

static int add_gpu_caches(int node) {
  add_cache(node, 1, config.generation >= 11 || config.version == 90402 ? 32 : 16);
  add_cache(node, 2, config.product->l2_mib * KIB);
  if (config.product->l3_mib == 0) return 2;
  add_cache(node, 3, config.product->l3_mib * KIB);
  return 3;
}

static void add_gpu(int gpu) {
  int node = FIRST_GPU_NODE + gpu;
  file_append(files_add(NODE "/gpu_id", node), "%u\n", gpu_id_of(gpu));
  file_append(files_add(NODE "/name", node), "ip discovery\n");
  int heap_type = config.small_bar ? HSA_MEM_HEAP_TYPE_FB_PRIVATE : HSA_MEM_HEAP_TYPE_FB_PUBLIC;
  add_bank(node, heap_type, config.memory, is_rdna() ? 256 : 4096);
  add_link("io_links", 0, node, CPU_NODE);
  int caches = add_gpu_caches(node), peers = add_links_to_gpus(node, "p2p_links");

  struct file *file = files_add(NODE "/properties", node);
  put(file, "cpu_cores_count", 0);
  put(file, "mem_banks_count", 1);
  put(file, "caches_count", caches);
  put(file, "io_links_count", 1);
  put(file, "p2p_links_count", peers);
  put(file, "cpu_core_id_base", 0);
  put(file, "simd_id_base", first_processor_of(gpu));
  put_shaders(file);
  put(file, "gfx_target_version", config.version);
  put(file, "vendor_id", AMD_VENDOR_ID);
  put(file, "device_id", config.product->device_id);
  put(file, "location_id", (FIRST_PCI_BUS + gpu) << 8);
  put(file, "domain", 0);
  put(file, "drm_render_minor", FIRST_RENDER_MINOR + gpu);
  put(file, "hive_id", 0);
  put_engines(file);
  put_firmware(file);
  put(file, "local_mem_size", 0);
  put(file, "capability", capabilities());
  put(file, "unique_id", gpu_id_of(gpu));
  if (config.kfd_minor >= KFD_HAS_DEBUGGER) {
    put(file, "debug_prop", 470);
    put(file, "num_xcc", config.product->dies);
  }
  put(file, "max_engine_clk_ccompute", CPU_CLOCK_MHZ);
}

// libdrm tells GPUs apart by the name of the primary node that it finds beside a render node.
static void add_render_node(int gpu) {
  int minor = FIRST_RENDER_MINOR + gpu;
  struct file *node = files_add("/dev/dri/renderD%d", minor);
  node->kind = RENDER_NODE;
  node->gpu = gpu;
  const char *format = "/sys/dev/char/%d:%d/device/drm/%s%d/dev";
  file_append(files_add(format, DRM_MAJOR, minor, "card", gpu), "%d:%d\n", DRM_MAJOR, gpu);
  file_append(files_add(format, DRM_MAJOR, minor, "renderD", minor), "%d:%d\n", DRM_MAJOR, minor);
}

void topology_add_files(void) {
  files_add("/dev/kfd")->kind = KFD_NODE;
  file_append(files_add("/sys/module/amdgpu/initstate"), "live\n");
  const struct product *product = config.product;
  file_append(files_add(PRODUCT_NAMES), "1.0.0\n%04X,\t%02X,\t%s (virtual)\n", product->device_id, product->revision,
              product->version == config.version ? product->name : config.arch);
  file_append(files_add(KFD_SYSFS "/topology/generation_id"), "1\n");
  file_append(files_add(KFD_SYSFS "/topology/system_properties"), "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
  add_cpu();
  for (int gpu = 0; gpu < config.gpus; gpu++) {
    add_gpu(gpu);
    add_render_node(gpu);
  }
}
