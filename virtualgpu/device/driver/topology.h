// What the driver says about the machine: one CPU node, and a node for each GPU, joined by PCIe.
#pragma once

#include "../core/config.h"

#define KFD_SYSFS "/sys/devices/virtual/kfd/kfd"
// libdrm finds a product's name in a file called this, in a folder that depends on how it was built.
#define PRODUCT_NAMES "/amdgpu.ids"

// topology_add_files adds all of the driver's files.
void topology_add_files(void);

uint32_t topology_arrays_per_engine(void);
uint32_t topology_gws_count(void);

// The sizes that the driver wants a queue to have for saving its waves. They are 0 if the arch has no product here.
struct save_area {
  uint32_t size, control_stack;
};
struct save_area topology_save_area(void);
