#pragma once

#include <string_view>

// Kernels are written in what OpenCL C and CUDA C++ have in common. Either prelude defines the
// rest.

namespace weft::detail::gpu {

inline constexpr std::string_view opencl_prelude = R"(
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef char schar;
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define GLOBAL __global
#define SHARED __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GROUP ((Int)get_group_id(0))
#define THREAD ((int)get_local_id(0))
#define FUNCTION static inline
FUNCTION float from_float16(ushort bits) { return vload_half(0, (const half*)&bits); }
FUNCTION ushort to_float16(float x) { ushort bits; vstore_half_rte(x, 0, (half*)&bits); return bits; }
)";

inline constexpr std::string_view cuda_prelude = R"(
typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define GLOBAL
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define GROUP ((Int)blockIdx.x)
#define THREAD ((int)threadIdx.x)
#define as_float(bits) __uint_as_float(bits)
#define as_double(bits) __longlong_as_double(bits)
#define as_uint(x) __float_as_uint(x)
#define FUNCTION static __device__ inline
FUNCTION float from_float16(ushort bits) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
FUNCTION ushort to_float16(float x) { ushort bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
)";

/// What the formulas of ops share. `EXPONENT` is that of the nearest normal number.
inline constexpr std::string_view formula_macros = R"(
#define MAX_EXPONENT (sizeof(T) == 4 ? 127 : 1023)
#define LEAST_NORMAL ldexp((T)1, 1 - MAX_EXPONENT)
#define EXPONENT(x) (!isfinite(x) ? MAX_EXPONENT : fabs(x) < LEAST_NORMAL ? 1 - MAX_EXPONENT : ilogb(x))
#define SQUARE(x) ((x) * (x))
#define FLOORED(rest, by) ((rest) != 0 && ((rest) < 0) != ((by) < 0) ? (rest) + (by) : (rest))
#define from_bfloat16(bits) as_float((uint)(bits) << 16)
#define to_bfloat16(x) (ushort)(isnan(x) ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16)
)";

}  // namespace weft::detail::gpu
