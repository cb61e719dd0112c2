#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/core/real.hpp>
#include <weft/core/status.hpp>
#include <weft/ops/elementwise.hpp>

namespace weft {
namespace detail {

struct FindLeaves : OpBase {
    static constexpr std::string_view name = "find_leaves";
    static constexpr Role role = Role::kernel;
    static constexpr bool can_fail = true;

    static constexpr Index cycles(auto leaves, auto...) noexcept { return 64 * leaves.count(); }

    /// One tree after another, so that each stays in the cache for all the rows.
    static Status run(auto leaves, auto rows, auto splits, auto thresholds, auto roots) noexcept {
        const Index features = rows.template extent<1>();
        const Index trees = roots.count();
        for (Index tree = 0; tree < trees; ++tree) {
            for (Index row = 0; row < rows.template extent<0>(); ++row) {
                int next = roots[tree];
                for (int last = -1; next >= 0;) {
                    if (next <= last || next >= thresholds.count()) return malformed(tree);
                    const int* const split = splits.data + 4 * Index{last = next};
                    if (split[0] < 0 || split[0] >= features) return malformed(tree);
                    const auto value = rows[row * features + split[0]];
                    next = split[is_nan(value) ? 3 : 1 + int{value > thresholds[last]}];
                }
                leaves[row * trees + tree] = ~next;
            }
        }
        return {};
    }

private:
    static Status malformed(Index tree) noexcept {
        return {.code = Status::Code::refused,
                .op = name,
                .value = tree,
                .reason = "tree {} names a feature or a later split that does not exist"};
    }
};

}  // namespace detail

/// The leaf that each of some decision trees gives each row of [rows, features], as `int`s of
/// [rows, trees]. Look the leaves' values up with `gather`.
///
/// A split has a threshold, and a row of `splits`: its feature, and where to go if that is at most
/// the threshold, above it, or NaN. Such a place is a later split, or `~leaf`. `roots` has the
/// place where each tree starts. Tables that break these rules raise `InvalidArgumentError`.
template <class Rows, class Splits, class Thresholds, class Roots>
constexpr auto find_leaves(Rows, Splits, Thresholds, Roots) noexcept {
    using namespace detail;
    using T = CommonReal<Rows, Thresholds>;
    check_domain<Domain::reals, Rows, Thresholds>();
    check_operands<int, Splits, Roots>();
    using In = AsNode<T, Rows>;
    using Limits = AsNode<T, Thresholds>;
    using Table = AsNode<int, Splits>;
    using Starts = AsNode<int, Roots>;
    constexpr bool sound =
        !is_poisoned<In> && !is_poisoned<Limits> && !is_poisoned<Table> && !is_poisoned<Starts>;
    constexpr bool fit = In::rank == 2 && Limits::rank == 1 && Starts::rank == 1 &&
                         dims_of<Table> == Dims{dims_of<Limits>[0], 4};
    static_assert(
        detail::holds<(!sound || fit), shape_text<typename In::Shape>,
                      shape_text<typename Table::Shape>, shape_text<typename Limits::Shape>>,
        "weft: find_leaves takes [rows, features], splits [n, 4], thresholds [n] and "
        "roots [trees]");
    return make_node<FindLeaves, int, ShapeOf<dims_of<In>[0], dims_of<Starts>[0]>, fit>(
        In{}, Table{}, Limits{}, Starts{});
}

}  // namespace weft
