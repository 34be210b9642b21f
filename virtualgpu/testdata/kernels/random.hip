// Runs the function that the test has generated, once with inputs that differ between lanes and once with inputs that a
// wave shares. The compiler uses scalar instructions for the second.
#include "generated.h"

KERNEL random_in_lanes(const u64 *__restrict in, u64 *__restrict out) {
  generated(in + ITEM * INPUTS, out + ITEM * OUTPUTS);
}

KERNEL random_in_waves(const u64 *__restrict in, u64 *__restrict out) {
  generated(in + blockIdx.x * INPUTS, out + blockIdx.x * OUTPUTS);
}
