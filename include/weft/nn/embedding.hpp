#pragma once

#include <concepts>

#include <weft/nn/initializers.hpp>
#include <weft/ops/lookup.hpp>

namespace weft {
namespace detail {

using DefaultEmbeddings = decltype(uniform_initializer(-0.05_w, 0.05_w));

template <Name Label, auto Count, auto Width, class T = float, class Init = DefaultEmbeddings>
struct Embedding {
    template <class Indices>
    constexpr auto operator()(Indices indices) const noexcept {
        return lookup<Label>(variable<Label + "/embeddings", T, Dim(Count), Dim(Width)>(Init{}),
                             indices);
    }
};

}  // namespace detail

/// The layer that replaces each integer with a row of "name/embeddings" [count, width]. One outside
/// [0, count) raises `InvalidArgumentError`. For a large table, see the optimizers' `lazy_rows`.
template <Name Label, Dim Count, Dim Width, class T = float, class Init = detail::DefaultEmbeddings>
constexpr auto embedding(Init = {}) noexcept {
    constexpr bool valid = detail::is_width(Count) && detail::is_width(Width) && detail::Real<T>;
    static_assert(valid, "weft: embedding needs at least one row and column, of float or double");
    return detail::Embedding<Label, detail::layer_width<Count>, detail::layer_width<Width>,
                             std::conditional_t<detail::Real<T>, T, float>, Init>{};
}

}  // namespace weft
