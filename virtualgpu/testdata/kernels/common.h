// What the code of the host and that of the device share. The first is C, and the second C++ for hiprtc.
#pragma once

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#ifdef __cplusplus
#define BOTH __device__ static inline __attribute__((always_inline))
#define KERNEL extern "C" __global__ void
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)
#if __has_builtin(__builtin_amdgcn_wavefrontsize)
#define WAVE_SIZE __builtin_amdgcn_wavefrontsize()
#else
#define WAVE_SIZE __AMDGCN_WAVEFRONT_SIZE
#endif
#else
#define BOTH static inline
#endif

// Each float type gets functions to and from its bits. All NaNs count as one, because their bits are not specified.
#define FLOAT_BITS(Float, Bits)                                                                                        \
  BOTH Float Float##_of(Bits bits) {                                                                                   \
    Float value;                                                                                                       \
    __builtin_memcpy(&value, &bits, sizeof value);                                                                     \
    return value;                                                                                                      \
  }                                                                                                                    \
  BOTH Bits bits_of_##Float(Float value) {                                                                             \
    Bits bits;                                                                                                         \
    __builtin_memcpy(&bits, &value, sizeof bits);                                                                      \
    return value != value ? (Bits)-1 : bits;                                                                           \
  }                                                                                                                    \
  BOTH Float quiet_##Float(Bits bits) { return Float##_of(bits_of_##Float(Float##_of(bits))); }

FLOAT_BITS(f16, u16)
FLOAT_BITS(f32, u32)
FLOAT_BITS(f64, u64)
