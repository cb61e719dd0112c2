#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/backend/gpu/shared_library.hpp>

// The part of OpenCL 1.2 that weft uses. Each `void*` stands for one of its opaque handles.

namespace weft::detail::gpu::opencl {

using Result = std::int32_t;
using Count = std::uint32_t;
using Flags = std::uint64_t;
using Size = std::size_t;

inline constexpr Result mem_object_allocation_failure = -4;
inline constexpr Result out_of_resources = -5;
inline constexpr Result out_of_host_memory = -6;
inline constexpr Result invalid_buffer_size = -61;

inline constexpr Count device_type = 0x1000;
inline constexpr Count device_max_work_group_size = 0x1004;
inline constexpr Count device_single_fp_config = 0x101B;
inline constexpr Count device_global_mem_size = 0x101F;
inline constexpr Count device_name = 0x102B;
inline constexpr Count driver_version = 0x102D;
inline constexpr Count device_version = 0x102F;
inline constexpr Count device_double_fp_config = 0x1032;
inline constexpr Count program_binary_sizes = 0x1165;
inline constexpr Count program_binaries = 0x1166;
inline constexpr Count program_build_log = 0x1183;

inline constexpr Flags device_type_gpu = 1U << 2U;
inline constexpr Flags device_type_all = 0xFFFFFFFF;
inline constexpr Flags fp_correctly_rounded_divide_sqrt = 1U << 7U;
inline constexpr Flags mem_read_write = 1;

struct Api {
    using Events = void* const*;
    using Release = Result(void*);

    SharedLibrary library{"libOpenCL.so.1"};

    Function<"clGetPlatformIDs", Result(Count, void**, Count*)> get_platforms{library};
    Function<"clGetDeviceIDs", Result(void*, Flags, Count, void**, Count*)> get_devices{library};
    Function<"clGetDeviceInfo", Result(void*, Count, Size, void*, Size*)> get_device_info{library};
    Function<"clCreateContext",
             void*(const std::intptr_t*, Count, void* const*,
                   void (*)(const char*, const void*, Size, void*), void*, Result*)>
        create_context{library};
    Function<"clReleaseContext", Release> release_context{library};
    Function<"clCreateCommandQueue", void*(void*, void*, Flags, Result*)> create_queue{library};
    Function<"clReleaseCommandQueue", Release> release_queue{library};
    Function<"clFlush", Result(void*)> flush{library};

    Function<"clCreateBuffer", void*(void*, Flags, Size, void*, Result*)> create_buffer{library};
    Function<"clReleaseMemObject", Release> release_buffer{library};
    Function<"clEnqueueWriteBuffer",
             Result(void*, void*, Count, Size, Size, const void*, Count, Events, void**)>
        write_buffer{library};
    Function<"clEnqueueReadBuffer",
             Result(void*, void*, Count, Size, Size, void*, Count, Events, void**)>
        read_buffer{library};
    Function<"clEnqueueCopyBuffer",
             Result(void*, void*, void*, Size, Size, Size, Count, Events, void**)>
        copy_buffer{library};

    Function<"clCreateProgramWithSource", void*(void*, Count, const char**, const Size*, Result*)>
        create_program{library};
    Function<"clCreateProgramWithBinary", void*(void*, Count, void* const*, const Size*,
                                                const unsigned char**, Result*, Result*)>
        load_program{library};
    Function<"clBuildProgram",
             Result(void*, Count, void* const*, const char*, void (*)(void*, void*), void*)>
        build_program{library};
    Function<"clGetProgramBuildInfo", Result(void*, void*, Count, Size, void*, Size*)>
        get_build_info{library};
    Function<"clGetProgramInfo", Result(void*, Count, Size, void*, Size*)> get_program_info{
        library};
    Function<"clReleaseProgram", Release> release_program{library};

    Function<"clCreateKernel", void*(void*, const char*, Result*)> create_kernel{library};
    Function<"clReleaseKernel", Release> release_kernel{library};
    Function<"clSetKernelArg", Result(void*, Count, Size, const void*)> set_argument{library};
    Function<"clEnqueueNDRangeKernel", Result(void*, void*, Count, const Size*, const Size*,
                                              const Size*, Count, Events, void**)>
        enqueue_kernel{library};

    Function<"clEnqueueMarkerWithWaitList", Result(void*, Count, Events, void**)> enqueue_marker{
        library};
    Function<"clWaitForEvents", Result(Count, Events)> wait_for_events{library};
    Function<"clReleaseEvent", Release> release_event{library};
};

/// Raises `DeviceError` if there is no OpenCL.
inline const Api& api() {
    static const Api loaded;
    return loaded;
}

}  // namespace weft::detail::gpu::opencl
