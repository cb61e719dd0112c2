#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/backend/gpu/shared_library.hpp>

// The parts of CUDA's driver API, NVRTC and cuBLAS that weft uses. Each `void*` stands for one of
// their opaque handles, and each `int` result for an enumeration in which 0 is success.

namespace weft::detail::gpu::cuda {

using Pointer = std::uint64_t;
using Size = std::size_t;

inline constexpr int error_out_of_memory = 2;
inline constexpr int compute_capability_major = 75;
inline constexpr int compute_capability_minor = 76;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr int capture_mode_relaxed = 2;
inline constexpr int blas_alloc_failed = 3;
inline constexpr int blas_op_n = 0;
inline constexpr int blas_op_t = 1;

struct Api {
    using Destroy = int(void*);

    SharedLibrary library{"libcuda.so.1"};

    Function<"cuInit", int(unsigned)> init{library};
    Function<"cuDriverGetVersion", int(int*)> get_version{library};
    Function<"cuGetErrorString", int(int, const char**)> get_error_string{library};
    Function<"cuDeviceGetCount", int(int*)> count_devices{library};
    Function<"cuDeviceGet", int(int*, int)> get_device{library};
    Function<"cuDeviceGetName", int(char*, int, int)> get_name{library};
    Function<"cuDeviceTotalMem_v2", int(Size*, int)> get_total_memory{library};
    Function<"cuDeviceGetAttribute", int(int*, int, int)> get_attribute{library};

    Function<"cuDevicePrimaryCtxRetain", int(void**, int)> retain_context{library};
    Function<"cuDevicePrimaryCtxRelease_v2", int(int)> release_context{library};
    Function<"cuCtxPushCurrent_v2", int(void*)> push_context{library};
    Function<"cuCtxPopCurrent_v2", int(void**)> pop_context{library};

    Function<"cuMemAlloc_v2", int(Pointer*, Size)> allocate{library};
    Function<"cuMemFree_v2", int(Pointer)> free{library};
    Function<"cuMemAllocHost_v2", int(void**, Size)> allocate_host{library};
    Function<"cuMemFreeHost", Destroy> free_host{library};
    Function<"cuMemcpyHtoDAsync_v2", int(Pointer, const void*, Size, void*)> upload{library};
    Function<"cuMemcpyDtoHAsync_v2", int(void*, Pointer, Size, void*)> download{library};
    Function<"cuMemcpyDtoDAsync_v2", int(Pointer, Pointer, Size, void*)> copy{library};

    Function<"cuStreamCreate", int(void**, unsigned)> create_stream{library};
    Function<"cuStreamDestroy_v2", Destroy> destroy_stream{library};
    Function<"cuEventCreate", int(void**, unsigned)> create_event{library};
    Function<"cuEventRecord", int(void*, void*)> record_event{library};
    Function<"cuEventSynchronize", int(void*)> wait_for_event{library};
    Function<"cuEventDestroy_v2", Destroy> destroy_event{library};

    Function<"cuModuleLoadData", int(void**, const void*)> load_module{library};
    Function<"cuModuleUnload", Destroy> unload_module{library};
    Function<"cuModuleGetFunction", int(void**, void*, const char*)> get_function{library};
    Function<"cuLaunchKernel", int(void*, unsigned, unsigned, unsigned, unsigned, unsigned,
                                   unsigned, unsigned, void*, void**, void**)>
        launch_kernel{library};

    Function<"cuStreamBeginCapture_v2", int(void*, int)> begin_capture{library};
    Function<"cuStreamEndCapture", int(void*, void**)> end_capture{library};
    Function<"cuGraphInstantiateWithFlags", int(void**, void*, unsigned long long)> instantiate{
        library};
    Function<"cuGraphLaunch", int(void*, void*)> launch_graph{library};
    Function<"cuGraphDestroy", Destroy> destroy_graph{library};
    Function<"cuGraphExecDestroy", Destroy> destroy_instance{library};
};

/// Raises `DeviceError` if there is no NVIDIA driver.
inline const Api& api() {
    static const Api loaded;
    return loaded;
}

/// Opens a library of the newest toolkit that a driver of CUDA `version`, such as 12040, can serve.
inline SharedLibrary toolkit_library(std::string_view name, int version) {
    constexpr int oldest = 12;
    if (version / 1000 < oldest) raise<DeviceError>("weft: the driver is older than CUDA 12");
    std::vector<std::string> files;
    for (int major = version / 1000; major >= oldest; --major) {
        for (const char* folder : {"", "/usr/local/cuda/lib64/"})
            files.push_back(str_cat({folder, "lib", name, ".so.", major}));
    }
    return SharedLibrary(files);
}

struct NvrtcApi {
    SharedLibrary library;

    Function<"nvrtcVersion", int(int*, int*)> get_version{library};
    Function<"nvrtcGetErrorString", const char*(int)> error_string{library};
    Function<"nvrtcGetNumSupportedArchs", int(int*)> count_architectures{library};
    Function<"nvrtcGetSupportedArchs", int(int*)> get_architectures{library};
    Function<"nvrtcCreateProgram",
             int(void**, const char*, const char*, int, const char* const*, const char* const*)>
        create_program{library};
    Function<"nvrtcDestroyProgram", int(void**)> destroy_program{library};
    Function<"nvrtcCompileProgram", int(void*, int, const char* const*)> compile{library};
    Function<"nvrtcGetProgramLogSize", int(void*, Size*)> get_log_size{library};
    Function<"nvrtcGetProgramLog", int(void*, char*)> get_log{library};
    Function<"nvrtcGetCUBINSize", int(void*, Size*)> get_cubin_size{library};
    Function<"nvrtcGetCUBIN", int(void*, char*)> get_cubin{library};
    Function<"nvrtcGetPTXSize", int(void*, Size*)> get_ptx_size{library};
    Function<"nvrtcGetPTX", int(void*, char*)> get_ptx{library};
};

struct BlasApi {
    template <class T>
    using Gemm = int(void*, int, int, int, int, int, const T*, const T*, int, long long, const T*,
                     int, long long, const T*, T*, int, long long, int);

    SharedLibrary library;

    Function<"cublasCreate_v2", int(void**)> create{library};
    Function<"cublasDestroy_v2", int(void*)> destroy{library};
    Function<"cublasGetStatusString", const char*(int)> error_string{library};
    Function<"cublasSetStream_v2", int(void*, void*)> set_stream{library};
    Function<"cublasSetWorkspace_v2", int(void*, void*, Size)> set_workspace{library};
    Function<"cublasSgemmStridedBatched", Gemm<float>> sgemm{library};
    Function<"cublasDgemmStridedBatched", Gemm<double>> dgemm{library};
};

}  // namespace weft::detail::gpu::cuda
