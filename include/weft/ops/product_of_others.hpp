#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/graph/operand.hpp>

// The derivatives of `prod`. Dividing the whole product by each element would be shorter, but wrong
// wherever that product is zero, overflows or is NaN.

namespace weft::detail {

/// A number and its mixed derivatives along `Order` directions. Each bit of a term's position
/// stands for one direction.
template <class T, std::size_t Order>
struct Jet {
    static constexpr std::size_t size = std::size_t{1} << Order;

    std::array<T, size> terms{1};

    friend Jet operator*(const Jet& a, const Jet& b) noexcept {
        Jet product{{}};
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j < size; ++j) {
                if ((i & j) == 0) product.terms[i | j] += a.terms[i] * b.terms[j];
            }
        }
        return product;
    }
};

/// The elements that are multiplied together: `length` of them, `stride` apart.
struct Factors {
    Index first;
    Index length;
    Index stride;
};

/// What comes before each element, times what comes after it.
template <class T>
void multiply_others(Factors factors, T* out, const T* in) noexcept {
    const auto [first, length, stride] = factors;
    T before = 1;
    for (Index i = 0, at = first; i < length; ++i, at += stride) {
        out[at] = before;
        before *= in[at];
    }
    T after = 1;
    for (Index i = 0, at = first + (length - 1) * stride; i < length; ++i, at -= stride) {
        out[at] *= after;
        after *= in[at];
    }
}

/// The same, differentiated along each of `directions`. `out` has no room for running jets, so this
/// goes by halves: the others of one half include the whole of the other.
template <class T, std::size_t Order>
void multiply_others(Factors factors, T* out, const T* in,
                     const std::array<const T*, Order>& directions,
                     const Jet<T, Order>& outside = {}) noexcept {
    const auto [first, length, stride] = factors;
    if (length == 1) out[first] = outside.terms.back();
    if (length <= 1) return;

    const auto outside_and = [&](Factors half) {
        Jet<T, Order> product = outside;
        for (Index i = 0, at = half.first; i < half.length; ++i, at += half.stride) {
            Jet<T, Order> factor{{in[at]}};
            for (std::size_t d = 0; d < Order; ++d) {
                factor.terms[std::size_t{1} << d] = directions[d][at];
            }
            product = product * factor;
        }
        return product;
    };
    const Factors left{first, length / 2, stride};
    const Factors right{first + left.length * stride, length - left.length, stride};
    multiply_others(left, out, in, directions, outside_and(right));
    multiply_others(right, out, in, directions, outside_and(left));
}

/// For each element, the product of the others along axes `Begin` up to `End`. Any further operands
/// are directions along which that is differentiated.
template <int Begin, int End>
struct ProductOfOthers : OpBase {
    static constexpr std::string_view name = "product_of_others";
    static constexpr Role role = Role::kernel;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = ProductOfOthers<Begin + 1, End + 1>;

    template <class Out, class... Direction>
    static void run(Out out, auto in, Direction... directions) noexcept {
        using T = typename Out::Element;
        const Index length = in.template count<Begin, End>();
        const Index stride = in.template count<End>();
        for (Index outer = 0; outer < in.template count<0, Begin>(); ++outer) {
            for (Index inner = 0; inner < stride; ++inner) {
                const Factors factors{outer * length * stride + inner, length, stride};
                if constexpr (sizeof...(Direction) == 0) {
                    multiply_others<T>(factors, out.data, in.data);
                } else {
                    multiply_others<T, sizeof...(Direction)>(factors, out.data, in.data,
                                                             {directions.data...});
                }
            }
        }
    }

    /// Mixed derivatives are symmetric, so `dy` is just a direction: one more for the factors, or
    /// in place of the direction whose gradient this is.
    template <int I, class Dy, class A, class... Direction>
    static constexpr auto gradient(Dy dy, auto, A a, Direction... directions) noexcept {
        if constexpr (I == 0) {
            return of(a, directions..., dy);
        } else {
            return []<std::size_t... D>(std::index_sequence<D...>) {
                return of(A{}, std::conditional_t < D + 1 == I, Dy, Direction > {}...);
            }(std::index_sequence_for<Direction...>{});
        }
    }

    template <class A>
    static constexpr auto of(A a, auto... directions) noexcept {
        return make_node<ProductOfOthers, typename A::Element, typename A::Shape>(a, directions...);
    }
};

}  // namespace weft::detail
