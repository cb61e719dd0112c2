#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <weft/gpu/bindings.hpp>
#include <weft/gpu/device_call.hpp>
#include <weft/gpu/placement.hpp>
#include <weft/plan/plan.hpp>
#include <weft/runtime/session.hpp>

namespace weft {
namespace detail {
namespace gpu {

/// The first root of the `weft::Session` that a `gpu::Session` is.
struct OnDevice {};

/// A queue's fast path runs a cheap stage on the CPU, and a call's result must not depend on which
/// path it took. Such a stage has no variables.
template <class Plan>
concept StaysOnHost = requires { typename Plan::Flat; } && is_cheap<Plan>();

template <class TheLayout, class Plan>
class DeviceCallFor final : public DeviceCall {
public:
    DeviceCallFor(Resources& resources, const Frame<Plan>& frame)
        : DeviceCall(*Context::of(resources),
                     Context::of(resources)->partition(type_hash<Plan>, &read_plan<Plan>,
                                                       Binding<TheLayout, Plan>::static_accesses),
                     frame.sizes, frame.addresses.data()) {}
};

template <class Plain>
struct DeviceLayout : Plain {
    template <class Plan>
        requires(!StaysOnHost<Plan>)
    using DeviceCall = DeviceCallFor<DeviceLayout, Plan>;

    static std::vector<HostVariable> host_variables(const VariableStore& store) {
        std::vector<HostVariable> all;
        for (std::size_t v = 0; v != Plain::count; ++v) {
            const VariableSlot& slot = store.slot(v);
            all.push_back({slot.name, {store.address(v), static_cast<std::size_t>(slot.bytes)}});
        }
        return all;
    }
};

template <class Plan>
void add_plan(PlacementWriter& writer, const Context* context) {
    writer.add(read_plan<Plan>(), pictures::summarize(pictures::TableView(Plan::table)),
               StaysOnHost<Plan> ? nullptr : context);
}

/// The stages are numbered as in a plan's picture, with the final one last.
template <class Last, class Whole>
weft::gpu::Placement placement_of(Plan<Last, Whole>, const Context* context) {
    PlacementWriter writer;
    if constexpr (std::same_as<Last, Whole>) {
        add_plan<Whole>(writer, context);
    } else {
        constexpr int count = Whole::staging.stages.size;
        const auto add_stage = [&]<int Number>() {
            constexpr int position = (Number + 1) % Whole::staging.stages.size;
            if (count > 1) writer.start_stage(Number);
            if constexpr (Whole::staging.stages.at[position].has_work)
                add_plan<typename Whole::template Plan<position>>(writer, context);
        };
        [&]<int... Number>(std::integer_sequence<int, Number...>) {
            (add_stage.template operator()<Number>(), ...);
        }(std::make_integer_sequence<int, count>{});
    }
    return std::move(writer.placement);
}

}  // namespace gpu

template <>
struct Fetched<gpu::OnDevice> {
    using Type = List<>;
};

template <class Plain, class... Roots>
struct ExtendedLayout<Plain, gpu::OnDevice, Roots...> {
    using Type = gpu::DeviceLayout<Plain>;
};

}  // namespace detail

namespace gpu {

/// The members of `weft::SessionOptions`, whose threads run the steps on the CPU, and a device.
struct SessionOptions {
    detail::AnyInteger<std::int64_t> threads = 0;
    detail::AnyInteger<std::uint64_t> seed = 0;
    detail::AnyInteger<std::int64_t> inter_op_threads = 0;
    detail::AnyInteger<std::int64_t> intra_op_threads = 0;
    TaskExecutor* executor = nullptr;
    std::vector<NamedSize> sizes{};
    bool check_numerics = false;  ///< Keeps every step on the CPU.

    /// Such as "cuda:0", "opencl:0" or "cpu". If it is empty, the environment's `WEFT_DEVICE` names
    /// it. Without either it is the GPU with the most memory, or else the CPU.
    std::string device{};
};

/// A `weft::Session` that keeps its variables on a device, and runs there each step that has a
/// kernel for it. The first call at a size may block while kernels are built.
template <auto... Roots>
class Session : public weft::Session<detail::gpu::OnDevice{}, Roots...> {
    using Base = weft::Session<detail::gpu::OnDevice{}, Roots...>;

public:
    /// Blocks while the driver loads. Raises `NotFoundError` if a device is named and absent, and
    /// `ResourceExhaustedError` if the variables do not fit it.
    Session() : Session(SessionOptions{}) {}
    explicit Session(const SessionOptions& options)
        : Session(weft::SessionOptions{options.threads, options.seed, options.inter_op_threads,
                                       options.intra_op_threads, options.executor, options.sizes,
                                       options.check_numerics},
                  detail::gpu::open_device(options.device)) {}
    template <std::same_as<weft::SessionOptions> Options>
    explicit Session(const Options& options) : Session(options, detail::gpu::open_device({})) {}

    // For a device that is open already. Null is the CPU.
    Session(const weft::SessionOptions& options, std::shared_ptr<detail::gpu::OpenDevice> device)
        : Base(options) {
        detail::Resources& resources = detail::SessionAccess::resources(*this);
        if (!device || resources.checks_numerics()) return;
        resources.attach(std::make_unique<detail::gpu::Context>(
            std::move(device), detail::LayoutOf<Base>::host_variables(resources.variables())));
    }

    /// The name of the device in use, such as "cuda:0" or "cpu".
    [[nodiscard]] std::string device() const {
        return context() ? context()->device().name() : std::string(detail::gpu::cpu_name);
    }

    /// Where `run(arguments...)` would run its steps. Feeds are optional. It allocates, and runs
    /// nothing.
    template <class... Arguments>
    [[nodiscard]] Placement placement(const Arguments&... arguments) const {
        return detail::gpu::placement_of(plan_of(arguments...), context());
    }

private:
    [[nodiscard]] const detail::gpu::Context* context() const noexcept {
        return detail::gpu::Context::of(detail::SessionAccess::resources(*this));
    }
};

}  // namespace gpu
}  // namespace weft
