#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <weft/mpi/library.hpp>
#include <weft/mpi/topic.hpp>

// MPI pairs collectives by their order alone, so ranks that differ would hang or mix up their data.
// Therefore all that weft does together starts with a handshake, one small all-reduce that is the
// same whatever follows. A rank that leaves answers one more, and so nobody waits for it in vain.

namespace weft::detail::mpi {

/// weft's private copy of a communicator. A failure within MPI ends the job.
class Channel {
public:
    /// Two numbers that ride on a handshake. Each rank learns the largest of each.
    using Notes = std::array<std::int64_t, 2>;

    /// The right to use a channel, which all members but the constant ones need.
    class Turn {
    public:
        explicit Turn(Channel& channel) : channel_(channel) {
            require_usable();
            if (channel.has_left_)
                throw FailedPreconditionError("weft: this communicator has been freed");
            if (channel.is_taken_.exchange(true, std::memory_order_acquire)) {
                throw FailedPreconditionError(
                    "weft: another call is using this communicator; calls that run at the same "
                    "time need one each");
            }
        }

        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn() { channel_.is_taken_.store(false, std::memory_order_release); }

    private:
        Channel& channel_;
    };

    /// Waits for every rank of `original`.
    explicit Channel(MPI_Comm original) {
        const auto duplicate = [&](MPI_Request* request) {
            return MPI_Comm_idup(original, &handle_, request);
        };
        if (complete(duplicate) != MPI_SUCCESS)
            throw ResourceExhaustedError("weft: MPI cannot duplicate this communicator");
        serialized([this] {
            MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
            MPI_Comm_rank(handle_, &rank_);
            MPI_Comm_size(handle_, &size_);
        });
    }

    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() = default;

    [[nodiscard]] MPI_Comm handle() const noexcept { return handle_; }
    [[nodiscard]] int rank() const noexcept { return rank_; }
    [[nodiscard]] int size() const noexcept { return size_; }

    /// This rank has run out of data, and its batch only stands in for one. It needs no turn.
    std::atomic<bool> is_idle{false};

    /// Starts a handshake. `settle` must come before any other collective.
    void announce(Topic topic, Notes notes = {}) noexcept {
        topic_ = std::move(topic);
        const auto id = static_cast<std::int64_t>(topic_.id());
        post({.id = id, .complement = ~id, .remaining_rank = rank_, .notes = notes});
    }

    /// Lets MPI work on the handshake, and says whether it is still under way.
    bool is_calling() noexcept { return !are_done({&request_, 1}); }

    /// Waits for the handshake. If the topics differ, every rank throws the same
    /// `FailedPreconditionError`. If a rank has left, the job ends.
    Notes settle() {
        wait_for({&request_, 1});
        if (all_.departed_rank != nobody) end_job_for_departed_rank();
        if (all_.id != ~all_.complement) throw FailedPreconditionError(difference());
        return all_.notes;
    }

    Notes agree(Topic topic, Notes notes = {}) {
        announce(std::move(topic), notes);
        return settle();
    }

    /// Answers a last handshake, without waiting. Repeating it does nothing.
    void leave() noexcept {
        if (std::exchange(has_left_, true)) return;
        // The others may end the job at once, and what this rank printed tells why.
        static_cast<void>(std::fflush(nullptr));
        post({.departed_rank = rank_});
    }

    /// Frees the copy, if by now every rank has left. If one has not, the job ends.
    bool try_close() noexcept {
        if (!has_left_ || is_calling()) return false;
        if (all_.remaining_rank != nobody) end_job_for_departed_rank();
        serialized([this] { MPI_Comm_free(&handle_); });
        return true;
    }

    template <class T>
    void sum(const T* own, T* total, Index count) const {
        const int each = checked_count(count);
        complete([&](MPI_Request* request) {
            return MPI_Iallreduce(own == total ? MPI_IN_PLACE : own, total, each, datatype<T>(),
                                  MPI_SUM, handle_, request);
        });
    }

    template <class T>
    void gather(const T* own, T* all, Index count) const {
        const int each = checked_count(count);
        complete([&](MPI_Request* request) {
            return MPI_Iallgather(own, each, datatype<T>(), all, each, datatype<T>(), handle_,
                                  request);
        });
    }

    /// Of any length.
    void broadcast(std::span<std::byte> bytes, int root) const noexcept {
        constexpr std::size_t piece = std::size_t{1} << 30U;
        for (std::size_t at = 0; at < bytes.size(); at += piece) {
            const auto count = static_cast<int>(std::min(piece, bytes.size() - at));
            complete([&](MPI_Request* request) {
                return MPI_Ibcast(bytes.data() + at, count, MPI_BYTE, root, handle_, request);
            });
        }
    }

    template <class T>
    [[nodiscard]] T value_from(int root, T value) const noexcept {
        broadcast(std::as_writable_bytes(std::span(&value, 1)), root);
        return value;
    }

    [[nodiscard]] std::string text_from(int root, std::string text) const {
        text.resize(value_from(root, text.size()));
        broadcast(std::as_writable_bytes(std::span(text)), root);
        return text;
    }

private:
    static constexpr std::int64_t nobody = -1;

    /// Reduced to the largest of each number. That of the complements gives the smallest id.
    struct Answer {
        std::int64_t id = 0;
        std::int64_t complement = 0;
        std::int64_t departed_rank = nobody;
        std::int64_t remaining_rank = nobody;
        Notes notes{};
    };

    void post(const Answer& answer) noexcept {
        own_ = answer;
        serialized([this] {
            MPI_Iallreduce(&own_, &all_, sizeof(Answer) / sizeof(std::int64_t), MPI_INT64_T,
                           MPI_MAX, handle_, &request_);
        });
    }

    [[nodiscard]] std::string difference() const {
        std::vector<std::int64_t> ids(static_cast<std::size_t>(size_));
        gather(&own_.id, ids.data(), 1);
        const auto other = static_cast<int>(
            std::adjacent_find(ids.begin(), ids.end(), std::not_equal_to{}) - ids.begin() + 1);
        const std::string facts = topic_.facts();
        const std::string of_first = text_from(0, facts);
        return first_difference(of_first, text_from(other, facts), other);
    }

    [[noreturn]] void end_job_for_departed_rank() const noexcept {
        // One rank reports it. The launcher ends the others before they can bury its message.
        if (rank_ != all_.remaining_rank) std::this_thread::sleep_for(std::chrono::seconds(5));
        end_job(
            str_cat(
                {"weft: rank ", all_.departed_rank, " has left while rank ", all_.remaining_rank,
                 " is ", rank_ == all_.remaining_rank ? topic_.activity : "waiting for it",
                 ". It failed, or it ran out of batches: weft::mpi::in_lockstep evens those out"})
                .c_str());
    }

    MPI_Comm handle_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 1;
    std::atomic<bool> is_taken_{false};
    bool has_left_ = false;

    Topic topic_;
    Answer own_;
    Answer all_;
    MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace weft::detail::mpi
