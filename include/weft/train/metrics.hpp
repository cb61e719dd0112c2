#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <weft/core/name.hpp>
#include <weft/graph/list.hpp>
#include <weft/graph/operand.hpp>

namespace weft {
namespace detail {

template <class A>
concept ScalarNode = HasValue<A> && A::rank == 0;

template <Name... Labels>
constexpr bool are_distinct_names() noexcept {
    const std::array<std::string_view, sizeof...(Labels)> names{Labels.view()...};
    for (std::size_t i = 0; i != names.size(); ++i) {
        for (std::size_t earlier = 0; earlier != i; ++earlier) {
            if (names[earlier] == names[i]) return false;
        }
        if (names[i].empty()) return false;
    }
    return true;
}

/// The nodes as a list, or one poison value for each name after an error.
template <Name... Labels, class... Nodes>
constexpr auto metric_nodes(Nodes... nodes) noexcept {
    constexpr bool all_named = sizeof...(Labels) == sizeof...(Nodes);
    constexpr bool all_scalars = (ScalarNode<Nodes> && ...);
    static_assert(all_named, "weft: metrics takes one node for each name");
    static_assert(!all_named || all_scalars,
                  "weft: a metric is a scalar node, the mean over its batch; use weft::mean");
    if constexpr (all_named && all_scalars) {
        return list(nodes...);
    } else {
        return list((static_cast<void>(Labels), Poison<float, Shape<>>{})...);
    }
}

template <class Metric>
constexpr auto refuse_unnamed_metric() noexcept {
    static_assert(detail::holds<never<Metric>>,
                  "weft: a metric needs a name; pass weft::metrics<\"loss\">(loss), not the node");
}

}  // namespace detail

/// Named scalars for `fit` and `evaluate` to average. Made by `weft::metrics`.
template <class Training, class Evaluation, Name... Labels>
struct [[nodiscard]] Metrics {
    static constexpr std::array<std::string_view, sizeof...(Labels)> names{Labels.view()...};
    static constexpr Training in_training{};
    static constexpr Evaluation in_evaluation{};

    /// The same metrics, with other nodes for validation and `evaluate`, such as a loss without its
    /// penalty or without noise of your own.
    template <class... Nodes>
    constexpr auto evaluated_as(Nodes... nodes) const noexcept {
        return Metrics<Training, decltype(detail::metric_nodes<Labels...>(nodes...)), Labels...>{};
    }
};

/// `weft::metrics<"loss", "accuracy">(loss, accuracy)`. Each node is a mean over its batch.
template <Name... Labels, class... Nodes>
constexpr auto metrics(Nodes... nodes) noexcept {
    static_assert(detail::holds<detail::are_distinct_names<Labels...>()>,
                  "weft: each metric needs a name of its own");
    using Checked = decltype(detail::metric_nodes<Labels...>(nodes...));
    return Metrics<Checked, Checked, Labels...>{};
}

}  // namespace weft
