#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <weft/core/postfix.hpp>
#include <weft/core/shape.hpp>

// The limits of a frozen model's named sizes, and what they make of the sizes that follow.

namespace weft {

/// The type of `weft::limit`.
template <Name Label, std::size_t Most>
struct Limit {};

/// Among the fetches of a frozen model, gives one named size a limit of its own:
/// `weft::freeze<8>(session, logits, weft::limit<"time", 512>)`.
template <Name Label, std::size_t Most>
inline constexpr Limit<Label, Most> limit{};

namespace detail::frozen {

template <class A>
inline constexpr bool is_limit = false;
template <Name Label, std::size_t Most>
inline constexpr bool is_limit<Limit<Label, Most>> = true;

/// `Rows` is the limit of each name that has none of its own.
template <std::size_t Rows, class... Own>
struct Limits;

template <std::size_t Rows, Name... Label, std::size_t... Most>
struct Limits<Rows, Limit<Label, Most>...> {
    static constexpr bool are_positive = std::min({Rows, Most...}) > 0;

    /// A name whose limit is 1 is pinned: it is exactly 1.
    static constexpr bool pin_some = std::min({Rows, Most...}) == 1;

    static constexpr Index of([[maybe_unused]] std::string_view name) noexcept {
        std::size_t most = Rows;
        ((most = Label.view() == name ? Most : most), ...);
        return static_cast<Index>(most);
    }

    /// The largest that a size can be, or a little more.
    static constexpr Index at_most(const Dim& size) noexcept {
        Polynomial sum = parse(size);
        for (int t = 0; t < sum.count; ++t) {
            if (Term& term = sum.terms[t]; term.degree > 0 && term.coefficient < 0)
                term.coefficient = 0;
        }
        return std::max<Index>(substitute(spell(sum), of).size(), 0);
    }

    static constexpr Index most_elements(const Dims& dims) noexcept {
        Index count = dims.static_size();
        for (int axis = 0; axis < dims.rank; ++axis) {
            if (!dims[axis].is_static()) count *= at_most(dims[axis]);
        }
        return count;
    }

    /// A shape without its pinned names. A size may come out negative.
    static constexpr Dims pinned(Dims dims) noexcept {
        for (int axis = 0; axis < dims.rank; ++axis) {
            dims.at[axis] = substitute(dims[axis], [](std::string_view name) {
                return of(name) == 1 ? Dim(1) : dim_named(name);
            });
        }
        return dims;
    }
};

/// A class, so that a deep model works each shape out once.
template <class TheLimits, class S, bool IsPinned = true>
struct PinnedShape : ShapeBuilder<TheLimits::pinned(S::dims)> {};
template <class TheLimits, class S>
struct PinnedShape<TheLimits, S, false> {
    using Type = S;
};

/// For values whose sizes are all static.
using NoLimits = Limits<0>;

}  // namespace detail::frozen
}  // namespace weft
