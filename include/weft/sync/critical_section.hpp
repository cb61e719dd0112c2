#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/core/timeout.hpp>
#include <weft/sync/section_lock.hpp>
#include <weft/sync/wait.hpp>

namespace weft {

/// Runs callables one at a time, in the order in which their callers began to wait. Thread-safe.
/// Where a mutex would deadlock, it raises `FailedPreconditionError` and stays usable: on re-entry,
/// and when threads nest sections in opposite orders.
class CriticalSection {
public:
    /// The name appears in messages. Two sections are independent, whatever their names.
    explicit CriticalSection(std::string name) noexcept : lock_(std::move(name)) {}
    CriticalSection() noexcept : CriticalSection(std::string()) {}

    /// Blocks for its turn, then returns what `callable` returns. An error inside propagates and
    /// frees the section. `options` are a `weft::timeout` and a `std::stop_token`, which limit the
    /// wait and not the callable. Does not allocate.
    template <std::invocable Callable, detail::WaitOption... Options>
    std::invoke_result_t<Callable> execute(Callable&& callable, const Options&... options) {
        const detail::SectionGuard inside(lock_, detail::limits_of(options...));
        return std::invoke(std::forward<Callable>(callable));
    }

    /// A function that passes its arguments to `callable` inside this section, which must outlive
    /// it. Its copies share the one callable. Allocates, though calling the result does not.
    template <class Callable>
    [[nodiscard]] auto wrap(Callable callable) {
        return [this, shared = std::make_shared<Callable>(std::move(callable))]<class... Args>(
                   Args&&... args) -> std::invoke_result_t<Callable&, Args...> {
            const detail::SectionGuard inside(lock_, {});
            return std::invoke(*shared, std::forward<Args>(args)...);
        };
    }

    /// What messages call it.
    const std::string& name() const noexcept { return lock_.name(); }

    /// How many callers wait for their turn at this moment.
    int waiting() const { return lock_.waiting(); }

private:
    detail::SectionLock lock_;
};

/// Like `CriticalSection::wrap`, with a section that belongs to the result and its copies.
template <class Callable>
[[nodiscard]] auto exclusive(Callable callable) {
    auto section = std::make_shared<CriticalSection>();
    return [section, wrapped = section->wrap(std::move(callable))]<class... Args>(
               Args&&... args) -> std::invoke_result_t<Callable&, Args...> {
        return wrapped(std::forward<Args>(args)...);
    };
}

}  // namespace weft
