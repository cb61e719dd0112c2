#pragma once

#include <cstddef>
#include <span>

#include <weft/graph/variable.hpp>
#include <weft/ops/extent.hpp>
#include <weft/ops/random.hpp>

// Initial values, with Keras's formulas. A random one draws from a stream named after its variable,
// so it depends only on that name and the Session's seed.

namespace weft {
namespace detail {

/// Newton's method, since `std::sqrt` is not constexpr.
constexpr double square_root(double value) noexcept {
    double root = value < 1 ? 1 : value;
    while (true) {
        const double next = (root + value / root) / 2;
        if (next >= root) return root;
        root = next;
    }
}

/// The last two axes are inputs and outputs, and any before them a receptive field. A vector has
/// its length for both.
constexpr double fan(std::span<const Index> sizes, double in_share) noexcept {
    const std::size_t rank = sizes.size();
    double field = 1;
    for (std::size_t axis = 0; axis + 2 < rank; ++axis) field *= static_cast<double>(sizes[axis]);
    const double out = rank < 1 ? 1 : static_cast<double>(sizes[rank - 1]);
    const double in = rank < 2 ? out : static_cast<double>(sizes[rank - 2]);
    const double mean = field * (in_share * in + (1 - in_share) * out);
    return mean < 1 ? 1 : mean;
}

template <Name Variable>
inline constexpr Name initial_stream = Variable + ":initial";

/// Values with variance `Scale / fan`, where the fan is `InShare` inputs and the rest outputs.
template <double Scale, double InShare, bool Normal>
struct VarianceScaling : Initializer {
    template <Name Label, class T, class S>
    static constexpr auto build() noexcept {
        if constexpr (Normal) {
            return sample<TruncatedNormal, initial_stream<Label>, T, S>() *
                   function_of_shape<VarianceScaling, T, S>();
        } else {
            return (sample<RandomUniform, initial_stream<Label>, T, S>() - 0.5_w) *
                   function_of_shape<VarianceScaling, T, S>();
        }
    }

    /// The factor for a draw.
    static constexpr double of_sizes(std::span<const Index> sizes) noexcept {
        constexpr double truncated_deviation = 0.87962566103423978;  // Of a normal cut at 2.
        const double variance = Scale / fan(sizes, InShare);
        return Normal ? square_root(variance) / truncated_deviation : 2 * square_root(3 * variance);
    }
};

template <class Value>
struct Fill : Initializer {
    template <Name, class T, class>
    static constexpr auto build() noexcept {
        return AsNode<T, Value>{};
    }
};

/// `offset + scale * draw`.
template <class Distribution, class Offset, class Scale>
struct Affine : Initializer {
    template <Name Label, class T, class S>
    static constexpr auto build() noexcept {
        return Offset{} + Scale{} * sample<Distribution, initial_stream<Label>, T, S>();
    }
};

}  // namespace detail

/// Initializers that fill a variable with 0 or with 1.
inline constexpr detail::Fill<decltype(0_w)> zeros{};
inline constexpr detail::Fill<decltype(1_w)> ones{};

/// Uniform within `sqrt(6 / (fan_in + fan_out))` of zero.
inline constexpr detail::VarianceScaling<1.0, 0.5, false> glorot_uniform{};
/// A truncated normal whose deviation is `sqrt(2 / (fan_in + fan_out))`.
inline constexpr detail::VarianceScaling<1.0, 0.5, true> glorot_normal{};

/// Uniform within `sqrt(6 / fan_in)` of zero.
inline constexpr detail::VarianceScaling<2.0, 1.0, false> he_uniform{};
/// A truncated normal whose deviation is `sqrt(2 / fan_in)`.
inline constexpr detail::VarianceScaling<2.0, 1.0, true> he_normal{};

/// Uniform within `sqrt(3 / fan_in)` of zero.
inline constexpr detail::VarianceScaling<1.0, 1.0, false> lecun_uniform{};
/// A truncated normal whose deviation is `sqrt(1 / fan_in)`.
inline constexpr detail::VarianceScaling<1.0, 1.0, true> lecun_normal{};

/// Uniform in [low, high).
template <class Low, class High>
constexpr auto uniform_initializer(Low low, High high) noexcept {
    return detail::Affine<detail::RandomUniform, Low, decltype(high - low)>{};
}

/// Normal, and not truncated.
template <class Mean, class Deviation>
constexpr auto normal_initializer(Mean, Deviation) noexcept {
    return detail::Affine<detail::RandomNormal, Mean, Deviation>{};
}

}  // namespace weft
