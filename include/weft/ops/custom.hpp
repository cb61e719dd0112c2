#pragma once

#include <cstdint>

#include <weft/backend/cpu/maths.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/status.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/stateful_op.hpp>

// The words in which an op is written. They are the very types that the built-in ops use.

namespace weft::ops {

/// The element types that an op takes: `any`, `numbers`, `reals` or `booleans`.
using detail::Domain;

/// The base of an op that works element by element, and so is fused with its neighbours. It adds
/// `apply(lanes...)` or `scalar(numbers...)`.
template <Name Label, Domain Takes = Domain::reals>
using Elementwise = detail::Elementwise<Label, Takes>;

/// The base of an op with a loop of its own. It adds `shape(dims...)` and `run(out, operands...)`.
template <Name Label, Domain Takes = Domain::reals>
using Kernel = detail::KernelOp<Label, Takes>;

/// A shape as a constexpr value, for shape rules.
using detail::Dims;

/// The signed type of sizes and positions.
using detail::Index;

/// A kernel's result, operand or scratch: row-major elements, and their sizes.
using detail::View;

/// The share of a divisible kernel's work that one thread does.
using detail::kernels::Part;

/// What a kernel returns to fail its call with an `InvalidArgumentError`. The numbers replace the
/// first two `{}` of the message. Does not allocate.
template <Name Message>
constexpr Status failure(std::int64_t first = 0, std::int64_t second = 0) noexcept {
    return {.code = Status::Code::refused, .value = first, .limit = second, .reason = Message.text};
}

/// One SIMD register of elements, as `apply` takes and gives them. It has the arithmetic operators,
/// comparisons that give masks, and the functions below.
using detail::kernels::Lanes;

/// Functions of `Lanes`. `splat<V>(number)` fills every lane, and `select(mask, a, b)` chooses.
using detail::splat;
using detail::kernels::abs;
using detail::kernels::ceil;
using detail::kernels::cos;
using detail::kernels::erf;
using detail::kernels::exp;
using detail::kernels::expm1;
using detail::kernels::floor;
using detail::kernels::is_nan;
using detail::kernels::log;
using detail::kernels::log1p;
using detail::kernels::maximum;
using detail::kernels::minimum;
using detail::kernels::pow;
using detail::kernels::round;
using detail::kernels::select;
using detail::kernels::sin;
using detail::kernels::sqrt;
using detail::kernels::tanh;

}  // namespace weft::ops
