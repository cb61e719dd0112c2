#pragma once

// weft declares the drivers' functions itself. Compiling this compares each one, and each constant,
// with its maker's header, where that is installed.

#include <cstddef>
#include <string_view>
#include <type_traits>

#include <weft/gpu.hpp>

#if __has_include(<CL/cl.h>)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#endif

#if __has_include(<cuda.h>)
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>
#endif

namespace gpu_test::declarations {

namespace gpu = weft::detail::gpu;

/// Whether our type can stand for theirs: the same, or a `void*` for an opaque handle, or an
/// integer for an enumeration or an integer of its size and sign.
template <class Ours, class Theirs>
inline constexpr bool matches = [] {
    if constexpr (std::is_integral_v<Ours> && std::is_enum_v<Theirs>) {
        return sizeof(Ours) == sizeof(Theirs);
    } else if constexpr (std::is_integral_v<Ours> && std::is_integral_v<Theirs>) {
        return sizeof(Ours) == sizeof(Theirs) && std::is_signed_v<Ours> == std::is_signed_v<Theirs>;
    } else {
        return std::is_same_v<Ours, Theirs> || (std::is_void_v<Ours> && std::is_class_v<Theirs>);
    }
}();

template <class Ours, class Theirs>
inline constexpr bool matches<Ours*, Theirs*> =
    std::is_const_v<Ours> == std::is_const_v<Theirs> &&
    matches<std::remove_const_t<Ours>, std::remove_const_t<Theirs>>;

template <class R, class... P, class S, class... Q>
    requires(sizeof...(P) == sizeof...(Q))
inline constexpr bool matches<R(P...), S(Q...)> = matches<R, S> && (matches<P, Q> && ...);

static_assert(!matches<int(int), int(int, int)> && !matches<int(int*), int(long*)> &&
              !matches<void*(void*), int(void*)> && !matches<void**, void*>);

template <class Theirs, weft::Name Symbol, class Ours>
constexpr bool declares(std::type_identity<gpu::Function<Symbol, Ours>>, std::string_view symbol) {
    return Symbol.view() == symbol && matches<Ours, Theirs>;
}

// A header may define a name as that of its newest version, which is then the symbol.
#define QUOTED(name) #name
#define DECLARES(member, name) \
    declares<decltype(name)>(std::type_identity<decltype(Api::member)>{}, QUOTED(name))

/// Whether all hold, and there is one for each function.
template <class Api, std::size_t N>
constexpr bool all_declared(const bool (&checks)[N]) {
    for (const bool holds : checks) {
        if (!holds) return false;
    }
    return sizeof(Api) == sizeof(gpu::SharedLibrary) + N * sizeof(void*);
}

#if __has_include(<CL/cl.h>)

namespace opencl {

using Api = gpu::opencl::Api;
static_assert(all_declared<Api>({
    DECLARES(get_platforms, clGetPlatformIDs),
    DECLARES(get_devices, clGetDeviceIDs),
    DECLARES(get_device_info, clGetDeviceInfo),
    DECLARES(create_context, clCreateContext),
    DECLARES(release_context, clReleaseContext),
    DECLARES(create_queue, clCreateCommandQueue),
    DECLARES(release_queue, clReleaseCommandQueue),
    DECLARES(flush, clFlush),
    DECLARES(create_buffer, clCreateBuffer),
    DECLARES(release_buffer, clReleaseMemObject),
    DECLARES(write_buffer, clEnqueueWriteBuffer),
    DECLARES(read_buffer, clEnqueueReadBuffer),
    DECLARES(copy_buffer, clEnqueueCopyBuffer),
    DECLARES(create_program, clCreateProgramWithSource),
    DECLARES(load_program, clCreateProgramWithBinary),
    DECLARES(build_program, clBuildProgram),
    DECLARES(get_build_info, clGetProgramBuildInfo),
    DECLARES(get_program_info, clGetProgramInfo),
    DECLARES(release_program, clReleaseProgram),
    DECLARES(create_kernel, clCreateKernel),
    DECLARES(release_kernel, clReleaseKernel),
    DECLARES(set_argument, clSetKernelArg),
    DECLARES(enqueue_kernel, clEnqueueNDRangeKernel),
    DECLARES(enqueue_marker, clEnqueueMarkerWithWaitList),
    DECLARES(wait_for_events, clWaitForEvents),
    DECLARES(release_event, clReleaseEvent),
}));

namespace cl = gpu::opencl;
static_assert(cl::mem_object_allocation_failure == CL_MEM_OBJECT_ALLOCATION_FAILURE);
static_assert(cl::out_of_resources == CL_OUT_OF_RESOURCES);
static_assert(cl::out_of_host_memory == CL_OUT_OF_HOST_MEMORY);
static_assert(cl::invalid_buffer_size == CL_INVALID_BUFFER_SIZE);
static_assert(cl::device_type == CL_DEVICE_TYPE);
static_assert(cl::device_max_work_group_size == CL_DEVICE_MAX_WORK_GROUP_SIZE);
static_assert(cl::device_single_fp_config == CL_DEVICE_SINGLE_FP_CONFIG);
static_assert(cl::device_global_mem_size == CL_DEVICE_GLOBAL_MEM_SIZE);
static_assert(cl::device_name == CL_DEVICE_NAME);
static_assert(cl::driver_version == CL_DRIVER_VERSION);
static_assert(cl::device_version == CL_DEVICE_VERSION);
static_assert(cl::device_double_fp_config == CL_DEVICE_DOUBLE_FP_CONFIG);
static_assert(cl::program_binary_sizes == CL_PROGRAM_BINARY_SIZES);
static_assert(cl::program_binaries == CL_PROGRAM_BINARIES);
static_assert(cl::program_build_log == CL_PROGRAM_BUILD_LOG);
static_assert(cl::device_type_gpu == CL_DEVICE_TYPE_GPU);
static_assert(cl::device_type_all == CL_DEVICE_TYPE_ALL);
static_assert(cl::fp_correctly_rounded_divide_sqrt == CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
static_assert(cl::mem_read_write == CL_MEM_READ_WRITE);

}  // namespace opencl

#endif

#if __has_include(<cuda.h>)

namespace cuda {

using Api = gpu::cuda::Api;
static_assert(all_declared<Api>({
    DECLARES(init, cuInit),
    DECLARES(get_version, cuDriverGetVersion),
    DECLARES(get_error_string, cuGetErrorString),
    DECLARES(count_devices, cuDeviceGetCount),
    DECLARES(get_device, cuDeviceGet),
    DECLARES(get_name, cuDeviceGetName),
    DECLARES(get_total_memory, cuDeviceTotalMem),
    DECLARES(get_attribute, cuDeviceGetAttribute),
    DECLARES(retain_context, cuDevicePrimaryCtxRetain),
    DECLARES(release_context, cuDevicePrimaryCtxRelease),
    DECLARES(push_context, cuCtxPushCurrent),
    DECLARES(pop_context, cuCtxPopCurrent),
    DECLARES(allocate, cuMemAlloc),
    DECLARES(free, cuMemFree),
    DECLARES(allocate_host, cuMemAllocHost),
    DECLARES(free_host, cuMemFreeHost),
    DECLARES(upload, cuMemcpyHtoDAsync),
    DECLARES(download, cuMemcpyDtoHAsync),
    DECLARES(copy, cuMemcpyDtoDAsync),
    DECLARES(create_stream, cuStreamCreate),
    DECLARES(destroy_stream, cuStreamDestroy),
    DECLARES(create_event, cuEventCreate),
    DECLARES(record_event, cuEventRecord),
    DECLARES(wait_for_event, cuEventSynchronize),
    DECLARES(destroy_event, cuEventDestroy),
    DECLARES(load_module, cuModuleLoadData),
    DECLARES(unload_module, cuModuleUnload),
    DECLARES(get_function, cuModuleGetFunction),
    DECLARES(launch_kernel, cuLaunchKernel),
    DECLARES(begin_capture, cuStreamBeginCapture),
    DECLARES(end_capture, cuStreamEndCapture),
    DECLARES(instantiate, cuGraphInstantiateWithFlags),
    DECLARES(launch_graph, cuGraphLaunch),
    DECLARES(destroy_graph, cuGraphDestroy),
    DECLARES(destroy_instance, cuGraphExecDestroy),
}));

namespace cu = gpu::cuda;
static_assert(cu::error_out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(cu::compute_capability_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(cu::compute_capability_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(cu::stream_non_blocking == CU_STREAM_NON_BLOCKING);
static_assert(cu::event_disable_timing == CU_EVENT_DISABLE_TIMING);
static_assert(cu::capture_mode_relaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(cu::blas_alloc_failed == CUBLAS_STATUS_ALLOC_FAILED);
static_assert(cu::blas_op_n == CUBLAS_OP_N);
static_assert(cu::blas_op_t == CUBLAS_OP_T);

}  // namespace cuda

namespace nvrtc {

using Api = gpu::cuda::NvrtcApi;
static_assert(all_declared<Api>({
    DECLARES(get_version, nvrtcVersion),
    DECLARES(error_string, nvrtcGetErrorString),
    DECLARES(count_architectures, nvrtcGetNumSupportedArchs),
    DECLARES(get_architectures, nvrtcGetSupportedArchs),
    DECLARES(create_program, nvrtcCreateProgram),
    DECLARES(destroy_program, nvrtcDestroyProgram),
    DECLARES(compile, nvrtcCompileProgram),
    DECLARES(get_log_size, nvrtcGetProgramLogSize),
    DECLARES(get_log, nvrtcGetProgramLog),
    DECLARES(get_cubin_size, nvrtcGetCUBINSize),
    DECLARES(get_cubin, nvrtcGetCUBIN),
    DECLARES(get_ptx_size, nvrtcGetPTXSize),
    DECLARES(get_ptx, nvrtcGetPTX),
}));

}  // namespace nvrtc

namespace cublas {

using Api = gpu::cuda::BlasApi;
static_assert(all_declared<Api>({
    DECLARES(create, cublasCreate),
    DECLARES(destroy, cublasDestroy),
    DECLARES(error_string, cublasGetStatusString),
    DECLARES(set_stream, cublasSetStream),
    DECLARES(set_workspace, cublasSetWorkspace),
    DECLARES(sgemm, cublasSgemmStridedBatched),
    DECLARES(dgemm, cublasDgemmStridedBatched),
}));

}  // namespace cublas

#endif

#undef DECLARES
#undef QUOTED

}  // namespace gpu_test::declarations
