#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

int main() {
  int count = 0;
  if (hipGetDeviceCount(&count) != hipSuccess) return 1;
  printf("%d devices, %s\n", count, getenv("OWN") ? "right" : "wrong");
  return 0;
}
