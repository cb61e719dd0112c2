#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/runtime/resources.hpp>
#include <weft/sync/section_lock.hpp>

namespace weft {

/// What `session[section]` gives. The Session must outlive it, and whatever it wraps.
class SectionHandle {
public:
    SectionHandle(detail::Resources& resources, std::size_t section) noexcept
        : resources_(&resources), section_(section) {}

    /// Blocks until no graph or callable is in the section, then returns what `callable` returns.
    /// An error frees the section. Re-entry raises `FailedPreconditionError`. `options`, a
    /// `weft::timeout` and a `std::stop_token`, limit the wait. Thread-safe; does not allocate.
    template <std::invocable Callable, detail::WaitOption... Options>
    std::invoke_result_t<Callable> execute(Callable&& callable, const Options&... options) const {
        detail::WaitLimits limits = detail::limits_of(options...);
        resources_->admit(limits);
        const detail::SectionGuard inside(resources_->section(section_), limits);
        return std::invoke(std::forward<Callable>(callable));
    }

    /// A function that passes its arguments to `callable` inside this section. Its copies share
    /// the one callable. Allocates, though calling the result does not.
    template <class Callable>
    [[nodiscard]] auto wrap(Callable callable) const {
        return
            [self = *this, shared = std::make_shared<Callable>(std::move(callable))]<class... Args>(
                Args&&... args) -> std::invoke_result_t<Callable&, Args...> {
                return self.execute([&]() -> decltype(auto) {
                    return std::invoke(*shared, std::forward<Args>(args)...);
                });
            };
    }

private:
    detail::Resources* resources_;
    std::size_t section_;
};

}  // namespace weft
