#include <hip/hip_version.h>
#if defined(USE_HIP) && HIP_VERSION >= 60400001
constexpr bool usePools = true;
#else
constexpr bool usePools = false;
#endif
