#pragma once

#include <concepts>

#include <weft/nn/initializers.hpp>
#include <weft/ops/lookup.hpp>

namespace weft {
namespace detail {

using DefaultEmbeddings = decltype(uniform_initializer(-0.05_w, 0.05_w));

template <Name Label, Index Count, Index Width, class T = float, class Init = DefaultEmbeddings>
struct Embedding {
    template <class Indices>
    constexpr auto operator()(Indices indices) const noexcept {
        return lookup<Label>(variable<Label + "/embeddings", T, Count, Width>(Init{}), indices);
    }
};

}  // namespace detail

/// The layer that replaces each integer with a row of "name/embeddings" [count, width]. One outside
/// [0, count) raises `InvalidArgumentError`. For a large table, see the optimizers' `lazy_rows`.
template <Name Label, detail::Index Count, detail::Index Width, class T = float,
          class Init = detail::DefaultEmbeddings>
constexpr auto embedding(Init = {}) noexcept {
    constexpr bool valid = Count > 0 && Width > 0 && detail::Real<T>;
    static_assert(valid, "weft: embedding needs at least one row and column, of float or double");
    return std::conditional_t<valid, detail::Embedding<Label, Count, Width, T, Init>,
                              detail::Embedding<Label, 1, 1>>{};
}

}  // namespace weft
