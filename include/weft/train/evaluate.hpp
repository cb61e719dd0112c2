#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <vector>

#include <weft/graph/constant.hpp>
#include <weft/ops/extent.hpp>
#include <weft/runtime/components.hpp>
#include <weft/runtime/session.hpp>
#include <weft/train/metrics.hpp>
#include <weft/train/peers.hpp>
#include <weft/train/scores.hpp>

namespace weft {
namespace detail {

/// The result's type says whether each component of the data has its node.
template <class Data, class... Inputs>
constexpr auto check_inputs(List<Inputs...>) noexcept {
    constexpr bool all_nodes = (AnyNode<Inputs> && ...);
    constexpr bool one_each =
        component_count<std::ranges::range_value_t<Data>> == sizeof...(Inputs);
    static_assert(all_nodes && one_each,
                  "weft: the inputs are one placeholder for each component of the dataset, as in "
                  "weft::list(x, y)");
    return std::bool_constant<(all_nodes && one_each)>{};
}

template <class Input>
constexpr auto rows_in(Input input) noexcept {
    if constexpr (Input::rank == 0) {
        return scalar<1>;
    } else {
        return extent<0>(input);
    }
}

/// One call that feeds a batch, computes the metrics and runs the effects.
template <class First, class... Rest, class... Nodes>
BatchScores<sizeof...(Nodes)> run_batch(auto& session, List<First, Rest...>, const auto& batch,
                                        List<Nodes...> measured, auto... effects) {
    const auto results = with_feeds<First, Rest...>(batch, [&](const auto&... feeds) {
        return session.run(rows_in(First{}), measured, effects..., feeds...);
    });
    return std::apply(
        [&](auto... values) {
            return BatchScores<sizeof...(Nodes)>{static_cast<double>(std::get<0>(results)),
                                                 {static_cast<double>(values)...}};
        },
        std::get<1>(results));
}

template <class Data>
Scores evaluate_among(const auto& peers, auto& session, auto inputs, auto measured, Data& data) {
    Tally tally{std::vector<double>(measured.names.size())};
    if constexpr (decltype(check_inputs<Data>(as_list(inputs)))::value) {
        peers.meet("evaluating with the others, unlike weft::mpi::evaluate_alone",
                   [&] { return metrics_text(measured.names); });
        peers.together([&] {
            for (auto&& batch : peers.in_step(data))
                tally.add(peers.joined(
                    run_batch(session, as_list(inputs), batch, measured.in_evaluation)));
        });
    }
    if (tally.rows == 0) throw InvalidArgumentError("weft: the dataset to evaluate is empty");
    return {measured.names, tally.means()};
}

}  // namespace detail

/// Each metric's mean over one pass of `data`, a dataset or any other input range. The components
/// of each batch are fed to `inputs`, a placeholder or a list, and it counts by the first one's
/// rows. Blocks, allocates and is thread-safe as `run` is. No rows raise `InvalidArgumentError`.
///
/// If the Session has MPI collectives, every rank calls it, and the means are over all their data.
template <auto... Roots, class Training, class Evaluation, Name... Labels,
          std::ranges::input_range Data>
[[nodiscard]] Scores evaluate(Session<Roots...>& session, auto inputs,
                              Metrics<Training, Evaluation, Labels...> measured, Data&& data) {
    return detail::evaluate_among(detail::peers_of(session), session, inputs, measured, data);
}

/// A mistake, which the error explains.
template <auto... Roots, AnyNode Loss>
Scores evaluate(Session<Roots...>&, auto, Loss, auto&&) {
    detail::refuse_unnamed_metric<Loss>();
    return {};
}

}  // namespace weft
