// The real product that each arch stands for.
#pragma once

#include "base.h"

struct product {
  const char *name;
  uint32_t version;             // major * 10000 + minor * 100 + stepping, as the driver writes an arch
  uint32_t device_id, revision; // on the PCI bus
  uint32_t memory_gib, compute_units;
  uint32_t l2_mib, l3_mib;
  uint32_t vector_registers_kib;     // of a compute unit, as the driver counts them for a queue's save area
  uint32_t dies, engines, clock_mhz; // dies share the compute units and the shader engines evenly
  bool is_apu;
};

// product_for gives the product with an arch, or else the discrete one whose arch is nearest.
const struct product *product_for(uint32_t version);
