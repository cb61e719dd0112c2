#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/runtime/host_kernel.hpp>
#include <weft/runtime/resources.hpp>

namespace weft {
namespace detail {

struct Concurrently {};

template <class Callable, class Signature>
class BoundCallable;

template <class Callable, class R, class... P>
class BoundCallable<Callable, R(P...)> final : public CallableOf<R(P...)> {
public:
    static constexpr bool is_plain = std::is_invocable_r_v<R, Callable&, P...>;

    explicit BoundCallable(Callable callable) : callable_(std::move(callable)) {}

    R call([[maybe_unused]] const WaitLimits& limits, P&&... arguments) override {
        if constexpr (is_plain) {
            return static_cast<R>(std::invoke(callable_, std::move(arguments)...));
        } else {
            return with_stop_token(limits, [&](const std::stop_token& stop) {
                return static_cast<R>(std::invoke(callable_, stop, std::move(arguments)...));
            });
        }
    }

private:
    Callable callable_;
};

}  // namespace detail

/// Lets several calls be in a host op's callable at once: `bind(callable, weft::concurrently)`.
inline constexpr detail::Concurrently concurrently{};

template <class Signature>
class HostOpHandle;

/// What `session[host_op]` gives. The Session must outlive it.
template <class R, class... P>
class HostOpHandle<R(P...)> {
public:
    HostOpHandle(detail::Resources& resources, std::size_t callable) noexcept
        : resources_(&resources), callable_(callable) {}

    /// Makes `callable` the op's code, from the next step on. Calls take turns in it. It may take a
    /// `std::stop_token` before the op's parameters. Thread-safe; allocates, and never blocks.
    template <class Callable>
    void bind(Callable callable) const {
        store(std::move(callable), true);
    }

    /// The same for a callable that is thread-safe.
    template <class Callable>
    void bind(Callable callable, detail::Concurrently) const {
        store(std::move(callable), false);
    }

private:
    template <class Callable>
    void store([[maybe_unused]] Callable callable, [[maybe_unused]] bool is_exclusive) const {
        constexpr bool fits = std::is_invocable_r_v<R, Callable&, P...> ||
                              std::is_invocable_r_v<R, Callable&, const std::stop_token&, P...>;
        static_assert(fits,
                      "weft: this callable does not have the host op's signature, with or without "
                      "a std::stop_token in front");
        if constexpr (fits) {
            detail::HostSlot& slot = resources_->callable(callable_);
            if constexpr (requires { callable == nullptr; } && !std::is_empty_v<Callable>) {
                if (callable == nullptr) {
                    throw InvalidArgumentError("weft: host op '" + slot.lock.name() +
                                               "' cannot be bound to an empty callable");
                }
            }
            auto bound =
                std::make_shared<detail::BoundCallable<Callable, R(P...)>>(std::move(callable));
            bound->is_exclusive = is_exclusive;
            slot.bind(std::move(bound));
        }
    }

    detail::Resources* resources_;
    std::size_t callable_;
};

/// What `session[stateful_op]` gives. Each member is thread-safe, and blocks while a step or
/// another member uses the state. The Session must outlive it.
template <class State>
class StateHandle {
public:
    StateHandle(detail::Resources& resources, std::size_t state) noexcept
        : resources_(&resources), state_(state) {}

    /// Returns a copy of what `callable(state)` returns. Running the op from within raises
    /// `FailedPreconditionError`. A `weft::timeout` and a `std::stop_token` limit the wait. Does
    /// not allocate.
    template <std::invocable<State&> Callable, detail::WaitOption... Options>
    auto execute(Callable&& callable, const Options&... options) const {
        detail::WaitLimits limits = detail::limits_of(options...);
        resources_->admit(limits);
        detail::OpState& state = resources_->state(state_);
        const detail::SectionGuard inside(state.lock, limits);
        return std::invoke(std::forward<Callable>(callable),
                           *static_cast<State*>(state.value.get()));
    }

    /// A copy of the state.
    [[nodiscard]] State read() const {
        return execute([](const State& state) { return state; });
    }

    /// Replaces the state. Blocks while a step or an `execute` holds it.
    void assign(State value) const {
        execute([&](State& state) { state = std::move(value); });
    }

private:
    detail::Resources* resources_;
    std::size_t state_;
};

}  // namespace weft
