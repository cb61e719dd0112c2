#pragma once

#include <concepts>
#include <cstdint>

namespace weft {
namespace detail {

/// Takes an integer of any type, which braces would otherwise reject as narrowing.
template <class T>
class AnyInteger {
public:
    constexpr AnyInteger(std::integral auto value) noexcept : value_(static_cast<T>(value)) {}
    constexpr operator T() const noexcept { return value_; }

private:
    T value_;
};

}  // namespace detail

struct SessionOptions {
    /// The most threads that one call may use, the caller's included. 0 sets no limit.
    detail::AnyInteger<std::int64_t> threads = 0;

    /// Keys every initializer and random node.
    detail::AnyInteger<std::uint64_t> seed = 0;
};

}  // namespace weft
