#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <weft/backend/gpu/device.hpp>
#include <weft/backend/gpu/opencl_api.hpp>
#include <weft/backend/gpu/prelude.hpp>
#include <weft/core/memory.hpp>

namespace weft::detail::gpu::opencl {

inline void check(Result result, std::string_view function) {
    if (result == 0) return;
    if (result == mem_object_allocation_failure || result == out_of_resources ||
        result == out_of_host_memory || result == invalid_buffer_size) {
        raise<ResourceExhaustedError>(
            {"weft: ", function, " lacks memory or resources (OpenCL error ", result, ")"});
    }
    raise<DeviceError>({"weft: ", function, " failed with OpenCL error ", result});
}

template <class... Arguments>
void call(const auto& function, Arguments... arguments) {
    check(function(arguments...), function.symbol);
}

/// Calls a function that returns an object, and reports through its last parameter.
template <class... Arguments>
Handle create(const auto& function, const auto& release, Arguments... arguments) {
    Result result = 0;
    void* const object = function(arguments..., &result);
    check(result, function.symbol);
    return own(object, release);
}

template <class T>
T number_of(void* device, Count property) {
    T value{};
    call(api().get_device_info, device, property, sizeof value, &value, nullptr);
    return value;
}

/// `subject` are the first arguments of one of the functions that give information.
std::string text_of(const auto& function, auto... subject) {
    Size size = 0;
    call(function, subject..., Size{0}, nullptr, &size);
    std::string text(size, '\0');
    call(function, subject..., size, text.data(), nullptr);
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
}

class Driver final : public Device {
public:
    explicit Driver(void* device)
        : device_(device),
          context_(create(cl_.create_context, cl_.release_context, nullptr, 1U, &device_, nullptr,
                          nullptr)),
          queues_{make_queue(), make_queue()} {
        // The CPU's kernels flush denormals too.
        options_ = "-w -cl-denorms-are-zero";
        if ((number_of<Flags>(device_, device_single_fp_config) &
             fp_correctly_rounded_divide_sqrt) != 0)
            options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }

    bool has_double() const override {
        return number_of<Flags>(device_, device_double_fp_config) != 0;
    }

    bool has_blas() override { return false; }

    Handle allocate(Index bytes) override {
        Handle memory = create(cl_.create_buffer, cl_.release_buffer, context_.get(),
                               mem_read_write, static_cast<Size>(bytes), nullptr);
        // A driver may wait for the first use, which would put a lack of memory inside a step.
        const std::byte first{};
        call(cl_.write_buffer, queue_for(Queue::transfer), memory.get(), 1U, Size{0}, Size{1},
             &first, 0U, nullptr, nullptr);
        return memory;
    }

    Handle allocate_pinned(Index bytes) override {
        const auto memory = std::make_shared<AlignedBuffer>(bytes);
        return {memory, memory->data()};
    }

    std::string compiler() const override {
        const auto text = [&](Count what) { return text_of(cl_.get_device_info, device_, what); };
        return str_cat({text(device_name), "\n", text(device_version), "\n", text(driver_version),
                        "\n", options_, opencl_prelude});
    }

    std::string compile(std::string_view kernels) override {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the sizes follow.
        std::array texts{opencl_prelude.data(), kernels.data()};
        const std::array sizes{opencl_prelude.size(), kernels.size()};
        const Handle program = built(create(cl_.create_program, cl_.release_program, context_.get(),
                                            2U, texts.data(), sizes.data()));
        Size size = 0;
        call(cl_.get_program_info, program.get(), program_binary_sizes, sizeof size, &size,
             nullptr);
        std::string binary(size, '\0');
        std::array<void*, 1> places{binary.data()};
        call(cl_.get_program_info, program.get(), program_binaries, sizeof places, &places,
             nullptr);
        return binary;
    }

    std::vector<Handle> load(const std::string& binary,
                             std::span<const std::string> names) override {
        const Size size = binary.size();
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const Handle program = built(create(cl_.load_program, cl_.release_program, context_.get(),
                                            1U, &device_, &size, &bytes, nullptr));
        std::vector<Handle> kernels;
        for (const std::string& name : names) {
            kernels.push_back(
                create(cl_.create_kernel, cl_.release_kernel, program.get(), name.c_str()));
        }
        return kernels;
    }

    void upload(Queue queue, Address to, std::span<const std::byte> from) override {
        call(cl_.write_buffer, queue_for(queue), to.memory, 0U, static_cast<Size>(to.offset),
             from.size(), from.data(), 0U, nullptr, nullptr);
    }

    void download(std::span<std::byte> to, Address from) override {
        call(cl_.read_buffer, queue_for(Queue::compute), from.memory, 0U,
             static_cast<Size>(from.offset), to.size(), to.data(), 0U, nullptr, nullptr);
    }

    void copy(Address to, Address from, Index bytes) override {
        call(cl_.copy_buffer, queue_for(Queue::compute), from.memory, to.memory,
             static_cast<Size>(from.offset), static_cast<Size>(to.offset), static_cast<Size>(bytes),
             0U, nullptr, nullptr);
    }

    void launch(std::span<const Command> commands) override {
        const std::lock_guard guard(arguments_mutex_);
        for (const Command& command : commands) {
            const auto& launch = std::get<Launch>(command);
            Count position = 0;
            for (const std::uint64_t& argument : launch.arguments)
                call(cl_.set_argument, launch.kernel, position++, sizeof argument, &argument);
            const Size local = group_size;
            const Size global = local * static_cast<Size>(launch.groups);
            call(cl_.enqueue_kernel, queue_for(Queue::compute), launch.kernel, 1U, nullptr, &global,
                 &local, 0U, nullptr, nullptr);
        }
        call(cl_.flush, queue_for(Queue::compute));
    }

    std::function<void()> capture(std::span<const Command> commands) override {
        return [this, commands] { launch(commands); };
    }

    void record(Queue queue, Handle& event) override {
        void* marker = nullptr;
        call(cl_.enqueue_marker, queue_for(queue), 0U, nullptr, &marker);
        event = own(marker, cl_.release_event);
    }

    void wait(const Handle& event) override {
        const std::array events{event.get()};
        call(cl_.wait_for_events, 1U, events.data());
    }

private:
    Handle make_queue() const {
        return create(cl_.create_queue, cl_.release_queue, context_.get(), device_, Flags{0});
    }

    void* queue_for(Queue queue) const noexcept {
        return queues_[static_cast<std::size_t>(queue)].get();
    }

    Handle built(Handle program) const {
        const Result result =
            cl_.build_program(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr);
        if (result == 0) return program;
        raise<DeviceError>(
            {"weft: a kernel failed to build (OpenCL error ", result, "):\n",
             text_of(cl_.get_build_info, program.get(), device_, program_build_log)});
    }

    const Api& cl_ = api();
    void* device_;
    Handle context_;
    std::array<Handle, 2> queues_;
    std::string options_;
    std::mutex arguments_mutex_;  ///< A kernel keeps its arguments until it is enqueued.
};

/// Calls one of the functions that list handles. They report an empty list as an error.
std::vector<void*> list(const auto& function, auto... subject) {
    Count count = 0;
    if (function(subject..., 0, nullptr, &count) != 0 || count == 0) return {};
    std::vector<void*> handles(count);
    call(function, subject..., count, handles.data(), nullptr);
    return handles;
}

/// The devices of every platform.
inline std::vector<Candidate> find_devices() {
    std::vector<Candidate> found;
    for (void* platform : list(api().get_platforms)) {
        for (void* device : list(api().get_devices, platform, device_type_all)) {
            if (number_of<Size>(device, device_max_work_group_size) < Size{group_size}) continue;
            found.push_back({str_cat({"opencl:", std::ssize(found)}),
                             text_of(api().get_device_info, device, device_name),
                             number_of<std::uint64_t>(device, device_global_mem_size),
                             (number_of<Flags>(device, device_type) & device_type_gpu) != 0,
                             [device] { return std::make_shared<Driver>(device); }});
        }
    }
    return found;
}

}  // namespace weft::detail::gpu::opencl
