// Every code object starts with this file.
#include "common.h"

KERNEL report_wave_size(u32 *size) { *size = WAVE_SIZE; }
