#pragma once

// Rough running times, for deciding what is worth another thread. They err on the low side, which
// keeps doubtful work where it is. No estimate changes any result.

#include <weft/backend/cpu/simd/target.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

using Cycles = Index;

/// The least work that is cut off as a part. Less would not repay moving its operands to another
/// core's cache.
inline constexpr Cycles least_part = 40'000;

/// Loading or storing one register, in the second-level cache.
inline constexpr Cycles access_cost = 2;

/// What an op spends on each register of elements. A slow op says so in a member `cost`.
template <class Op>
inline constexpr Cycles cost_of = 1;
template <class Op>
    requires requires { Op::cost; }
inline constexpr Cycles cost_of<Op> = Op::cost;

/// The registers that some elements fill.
constexpr Index registers_for(Index elements, Index element_bytes) noexcept {
    return round_up(elements * element_bytes, register_bytes) / register_bytes;
}

/// Multiplying [m, k] by [k, n]: the arithmetic, and reading each operand once.
template <class T>
constexpr Cycles gemm_cost(Index m, Index n, Index k) noexcept {
    constexpr Index multiply_adds_per_cycle = (has_fused_multiply_add ? 2 : 1) * lanes_of<T>;
    return m * n * k / multiply_adds_per_cycle + registers_for((m + n) * k, sizeof(T));
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
