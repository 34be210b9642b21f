// Reads a kernel's parameters from the metadata of its code object.
#pragma once

#include "../core/base.h"

enum { MAX_ARGUMENTS = 15 };
struct parameters {
  // One letter for each visible argument: p a pointer, i 4 bytes, l 8 bytes, v 32 bytes, ? anything else.
  char signature[MAX_ARGUMENTS + 1];
  uint32_t offsets[MAX_ARGUMENTS];
};

// metadata_parameters finds a kernel's parameters by the name of its descriptor. It leaves them alone if it cannot.
void metadata_parameters(const unsigned char *note, size_t size, const char *symbol, struct parameters *parameters);
