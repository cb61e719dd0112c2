#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/orthonormalize.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/nn/initializers.hpp>

namespace weft {
namespace detail {

struct Orthonormalize : OpBase {
    static constexpr std::string_view name = "orthonormalize";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto in) noexcept {
        std::copy_n(in.data, Index{in.count()}, out.data);
        kernels::orthonormalize_rows(out.data, in.template extent<0>(), in.template extent<1>());
    }
};

/// A wide matrix as it is, or transposed if the result is tall.
struct Oriented : OpBase {
    static constexpr std::string_view name = "oriented";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto wide) noexcept {
        const Index rows = wide.template extent<0>();
        const Index columns = wide.template extent<1>();
        if (out.extent(-1) == columns) {
            std::copy_n(wide.data, rows * columns, out.data);
        } else {
            kernels::transpose(wide.data, columns, out.data, rows, rows, columns);
        }
    }
};

template <class Gain>
struct Orthogonal : Initializer {
    template <Name Label, class T, class S>
    static constexpr auto build() noexcept {
        static_assert(detail::holds<(S::rank >= 2)>,
                      "weft: an orthogonal variable needs at least two axes");
        constexpr Dim rows = S::dims.between(0, S::rank - 1).element_count();
        constexpr Dim columns = S::dims.from_back(0);
        constexpr Dim fewer = smaller(rows, columns);
        using Wide = ShapeOf<fewer, rows + columns - fewer>;
        const auto wide = make_node<Orthonormalize, T, Wide>(
            sample<RandomNormal, initial_stream<Label>, T, Wide>());
        return make_node<Oriented, T, S>(wide) * Gain{};
    }
};

}  // namespace detail

/// A random matrix whose rows or columns, whichever are fewer, are orthonormal. All axes but the
/// last count as rows.
inline constexpr detail::Orthogonal<decltype(1_w)> orthogonal{};

/// `orthogonal`, times `gain`.
template <class Gain>
constexpr auto orthogonal_initializer(Gain) noexcept {
    return detail::Orthogonal<Gain>{};
}

}  // namespace weft
