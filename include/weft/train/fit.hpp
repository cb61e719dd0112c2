#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include <weft/train/checkpoint_directory.hpp>
#include <weft/train/evaluate.hpp>
#include <weft/train/fit_loop.hpp>

namespace weft {
namespace detail {

template <class Data>
concept NumbersItsPasses = requires(Data& data) { data.pass(std::uint64_t{}); };

template <class Data>
std::optional<std::uint64_t> epoch_length(Data& data, const FitOptions& options) {
    if (options.steps_per_epoch > 0) return static_cast<std::uint64_t>(options.steps_per_epoch);
    if constexpr (requires { data.cardinality(); }) {
        if (const auto count = data.cardinality()) return static_cast<std::uint64_t>(*count);
    } else if constexpr (std::ranges::sized_range<Data>) {
        return static_cast<std::uint64_t>(std::ranges::size(data));
    }
    return std::nullopt;
}

/// `step(batch)` trains on one of `Batches`, and gives its scores.
template <class Batches, class Step>
class PassOver final : public TrainingPass {
public:
    PassOver(Batches& batches, const Step& step)
        : position_(std::ranges::begin(batches)), end_(std::ranges::end(batches)), step_(step) {}

    bool at_end() override { return position_ == end_; }
    void advance() override { ++position_; }

    std::span<const double> train(Tally& tally) override {
        scores_ = step_(*position_);
        tally.add(scores_);
        return scores_.values;
    }

private:
    std::ranges::iterator_t<Batches> position_;
    std::ranges::sentinel_t<Batches> end_;
    const Step& step_;
    std::invoke_result_t<const Step&, std::ranges::range_reference_t<Batches>> scores_;
};

template <class Data>
History run_fit(auto& session, auto train, auto inputs, auto measured, Data& data,
                const std::function<Scores()>& validate, const FitOptions& options) {
    if constexpr (decltype(check_inputs<Data>(inputs))::value) {
        check_fit_options(options, measured.names);
        const auto peers = peers_of(session, train);
        peers.meet("starting to fit",
                   [&] { return shared_settings(options, measured.names, validate != nullptr); });
        const auto step = [&](const auto& batch) {
            return peers.joined(
                scores_in(run_batch(session, inputs, batch, measured.in_training, train)));
        };
        const auto use_pass = [&](auto& pass, const FitJob::PassUser& use) {
            auto&& batches = peers.in_step(pass);
            PassOver typed(batches, step);
            use(typed);
        };
        using Streams = checkpoint::SavedVariables<
            LayoutOf<std::remove_cvref_t<decltype(session)>>,
            StreamsOf<decltype(train), decltype(measured.in_training)>::template Has>;

        return peers.together([&] {
            // A resumed run must see the orders that the first one would have seen.
            [[maybe_unused]] const bool may_resume =
                NumbersItsPasses<Data> && peers.any(!options.checkpoints.empty());
            const auto with_pass = [&]([[maybe_unused]] std::uint64_t number,
                                       const FitJob::PassUser& use) {
                if constexpr (NumbersItsPasses<Data>) {
                    if (may_resume) {
                        auto pass = data.pass(number);
                        return use_pass(pass, use);
                    }
                }
                std::ranges::ref_view pass(data);
                use_pass(pass, use);
            };
            return run_fit_job({checkpoint::Subject(session), Streams::all, options, measured.names,
                                epoch_length(data, options), with_pass, validate},
                               peers);
        });
    } else {
        return {};
    }
}

}  // namespace detail

/// Runs `train` on each batch of `data`, a dataset or any other range that can be iterated again.
/// A batch's components are fed to `inputs`, a placeholder or a list.
///
/// Blocks until training ends, and allocates for each epoch but not for each step. Other threads
/// may use the Session meanwhile. An error passes through, and leaves the last checkpoint whole.
///
/// If `train` has MPI collectives, every rank calls it with its own data, and an error ends the
/// job.
template <auto... Roots, class Training, class Evaluation, Name... Labels,
          std::ranges::input_range Data>
History fit(Session<Roots...>& session, auto train, auto inputs,
            Metrics<Training, Evaluation, Labels...> measured, Data&& data,
            const FitOptions& options = {}) {
    return detail::run_fit(session, train, detail::as_list(inputs), measured, data, {}, options);
}

/// The same, and measures `validation` after each epoch, as `evaluate` does.
template <auto... Roots, class Training, class Evaluation, Name... Labels,
          std::ranges::input_range Data, std::ranges::input_range Validation>
History fit(Session<Roots...>& session, auto train, auto inputs,
            Metrics<Training, Evaluation, Labels...> measured, Data&& data, Validation&& validation,
            const FitOptions& options = {}) {
    const auto validate = [&] {
        if constexpr (!detail::inputs_fit<Data>(decltype(detail::as_list(inputs)){})) {
            return Scores{};
        } else if constexpr (detail::NumbersItsPasses<Validation>) {
            auto pass = validation.pass(0);
            return detail::evaluate_among(detail::peers_of(session, train), session, inputs,
                                          measured, pass);
        } else {
            return detail::evaluate_among(detail::peers_of(session, train), session, inputs,
                                          measured, validation);
        }
    };
    return detail::run_fit(session, train, detail::as_list(inputs), measured, data, validate,
                           options);
}

/// A mistake, which the error explains.
template <auto... Roots, AnyNode Loss>
History fit(Session<Roots...>&, auto, auto, Loss, auto&&, const FitOptions& = {}) {
    detail::refuse_unnamed_metric<Loss>();
    return {};
}

/// A mistake, which the error explains.
template <auto... Roots, AnyNode Loss>
History fit(Session<Roots...>&, auto, auto, Loss, auto&&, std::ranges::input_range auto&&,
            const FitOptions& = {}) {
    detail::refuse_unnamed_metric<Loss>();
    return {};
}

}  // namespace weft
