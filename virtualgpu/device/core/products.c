// Memory, compute units and caches are from AMD's table of GPU specifications (docs/reference/gpu-specs.rst in ROCm's
// documentation), ids from libdrm's amdgpu.ids, and vector registers from Linux's amdkfd/kfd_queue.c. The engines and
// clocks of the MI210 and MI300X are from captured topologies; the others' are typical figures. The MI6 has
// the id of the RX 480, whose chip it shares.
//
// An APU's memory is half of its host's, which is Linux's default. The hosts here have 32 GiB, and 128 for the 8060S.
#include "products.h"

static const struct product products[] = {
    // name, version, device, revision, GiB, units, L2, L3, registers, dies, engines, MHz, APU
    {"AMD Instinct MI6", 80003, 0x67df, 0x00, 16, 36, 2, 0, 256, 1, 4, 1233, false},
    {"AMD Instinct MI25", 90000, 0x6860, 0x00, 16, 64, 4, 0, 256, 1, 4, 1500, false},
    {"AMD Instinct MI60", 90006, 0x66a1, 0x02, 32, 64, 4, 0, 256, 1, 4, 1800, false},
    {"AMD Instinct MI100", 90008, 0x738c, 0x01, 32, 120, 8, 0, 512, 1, 8, 1502, false},
    {"AMD Instinct MI210", 90010, 0x740f, 0x02, 64, 104, 8, 0, 512, 1, 8, 1700, false},
    {"AMD Instinct MI300X", 90402, 0x74a1, 0x00, 192, 304, 4, 256, 512, 8, 32, 2100, false},
    {"AMD Radeon Pro W5500", 100102, 0x7341, 0x00, 8, 22, 4, 0, 256, 1, 1, 1855, false},
    {"AMD Radeon RX 6900 XT", 100300, 0x73bf, 0xc0, 16, 80, 4, 128, 256, 1, 4, 2250, false},
    {"AMD Radeon RX 6700 XT", 100301, 0x73df, 0xc1, 12, 40, 3, 96, 256, 1, 2, 2581, false},
    {"AMD Radeon RX 6600 XT", 100302, 0x73ff, 0xc1, 8, 32, 2, 32, 256, 1, 2, 2589, false},
    {"AMD Radeon RX 7900 XTX", 110000, 0x744c, 0xc8, 24, 96, 6, 96, 384, 1, 6, 2500, false},
    {"AMD Radeon RX 7800 XT", 110001, 0x747e, 0xc8, 16, 60, 4, 64, 384, 1, 3, 2430, false},
    {"AMD Radeon RX 7600", 110002, 0x7480, 0xcf, 8, 32, 2, 32, 256, 1, 2, 2655, false},
    {"AMD Radeon 780M Graphics", 110003, 0x15bf, 0xc1, 16, 12, 2, 0, 256, 1, 1, 2700, true},
    {"AMD Radeon 890M Graphics", 110500, 0x150e, 0xc1, 16, 16, 2, 0, 256, 1, 1, 2900, true},
    {"AMD Radeon 8060S Graphics", 110501, 0x1586, 0xc1, 64, 40, 2, 32, 384, 1, 2, 2900, true},
    {"AMD Radeon 860M Graphics", 110502, 0x1114, 0xc2, 16, 8, 1, 0, 256, 1, 1, 3000, true},
    {"AMD Radeon RX 9060 XT", 120000, 0x7590, 0xc0, 16, 32, 4, 32, 384, 1, 2, 3130, false},
    {"AMD Radeon RX 9070 XT", 120001, 0x7550, 0xc0, 16, 64, 8, 64, 384, 1, 4, 2970, false},
};

static int distance(const struct product *product, uint32_t version) {
  return abs((int)product->version - (int)version);
}

const struct product *product_for(uint32_t version) {
  const struct product *nearest = products;
  for (const struct product *each = products; each < products + LENGTH(products); each++) {
    if (each->version == version) return each;
    if (!each->is_apu && distance(each, version) < distance(nearest, version)) nearest = each;
  }
  return nearest;
}
