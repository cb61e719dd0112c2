#pragma once

#include <exception>

namespace weft {

/// The type of `weft::clean_stop_on`.
template <class... Errors>
struct CleanStopOn {};

/// Tells a `Coordinator` which errors, subclasses included, mean "finished" and not "failed".
template <class... Errors>
inline constexpr CleanStopOn<Errors...> clean_stop_on{};

namespace detail {

/// Whether a handler for `Wanted` would catch `error`, which is not null.
template <class Wanted>
bool is_error(const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const Wanted&) {
        return true;
    } catch (...) {
        return false;
    }
}

template <class... Wanted>
bool is_any_error([[maybe_unused]] const std::exception_ptr& error) noexcept {
    return (is_error<Wanted>(error) || ...);
}

using ErrorFilter = bool (*)(const std::exception_ptr&) noexcept;

}  // namespace detail
}  // namespace weft
