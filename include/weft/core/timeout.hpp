#pragma once

#include <chrono>
#include <concepts>
#include <type_traits>
#include <version>

#if defined(__cpp_lib_jthread)
#include <stop_token>
#endif

#include <weft/core/real.hpp>

namespace weft {

/// How long one call may wait and loop in all, counted from its start. Made by `weft::timeout`.
class Timeout {
public:
    /// Rounds up to whole nanoseconds. A negative length is zero, and one too long to count (292
    /// years) is no limit.
    template <class Rep, class Period>
    constexpr explicit Timeout(std::chrono::duration<Rep, Period> length) noexcept
        : duration_(saturate(std::chrono::duration<double, std::nano>(length).count())) {}

    /// How long the wait may last.
    constexpr std::chrono::nanoseconds duration() const noexcept { return duration_; }

private:
    static constexpr std::chrono::nanoseconds saturate(double count) noexcept {
        using std::chrono::nanoseconds;
        if (detail::is_nan(count)) return nanoseconds::zero();
        if (count >= static_cast<double>(nanoseconds::max().count())) return nanoseconds::max();
        if (count > 0) {
            return std::chrono::ceil<nanoseconds>(std::chrono::duration<double, std::nano>(count));
        }
        return nanoseconds::zero();
    }

    std::chrono::nanoseconds duration_;
};

/// An argument for any call that can block: `queue.dequeue(weft::timeout(50ms))`. A call that
/// would wait or go round a graph's loop for longer raises `DeadlineExceededError`; one that need
/// do neither always succeeds.
template <class Rep, class Period>
[[nodiscard]] constexpr Timeout timeout(std::chrono::duration<Rep, Period> length) noexcept {
    return Timeout(length);
}

namespace detail {

template <class A>
inline constexpr bool is_stop_token = false;

// A standard library without threads has no such type, and graphs must build with it.
#if defined(__cpp_lib_jthread)
template <>
inline constexpr bool is_stop_token<std::stop_token> = true;
#endif

/// An argument that limits a call's waits.
template <class A>
concept WaitOption =
    std::same_as<std::remove_cvref_t<A>, Timeout> || is_stop_token<std::remove_cvref_t<A>>;

}  // namespace detail
}  // namespace weft
