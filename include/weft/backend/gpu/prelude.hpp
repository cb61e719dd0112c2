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
)";

inline constexpr std::string_view cuda_prelude = R"(
typedef signed char schar;
typedef unsigned char uchar;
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
)";

/// What the formulas of ops share. `EXPONENT` is that of the nearest normal number.
inline constexpr std::string_view formula_macros = R"(
#define MAX_EXPONENT (sizeof(T) == 4 ? 127 : 1023)
#define LEAST_NORMAL ldexp((T)1, 1 - MAX_EXPONENT)
#define EXPONENT(x) (!isfinite(x) ? MAX_EXPONENT : fabs(x) < LEAST_NORMAL ? 1 - MAX_EXPONENT : ilogb(x))
#define SQUARE(x) ((x) * (x))
#define FLOORED(rest, by) ((rest) != 0 && ((rest) < 0) != ((by) < 0) ? (rest) + (by) : (rest))
)";

}  // namespace weft::detail::gpu
