#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include <weft/mpi/dummy_batch.hpp>
#include <weft/mpi/session.hpp>

namespace weft::mpi {

/// What `in_lockstep` gives: an input range for one thread. `Batches` is a reference, or is owned.
template <class Batches>
class Lockstep {
    using Batch = std::ranges::range_value_t<Batches>;

public:
    /// Moving on blocks for every rank. A batch is valid until then.
    class Iterator {
    public:
        using value_type = Batch;
        using difference_type = std::ptrdiff_t;

        explicit Iterator(Lockstep& range) noexcept : range_(&range) {}
        Iterator(Iterator&& other) noexcept : range_(std::exchange(other.range_, nullptr)) {}
        Iterator& operator=(Iterator&& other) noexcept {
            std::swap(range_, other.range_);
            return *this;
        }
        Iterator(const Iterator&) = delete;
        Iterator& operator=(const Iterator&) = delete;

        /// Leaving the loop early leaves no rank idle.
        ~Iterator() {
            if (range_ != nullptr) range_->channel_->is_idle = false;
        }

        const Batch& operator*() const noexcept { return *range_->current_; }
        bool operator==(std::default_sentinel_t) const noexcept {
            return range_->current_ == nullptr;
        }

        Iterator& operator++() {
            range_->advance();
            return *this;
        }
        void operator++(int) { ++*this; }

    private:
        Lockstep* range_;
    };

    Lockstep(std::shared_ptr<detail::mpi::Channel> channel, Batches&& batches)
        : channel_(std::move(channel)), batches_(std::forward<Batches>(batches)) {}

    /// Starts a pass over the batches, and blocks for every rank.
    [[nodiscard]] Iterator begin() {
        position_.emplace(std::ranges::begin(batches_));
        meet();
        return Iterator(*this);
    }
    [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

private:
    void advance() {
        if (position_) ++*position_;
        meet();
    }

    const Batch* own_batch() {
        if (position_ && *position_ == std::ranges::end(batches_)) position_.reset();
        if (!position_) return nullptr;
        using Reference = std::ranges::range_reference_t<Batches>;
        if constexpr (std::is_convertible_v<std::remove_reference_t<Reference>*, const Batch*> &&
                      std::is_lvalue_reference_v<Reference>) {
            return std::addressof(**position_);
        } else {
            made_ = **position_;
            return &made_;
        }
    }

    void meet() {
        current_ = own_batch();
        const bool has_own = current_ != nullptr;
        detail::mpi::Channel& channel = *channel_;
        const detail::mpi::Channel::Turn turn(channel);
        const auto [last_with_data, some_lack_data] = channel.agree(
            {"taking its next batch"}, {has_own ? channel.rank() : -1, has_own ? 0 : 1});
        channel.is_idle = last_with_data >= 0 && !has_own;
        if (last_with_data < 0 || some_lack_data == 0) return;

        detail::mpi::or_end_job([&, donor = static_cast<int>(last_with_data)] {
            if (channel.rank() == donor) stand_in_ = *current_;
            detail::mpi::make_stand_in(channel, donor, stand_in_);
        });
        if (!has_own) current_ = &stand_in_;
    }

    std::shared_ptr<detail::mpi::Channel> channel_;
    Batches batches_;
    std::optional<std::ranges::iterator_t<Batches>> position_;
    const Batch* current_ = nullptr;
    Batch made_{};
    Batch stand_in_{};
};

/// This rank's batches, and then empty ones for as long as another rank of the Session has any. So
/// every rank takes the same number of steps, and no example is dropped or repeated. Where a
/// batch's type fixes its rows it cannot be empty, and the rank's averages give it no weight.
///
/// Every rank iterates over one, and leaves the loop at the same step. `fit` does this by itself.
template <auto... Roots, std::ranges::input_range Batches>
    requires std::semiregular<std::ranges::range_value_t<Batches>>
[[nodiscard]] Lockstep<Batches> in_lockstep(Session<Roots...>& session, Batches&& batches) {
    return {detail::mpi::channel_of(session), std::forward<Batches>(batches)};
}

}  // namespace weft::mpi
