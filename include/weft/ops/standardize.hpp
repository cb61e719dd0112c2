#pragma once

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/reduce.hpp>

namespace weft {

/// `(a - mean) / sqrt(variance + epsilon)`, with the statistics taken over some axes, or over all.
/// It is what layer, instance and group normalisation share. The variance is that of the centred
/// values, which stays accurate however large the mean is.
template <int... Axes>
constexpr auto standardize(auto a, auto epsilon) noexcept {
    const auto x = detail::operand_in<detail::Domain::reals>(a);
    const auto centred = x - mean<Axes...>(x, keep_dims);
    return centred * rsqrt(mean<Axes...>(square(centred), keep_dims) + epsilon);
}

}  // namespace weft
