#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/graph/object.hpp>
#include <weft/mpi/open_channels.hpp>
#include <weft/mpi/progress_thread.hpp>
#include <weft/mpi/transfer.hpp>
#include <weft/runtime/collective_hook.hpp>
#include <weft/runtime/random_streams.hpp>

namespace weft::detail::mpi {

/// Names a transfer. It is a real number so that a gradient flows to it, and is refused there in
/// place of being zeros.
using Ticket = double;

/// A Session's tie to the other ranks: its channel, and what a call has under way. The first two
/// members are thread-safe. The others are for the call that holds the link and the channel's turn.
class Link {
public:
    /// Throws if the Session has a channel already.
    void attach(std::shared_ptr<Channel> channel, bool with_thread, RandomStreams& streams) {
        const std::lock_guard guard(mutex_);
        if (channel_) {
            throw FailedPreconditionError(
                "weft: this Session has its communicator already; attach comes once, before any "
                "other use of MPI by the Session");
        }
        if (with_thread) thread_.emplace([this] { return is_under_way(); });
        adopt(std::move(channel), streams);
    }

    /// The attached channel, or else that of the whole job.
    std::shared_ptr<Channel> connect(RandomStreams& streams) {
        const std::lock_guard guard(mutex_);
        if (!channel_) adopt(OpenChannels::of(MPI_COMM_WORLD), streams);
        return channel_;
    }

    bool has_met = false;  ///< The ranks have agreed on a first call.
    bool has_compared_weights = false;
    bool checks_each_collective = false;  ///< In this call, the ranks might take different paths.
    Hash step = 0;                        ///< The node that is running.

    [[nodiscard]] const Channel& channel() const noexcept { return *channel_; }
    [[nodiscard]] ProgressThread* thread() noexcept { return thread_ ? &*thread_ : nullptr; }

    /// Makes sure that every rank is about to enter this collective, with `size` run-time elements.
    const Channel& enter(std::optional<Index> size = std::nullopt) {
        channel_->settle();
        if (size || checks_each_collective) {
            const Index count = size.value_or(0);
            channel_->agree({"in a collective", mix(step, static_cast<Hash>(count)),
                             [node = step, count] { return facts_of_collective(node, count); }});
        }
        return *channel_;
    }

    /// Each call uses the same transfers in the same order, so they soon stop growing.
    std::pair<Ticket, Transfer&> next_transfer() {
        if (started_ == transfers_.size()) transfers_.emplace_back();
        const std::size_t number = started_++;
        return {static_cast<Ticket>(earlier_ + number), transfers_[number]};
    }

    Transfer& transfer(Ticket ticket) {
        const auto number = static_cast<std::size_t>(ticket);
        if (number < earlier_) {
            throw FailedPreconditionError(
                "weft: a call cannot wait for a queue or a critical section in the middle of an "
                "average over the ranks");
        }
        return transfers_[number - earlier_];
    }

    /// Lets MPI work on all that the call has started.
    bool is_under_way() noexcept {
        while (finished_ < started_ && !transfers_[finished_].is_under_way()) ++finished_;
        return finished_ < started_ || channel_->is_calling();
    }

    /// Leaves nothing under way.
    void end_call() {
        channel_->settle();
        for (; finished_ < started_; ++finished_) transfers_[finished_].wait();
        earlier_ += std::exchange(started_, 0);
        finished_ = 0;
        if (checks_each_collective) channel_->agree({"past the last collective of its call"});
    }

private:
    static std::string facts_of_collective(Hash node, Index count) {
        return fact("took different branches", "is at node " + std::to_string(node)) +
               fact("give a collective different sizes", str_cat({"has ", count, " elements"}));
    }

    void adopt(std::shared_ptr<Channel> channel, RandomStreams& streams) noexcept {
        channel_ = std::move(channel);
        streams.set_copy(static_cast<std::uint64_t>(channel_->rank()));
    }

    std::mutex mutex_;
    std::shared_ptr<Channel> channel_;
    std::vector<Transfer> transfers_;
    std::size_t earlier_ = 0;  ///< How many transfers the earlier calls made.
    std::size_t started_ = 0;
    std::size_t finished_ = 0;
    std::optional<ProgressThread> thread_;
};

template <class TheLayout, class Plan>
class CallHookFor;

template <class TheSession>
class RankPeers;

/// No scope renames it, so a Session has one. The runtime and `fit` find the rest through it.
struct LinkOp : OpBase {
    static constexpr std::string_view name = "state";
    static constexpr std::string_view label = link_label;
    static constexpr Role role = Role::state;

    using State = Link;

    template <class TheLayout, class Plan>
    using Hook = CallHookFor<TheLayout, Plan>;

    template <class TheSession>
    using Peers = RankPeers<TheSession>;
};

using LinkNode = ObjectLeaf<LinkOp>;

/// The base of the ops whose first operand is the link. They run on the calling thread, in the
/// plan's order, and their names start alike.
struct LinkedOp : OpBase {
    static constexpr Role role = Role::kernel;
    static constexpr std::string_view prefix = "mpi_";

    /// An error here would leave the other ranks waiting.
    static void with_link(auto leaf, const auto& action) noexcept {
        or_end_job([&] { action(object_at<Link>(leaf)); });
    }

    template <class V>
    static auto elements(V view) noexcept {
        return std::span(view.begin(), view.end());
    }

    /// Static sizes are part of the graph, which the ranks have compared.
    template <class... V>
    static std::optional<Index> size_to_check([[maybe_unused]] V... views) noexcept {
        if constexpr (all_of({is_static_shape<typename V::Shape>...})) {
            return std::nullopt;
        } else {
            return (Index{0} + ... + Index{views.count()});
        }
    }
};

}  // namespace weft::detail::mpi
