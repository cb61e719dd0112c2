#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <weft/backend/gpu/cublas.hpp>
#include <weft/backend/gpu/cuda_api.hpp>
#include <weft/backend/gpu/nvrtc.hpp>

namespace weft::detail::gpu::cuda {

inline void check(int result, std::string_view function) {
    if (result == 0) return;
    const char* text = nullptr;
    api().get_error_string(result, &text);
    const std::string message = str_cat(
        {"weft: ", function, ": ", text ? text : "unknown error", " (CUDA error ", result, ")"});
    if (result == error_out_of_memory) raise<ResourceExhaustedError>(message);
    raise<DeviceError>(message);
}

void call(const auto& function, auto... arguments) {
    check(function(arguments...), function.symbol);
}

/// Calls a function whose first parameter receives its result.
template <class T = void*>
T get(const auto& function, auto... arguments) {
    T value{};
    call(function, &value, arguments...);
    return value;
}

/// Makes a context current on this thread, and then puts back the program's own. If that fails, so
/// does the call that follows.
class CurrentContext {
public:
    explicit CurrentContext(const Handle& context) noexcept
        : is_pushed_(api().push_context(context.get()) == 0) {}
    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;

    ~CurrentContext() {
        void* popped = nullptr;
        if (is_pushed_) api().pop_context(&popped);
    }

private:
    bool is_pushed_;
};

/// It uses the device's primary context, as the CUDA runtime and other libraries do.
class Driver final : public Device {
public:
    Driver(int device, Nvrtc nvrtc)
        : nvrtc_(std::move(nvrtc)), context_(own(get(cu_.retain_context, device), [device](void*) {
              api().release_context(device);
          })) {
        const CurrentContext current(context_);
        for (Handle* stream : {&compute_, &transfer_, &capturing_})
            *stream = adopt(get(cu_.create_stream, stream_non_blocking), cu_.destroy_stream);
    }

    bool has_double() const override { return true; }

    bool has_blas() override {
        const std::lock_guard guard(enqueue_mutex_);
        if (blas_ || is_blas_absent_) return !is_blas_absent_;
        std::optional<BlasApi> library;
        try {
            library.emplace(BlasApi{toolkit_library("cublas", get<int>(cu_.get_version))});
        } catch (const DeviceError&) {
            is_blas_absent_ = true;
            return false;
        }
        const CurrentContext current(context_);
        blas_workspace_ = allocate(Blas::workspace_bytes);
        blas_ = adopt(new Blas(*library, blas_workspace_.get()),
                      [](void* blas) { delete static_cast<Blas*>(blas); });
        return true;
    }

    Handle allocate(Index bytes) override {
        const CurrentContext current(context_);
        return adopt(std::bit_cast<void*>(get<Pointer>(cu_.allocate, static_cast<Size>(bytes))),
                     [](void* memory) { api().free(std::bit_cast<Pointer>(memory)); });
    }

    Handle allocate_pinned(Index bytes) override {
        const CurrentContext current(context_);
        return adopt(get(cu_.allocate_host, static_cast<Size>(bytes)), cu_.free_host);
    }

    std::string compiler() const override { return nvrtc_.identity(); }
    std::string compile(std::string_view kernels) override { return nvrtc_.compile(kernels); }

    std::vector<Handle> load(const std::string& binary,
                             std::span<const std::string> names) override {
        const CurrentContext current(context_);
        const Handle loaded = adopt(get(cu_.load_module, binary.c_str()), cu_.unload_module);
        std::vector<Handle> kernels;
        for (const std::string& name : names)
            kernels.emplace_back(loaded, get(cu_.get_function, loaded.get(), name.c_str()));
        return kernels;
    }

    void upload(Queue queue, Address to, std::span<const std::byte> from) override {
        const CurrentContext current(context_);
        call(cu_.upload, pointer_to(to), from.data(), from.size(), stream_for(queue));
    }

    void download(std::span<std::byte> to, Address from) override {
        const CurrentContext current(context_);
        call(cu_.download, to.data(), pointer_to(from), to.size(), compute_.get());
    }

    void copy(Address to, Address from, Index bytes) override {
        const CurrentContext current(context_);
        call(cu_.copy, pointer_to(to), pointer_to(from), static_cast<Size>(bytes), compute_.get());
    }

    void launch(std::span<const Command> commands) override {
        const std::lock_guard guard(enqueue_mutex_);
        const CurrentContext current(context_);
        enqueue(compute_.get(), commands);
    }

    std::function<void()> capture(std::span<const Command> commands) override {
        const std::lock_guard guard(enqueue_mutex_);
        const CurrentContext current(context_);
        // In this mode the program's other threads may go on allocating.
        call(cu_.begin_capture, capturing_.get(), capture_mode_relaxed);
        void* graph = nullptr;
        try {
            enqueue(capturing_.get(), commands);
        } catch (...) {
            if (cu_.end_capture(capturing_.get(), &graph) == 0) cu_.destroy_graph(graph);
            throw;
        }
        call(cu_.end_capture, capturing_.get(), &graph);
        const Handle owner = adopt(graph, cu_.destroy_graph);
        return [this, instance = adopt(get(cu_.instantiate, graph, 0ULL), cu_.destroy_instance)] {
            const CurrentContext again(context_);
            call(cu_.launch_graph, instance.get(), compute_.get());
        };
    }

    void record(Queue queue, Handle& event) override {
        const CurrentContext current(context_);
        if (!event) event = adopt(get(cu_.create_event, event_disable_timing), cu_.destroy_event);
        call(cu_.record_event, event.get(), stream_for(queue));
    }

    void wait(const Handle& event) override {
        const CurrentContext current(context_);
        call(cu_.wait_for_event, event.get());
    }

private:
    /// The object keeps its context alive, and is destroyed with that current.
    template <class Destroy>
    Handle adopt(void* object, Destroy destroy) const {
        return own(object, [context = context_, destroy](void* owned) {
            const CurrentContext current(context);
            destroy(owned);
        });
    }

    void* stream_for(Queue queue) const noexcept {
        return (queue == Queue::compute ? compute_ : transfer_).get();
    }

    void enqueue(void* stream, std::span<const Command> commands) const {
        std::vector<void*> parameters;
        for (const Command& command : commands) {
            if (const auto* product = std::get_if<BlasProduct>(&command)) {
                static_cast<const Blas*>(blas_.get())->enqueue(stream, *product);
                continue;
            }
            const auto& launch = std::get<Launch>(command);
            parameters.clear();
            for (const std::uint64_t& argument : launch.arguments)
                parameters.push_back(const_cast<std::uint64_t*>(&argument));
            call(cu_.launch_kernel, launch.kernel, static_cast<unsigned>(launch.groups), 1U, 1U,
                 unsigned{group_size}, 1U, 1U, 0U, stream, parameters.data(), nullptr);
        }
    }

    const Api& cu_ = api();
    Nvrtc nvrtc_;
    Handle context_;
    Handle compute_;
    Handle transfer_;

    std::mutex enqueue_mutex_;  ///< Guards all below.
    Handle capturing_;          ///< A stream on which nothing runs.
    bool is_blas_absent_ = false;
    Handle blas_workspace_;
    Handle blas_;
};

/// The GPUs for which kernels can be built. If there is none, it raises the reason.
inline std::vector<Candidate> find_devices() {
    const Api& cu = api();
    call(cu.init, 0U);
    std::vector<Candidate> found;
    const int count = get<int>(cu.count_devices);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        const int device = get<int>(cu.get_device, ordinal);
        std::array<char, 256> name{};
        call(cu.get_name, name.data(), static_cast<int>(name.size()) - 1, device);
        const int architecture = 10 * get<int>(cu.get_attribute, compute_capability_major, device) +
                                 get<int>(cu.get_attribute, compute_capability_minor, device);
        const Size memory = get<Size>(cu.get_total_memory, device);
        try {
            const Nvrtc nvrtc(get<int>(cu.get_version), architecture);
            found.push_back({str_cat({"cuda:", ordinal}), name.data(), memory, true,
                             [device, nvrtc] { return std::make_shared<Driver>(device, nvrtc); }});
        } catch (const DeviceError&) {
            if (found.empty() && ordinal + 1 == count) throw;
        }
    }
    return found;
}

}  // namespace weft::detail::gpu::cuda
