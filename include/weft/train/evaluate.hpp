#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/graph/constant.hpp>
#include <weft/ops/extent.hpp>
#include <weft/runtime/components.hpp>
#include <weft/runtime/session.hpp>
#include <weft/train/inference.hpp>
#include <weft/train/metrics.hpp>
#include <weft/train/peers.hpp>
#include <weft/train/scores.hpp>

namespace weft {
namespace detail {

/// Whether each component of the data has its node.
template <class Data, class... Inputs>
constexpr bool inputs_fit(List<Inputs...>) noexcept {
    return (AnyNode<Inputs> && ...) &&
           component_count<std::ranges::range_value_t<Data>> == sizeof...(Inputs);
}

/// The result's type says whether they do.
template <class Data, class Inputs>
constexpr auto check_inputs(Inputs) noexcept {
    constexpr bool fit = inputs_fit<Data>(Inputs{});
    static_assert(fit,
                  "weft: the inputs are one placeholder for each component of the dataset, as in "
                  "weft::list(x, y)");
    return std::bool_constant<fit>{};
}

template <class Input>
constexpr auto rows_in(Input input) noexcept {
    if constexpr (Input::rank == 0) {
        return scalar<1>;
    } else {
        return extent<0>(input);
    }
}

/// One call that feeds a batch and computes the metrics. Its results are the batch's rows, the
/// metrics, and those of the further arguments.
template <class First, class... Rest>
auto run_batch(auto& session, List<First, Rest...>, const auto& batch, auto measured,
               const auto&... further) {
    return with_feeds<First, Rest...>(batch, [&](const auto&... feeds) {
        return session.run(rows_in(First{}), measured, further..., feeds...);
    });
}

auto scores_in(const auto& results) noexcept {
    return std::apply(
        [&](auto... values) {
            return BatchScores<sizeof...(values)>{static_cast<double>(std::get<0>(results)),
                                                  {static_cast<double>(values)...}};
        },
        std::get<1>(results));
}

/// Computes metrics batch by batch, and changes no variable.
template <class Measured, class Written = decltype(variables_written(Measured{}))>
class Evaluator;

template <class Measured>
class Evaluator<Measured, List<>> {
public:
    explicit Evaluator(auto& /*session*/) noexcept {}

    auto run(auto& session, auto inputs, const auto& batch) const {
        return scores_in(run_batch(session, inputs, batch, Measured{}));
    }
};

/// What the metrics write, such as a stream's state, goes from batch to batch in copies. Each call
/// puts the copies in, computes, takes them out and puts the old values back, all in one step.
template <class Measured, class... V>
class Evaluator<Measured, List<V...>> {
public:
    explicit Evaluator(auto& session) : copies_(session[V{}].read()...) {}

    auto run(auto& session, auto inputs, const auto& batch) {
        constexpr auto measured = after(group(V{}.assign(Copy<V>{})...), Measured{});
        constexpr auto next = after(measured, List<V...>{});
        using Undo = GroupOf<List<PutBack<V, decltype(group(next))>...>>;
        auto results = with_feeds<Copy<V>...>(copies_, [&](const auto&... copies) {
            return run_batch(session, inputs, batch, measured, next, Undo{}, copies...);
        });
        copies_ = std::move(std::get<2>(results));
        return scores_in(results);
    }

private:
    template <class A>
    using Copy = MakeNode<WrittenValue<A::name>, typename A::Element, typename A::Shape>;

    /// Unlike `after`, this moves no read, so its operand is the value from before the call.
    template <class A, class Earlier>
    using PutBack =
        Defined<Definition<Assign, typename A::Element, typename A::Shape,
                           List<typename A::Handle, typename A::Handle>, List<Earlier>>>;

    std::tuple<ResultOf<V>...> copies_;
};

template <class... Nodes>
auto evaluator_for(List<Nodes...>) -> Evaluator<List<decltype(in_inference(Nodes{}))...>>;

template <class Data>
Scores evaluate_among(const auto& peers, auto& session, auto inputs, auto measured, Data& data) {
    Tally tally{std::vector<double>(measured.names.size())};
    if constexpr (decltype(check_inputs<Data>(as_list(inputs)))::value) {
        peers.meet("evaluating with the others, unlike weft::mpi::evaluate_alone",
                   [&] { return metrics_text(measured.names); });
        peers.together([&] {
            decltype(evaluator_for(measured.in_evaluation)) evaluator(session);
            for (auto&& batch : peers.in_step(data))
                tally.add(peers.joined(evaluator.run(session, as_list(inputs), batch)));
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
/// It changes no variable, and `dropout` and `batch_norm` infer even if they were built to train.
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
