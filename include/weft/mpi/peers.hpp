#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include <weft/mpi/lockstep.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/evaluate.hpp>

namespace weft {
namespace detail::mpi {

/// The ranks with which `fit` and `evaluate` work. `NoPeers` describes the members.
template <class TheSession>
class RankPeers {
public:
    explicit RankPeers(TheSession& session) : session_(session), channel_(channel_of(session)) {}

    [[nodiscard]] int count() const noexcept { return channel_->size(); }
    [[nodiscard]] int rank() const noexcept { return channel_->rank(); }
    [[nodiscard]] bool leads() const noexcept { return channel_->rank() == 0; }

    void meet(std::string_view activity, const auto& describe) const {
        const SessionFacts session =
            session_facts<LayoutOf<TheSession>>(SessionAccess::resources(session_));
        const std::string settings = describe();
        const Channel::Turn turn(*channel_);
        channel_->agree({activity, mix(session.graph, hash_of(settings)), [&] {
                             return session.text() +
                                    fact("have different settings", "has " + settings);
                         }});
    }

    decltype(auto) together(const auto& action) const {
        return count() == 1 ? action() : or_end_job(action);
    }

    [[nodiscard]] bool any(bool holds) const {
        const Channel::Turn turn(*channel_);
        return channel_->agree({"between two steps of fit"}, {holds ? 1 : 0})[0] != 0;
    }

    template <class Batches>
    [[nodiscard]] auto in_step(Batches& batches) const {
        return weft::mpi::Lockstep<Batches&>(channel_, batches);
    }

    /// It follows a batch at once, and so needs no handshake.
    template <std::size_t Count>
    [[nodiscard]] BatchScores<Count> joined(BatchScores<Count> batch) const {
        std::array<double, Count + 1> sums{};
        if (!channel_->is_idle.exchange(false) && batch.rows > 0) {
            for (std::size_t m = 0; m != Count; ++m) sums[m] = batch.rows * batch.values[m];
            sums.back() = batch.rows;
        }
        const Channel::Turn turn(*channel_);
        channel_->sum(sums.data(), sums.data(), Count + 1);
        batch.rows = sums.back();
        for (std::size_t m = 0; m != Count; ++m) batch.values[m] = sums[m] / batch.rows;
        return batch;
    }

    [[nodiscard]] std::string text_from(int source, const std::string& text) const {
        const Channel::Turn turn(*channel_);
        return channel_->text_from(source, text);
    }

    CheckpointMetadata follow_leader(const CheckpointMetadata& leaders) const {
        broadcast_session(*channel_, session_);
        const Channel::Turn turn(*channel_);
        CheckpointMetadata copy;
        auto next = leaders.begin();
        for (std::size_t left = channel_->value_from(0, leaders.size()); left > 0; --left) {
            const auto [key, value] = leads() ? *next++ : CheckpointMetadata::value_type{};
            std::string& copied = copy[channel_->text_from(0, key)];
            copied = channel_->text_from(0, value);
        }
        return copy;
    }

private:
    TheSession& session_;
    std::shared_ptr<Channel> channel_;
};

}  // namespace detail::mpi

namespace mpi {

/// `weft::evaluate` on this rank's data alone, which one rank may do without the others.
template <auto... Roots, class Training, class Evaluation, Name... Labels,
          std::ranges::input_range Data>
[[nodiscard]] Scores evaluate_alone(Session<Roots...>& session, auto inputs,
                                    Metrics<Training, Evaluation, Labels...> measured,
                                    Data&& data) {
    return detail::evaluate_among(detail::NoPeers(session), session, inputs, measured, data);
}

}  // namespace mpi
}  // namespace weft
