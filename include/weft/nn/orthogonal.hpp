#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/orthonormalize.hpp>
#include <weft/nn/initializers.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/transpose.hpp>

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

template <class Gain>
struct Orthogonal : Initializer {
    template <Name Label, class T, class S>
    static constexpr auto build() noexcept {
        static_assert(detail::holds<(S::rank >= 2)>,
                      "weft: an orthogonal variable needs at least two axes");
        constexpr Index rows = S::dims.between(0, S::rank - 1).static_size();
        constexpr Index columns = S::dims.from_back(0).size();
        using Wide = ShapeOf<std::min(rows, columns), std::max(rows, columns)>;
        const auto wide = make_node<Orthonormalize, T, Wide>(
            sample<RandomNormal, initial_stream<Label>, T, Wide>());
        if constexpr (rows <= columns) {
            return reshape_to<S>(wide) * Gain{};
        } else {
            return reshape_to<S>(matrix_transpose(wide)) * Gain{};
        }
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
