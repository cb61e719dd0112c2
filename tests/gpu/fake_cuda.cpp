// Stands in for NVIDIA's driver, NVRTC and cuBLAS, on top of OpenCL, so that weft's CUDA driver
// runs on a machine without a GPU. It holds weft to the documented rules for contexts, streams,
// capture and ownership. It cannot show how the real libraries behave.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>
#pragma GCC visibility pop

#include <weft/backend/gpu/opencl.hpp>

namespace gpu = weft::detail::gpu;
using Work = std::vector<std::function<void()>>;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUctx_st {
    int references = 0;
    int objects = 0;
};
struct CUstream_st {
    std::optional<Work> captured;
};
struct CUevent_st {
    gpu::Handle event;
};
struct CUfunc_st {
    gpu::Handle kernel;
    std::vector<bool> is_memory;  ///< For each parameter.
};
struct CUmod_st {
    std::map<std::string, CUfunc_st> functions;
};
struct CUgraph_st {
    Work work;
};
struct CUgraphExec_st {
    Work work;
};
struct _nvrtcProgram {
    std::string source;
    std::string log{};
    std::string image{};
};
struct cublasContext {
    CUstream stream = nullptr;
    bool has_workspace = false;
};

namespace {

/// A pointer has its allocation's number above this bit.
constexpr unsigned offset_bits = 44;

struct State {
    std::recursive_mutex mutex;
    std::shared_ptr<gpu::Device> device = gpu::opencl::find_devices().at(0).open();
    CUctx_st context;
    std::map<CUdeviceptr, gpu::Handle> allocations;
    CUdeviceptr last_allocation = 0;
};

State& state() {
    static State& only = *new State;
    return only;
}

thread_local int context_depth = 0;

void require(bool holds, const char* rule) {
    if (holds) return;
    static_cast<void>(std::fprintf(stderr, "fake CUDA: %s\n", rule));
    std::abort();
}

CUresult in_context(const std::function<void()>& action) try {
    require(context_depth > 0, "a call needs a current context");
    const std::lock_guard guard(state().mutex);
    action();
    return CUDA_SUCCESS;
} catch (const weft::ResourceExhaustedError&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
}

template <class T>
CUresult make(T** place, T object = {}) {
    return in_context([&] {
        *place = new T(std::move(object));
        ++state().context.objects;
    });
}

CUresult destroy(auto* object) {
    return in_context([&] {
        delete object;
        --state().context.objects;
    });
}

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
    require(stream != nullptr, "the default stream would serialise the program's own work");
    return in_context([&] { stream->captured ? stream->captured->push_back(work) : work(); });
}

gpu::Address address_of(CUdeviceptr pointer) {
    const auto found = state().allocations.find(pointer >> offset_bits);
    require(found != state().allocations.end(), "a pointer must be to live device memory");
    return {found->second.get(), static_cast<std::ptrdiff_t>(pointer % (1ULL << offset_bits))};
}

/// A column-major matrix on the device.
struct Matrix {
    CUdeviceptr start;
    int rows;
    int columns;
    int leading_size;
    std::vector<float> elements =
        std::vector<float>(static_cast<std::size_t>(leading_size * columns));

    float& operator()(int row, int column) {
        const int position = row + column * leading_size;
        return elements[static_cast<std::size_t>(position)];
    }
};

void finish() {
    gpu::Handle event;
    state().device->finish(gpu::Queue::compute, event);
}

Matrix read(const float* start, bool is_transposed, int rows, int columns, int leading_size) {
    if (is_transposed) std::swap(rows, columns);
    require(leading_size >= rows, "a leading size is at least the rows");
    Matrix matrix{reinterpret_cast<CUdeviceptr>(start), rows, columns, leading_size};
    state().device->download(std::as_writable_bytes(std::span(matrix.elements)),
                             address_of(matrix.start));
    finish();
    return matrix;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }
CUresult cuDriverGetVersion(int* version) {
    *version = 12'080;
    return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) {
    *text = "an error";
    return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
    *count = 1;
    return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
    *bytes = 1ULL << 32U;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    static_cast<void>(std::snprintf(name, static_cast<std::size_t>(length), "a fake GPU"));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 6;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
    const std::lock_guard guard(state().mutex);
    *context = &state().context;
    ++state().context.references;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
    const std::lock_guard guard(state().mutex);
    require(--state().context.references > 0 || state().context.objects == 0,
            "a context outlives its objects");
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    require(context == &state().context, "only the primary context exists");
    ++context_depth;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext*) {
    require(context_depth-- > 0, "a pop follows a push");
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
    require(bytes > 0, "an allocation is not empty");
    return in_context([&] {
        gpu::Handle memory = state().device->allocate(static_cast<std::ptrdiff_t>(bytes));
        state().allocations[++state().last_allocation] = std::move(memory);
        *pointer = state().last_allocation << offset_bits;
        ++state().context.objects;
    });
}

CUresult cuMemFree(CUdeviceptr pointer) {
    return in_context([&] {
        require(state().allocations.erase(pointer >> offset_bits) == 1, "memory is freed once");
        --state().context.objects;
    });
}

CUresult cuMemAllocHost(void** memory, std::size_t bytes) {
    return in_context([&] { *memory = ::operator new(bytes); });
}
CUresult cuMemFreeHost(void* memory) {
    return in_context([&] { ::operator delete(memory); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
    return enqueue(stream, [=] {
        state().device->upload(gpu::Queue::compute, address_of(to),
                               {static_cast<const std::byte*>(from), bytes});
    });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return enqueue(stream, [=] {
        state().device->download({static_cast<std::byte*>(to), bytes}, address_of(from));
    });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
    return enqueue(stream, [=] {
        state().device->copy(address_of(to), address_of(from), static_cast<std::ptrdiff_t>(bytes));
    });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return make(stream); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuEventCreate(CUevent* event, unsigned) { return make(event); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
    require(!stream->captured, "a captured event cannot be waited for");
    return enqueue(stream, [=] { state().device->record(gpu::Queue::compute, event->event); });
}

CUresult cuEventSynchronize(CUevent event) {
    return in_context([&] { state().device->wait(event->event); });
}

/// An image is a line with two sizes, the kernels' text, and their OpenCL binary.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    const auto* const bytes = static_cast<const char*>(image);
    std::size_t text_size = 0;
    std::size_t binary_size = 0;
    if (!(std::istringstream(bytes) >> text_size >> binary_size)) return CUDA_ERROR_INVALID_IMAGE;
    const std::string_view text(bytes + std::string_view(bytes).find('\n') + 1, text_size);

    CUmod_st loaded;
    std::vector<std::string> names;
    constexpr std::string_view keyword = "\nKERNEL ";
    for (auto at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at)) {
        at += keyword.size();
        const auto open = text.find('(', at);
        CUfunc_st& function = loaded.functions[names.emplace_back(text.substr(at, open - at))];
        for (at = open; text[at] != ')'; at = text.find_first_of(",)", at + 1))
            function.is_memory.push_back(text.substr(at + 1, 8).find("GLOBAL") !=
                                         std::string_view::npos);
    }
    const auto kernels = state().device->load({text.data() + text_size, binary_size}, names);
    for (std::size_t i = 0; i < names.size(); ++i) loaded.functions[names[i]].kernel = kernels[i];
    return make(module, std::move(loaded));
}

CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return in_context([&] { *function = &module->functions.at(name); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
    require(grid_x > 0 && grid_y * grid_z * block_y * block_z == 1 && block_x == gpu::group_size &&
                shared_bytes == 0 && extra == nullptr,
            "a launch has blocks of the size that its kernel expects");
    std::vector<std::uint64_t> values(function->is_memory.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = *static_cast<const std::uint64_t*>(parameters[i]);
    return enqueue(stream, [=] {
        gpu::Launch launch{{}, function->kernel.get(), grid_x, values};
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (function->is_memory[i])
                launch.arguments[i] = reinterpret_cast<std::uint64_t>(address_of(values[i]).memory);
        }
        const gpu::Command command = launch;
        state().device->launch({&command, 1});
    });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
    require(!stream->captured, "a stream has one capture at a time");
    return in_context([&] { stream->captured.emplace(); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return make(graph, {std::exchange(stream->captured, std::nullopt).value()});
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long) {
    return make(instance, {graph->work});
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    return enqueue(stream, [=] {
        for (const auto& work : instance->work) work();
    });
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec instance) { return destroy(instance); }

nvrtcResult nvrtcVersion(int* major, int* minor) {
    *major = *minor = 0;
    return NVRTC_SUCCESS;
}
const char* nvrtcGetErrorString(nvrtcResult) { return "an error"; }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
    *count = 2;
    return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetSupportedArchs(int* all) {
    all[0] = 86;
    all[1] = 90;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int,
                               const char* const*, const char* const*) {
    *program = new _nvrtcProgram{source + gpu::cuda_prelude.size()};
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
    delete *program;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char* const* options) try {
    require(std::string_view(options[0]).ends_with("=sm_86"), "kernels are built for their GPU");
    const std::string binary = state().device->compile(program->source);
    program->image = std::to_string(program->source.size()) + ' ' + std::to_string(binary.size()) +
                     '\n' + program->source + binary;
    return NVRTC_SUCCESS;
} catch (const weft::DeviceError& error) {
    program->log = error.what();
    return NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
    *size = program->log.size() + 1;
    return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
    log[program->log.copy(log, std::string::npos)] = '\0';
    return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
    *size = program->image.size();
    return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
    program->image.copy(image, std::string::npos);
    return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram, std::size_t*) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcGetPTX(nvrtcProgram, char*) { return NVRTC_ERROR_INVALID_PROGRAM; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
    make(handle);
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    destroy(handle);
    return CUBLAS_STATUS_SUCCESS;
}
const char* cublasGetStatusString(cublasStatus_t) { return "an error"; }

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    *handle = {stream, false};
    return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* memory, std::size_t) {
    handle->has_workspace = memory != nullptr;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long stride_a, const float* b, int ldb,
                                         long long stride_b, const float* beta, float* c, int ldc,
                                         long long stride_c, int batches) {
    require(handle->has_workspace, "without a workspace, cuBLAS allocates within a graph");
    require(*alpha == 1 && *beta == 0, "a plain product is wanted");
    const bool turns_a = op_a == CUBLAS_OP_T;
    const bool turns_b = op_b == CUBLAS_OP_T;
    enqueue(handle->stream, [=] {
        for (int batch = 0; batch < batches; ++batch) {
            Matrix left = read(a + batch * stride_a, turns_a, m, k, lda);
            Matrix right = read(b + batch * stride_b, turns_b, k, n, ldb);
            Matrix out{reinterpret_cast<CUdeviceptr>(c + batch * stride_c), m, n, ldc};
            for (int cell = 0; cell < m * n; ++cell) {
                const int i = cell % m;
                const int j = cell / m;
                for (int d = 0; d < k; ++d)
                    out(i, j) +=
                        (turns_a ? left(d, i) : left(i, d)) * (turns_b ? right(j, d) : right(d, j));
            }
            state().device->upload(gpu::Queue::compute, address_of(out.start),
                                   std::as_bytes(std::span(out.elements)));
            finish();
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                         int, int, const double*, const double*, int, long long,
                                         const double*, int, long long, const double*, double*, int,
                                         long long, int) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // extern "C"

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
