#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include <weft/mpi/channel.hpp>

namespace weft::detail::mpi {

/// The one channel of each communicator in use. Through attributes, MPI tells when a communicator
/// is freed and when it is finalized itself, even if the host program does that. Thread-safe.
class OpenChannels {
public:
    using Clock = std::chrono::steady_clock;

    /// Never destroyed, since MPI may be finalized while the program exits.
    static OpenChannels& instance() {
        static auto* const only = new OpenChannels;
        return *only;
    }

    /// The first time for a communicator, it waits for all its ranks.
    static std::shared_ptr<Channel> of(MPI_Comm communicator) {
        require_usable();
        OpenChannels& open = instance();
        if (auto known = open.find(communicator)) return known;
        const Opening opening(open, communicator);
        if (auto just_added = open.find(communicator)) return just_added;
        return open.add(communicator);
    }

    /// Leaves every channel, and says whether all other ranks had done so by the deadline.
    bool close_all(Clock::time_point deadline = Clock::time_point::max()) noexcept {
        const std::lock_guard guard(mutex_);
        for (const Entry& entry : entries_) entry.channel->leave();
        for (drop_closed(); !entries_.empty(); drop_closed()) {
            if (Clock::now() > deadline) return false;
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
        return true;
    }

private:
    struct Entry {
        MPI_Comm original = MPI_COMM_NULL;  ///< Null once freed, as MPI reuses handles.
        std::shared_ptr<Channel> channel;
    };

    /// One thread's sole right to duplicate a communicator. MPI could not pair two attempts.
    class Opening {
    public:
        Opening(OpenChannels& open, MPI_Comm communicator)
            : open_(open), communicator_(communicator) {
            std::unique_lock guard(open.mutex_);
            open.opened_.wait(guard, [&] { return open.opening_.insert(communicator).second; });
        }

        Opening(const Opening&) = delete;
        Opening& operator=(const Opening&) = delete;

        ~Opening() {
            const std::lock_guard guard(open_.mutex_);
            open_.opening_.erase(communicator_);
            open_.opened_.notify_all();
        }

    private:
        OpenChannels& open_;
        MPI_Comm communicator_;
    };

    OpenChannels() noexcept {
        serialized([this] {
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &on_free, &free_key_, nullptr);
            int finalize_key = MPI_KEYVAL_INVALID;
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &on_finalize, &finalize_key, nullptr);
            MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, this);
        });
    }

    std::shared_ptr<Channel> find(MPI_Comm communicator) {
        if (communicator == MPI_COMM_NULL)
            throw InvalidArgumentError("weft: the communicator is MPI_COMM_NULL");
        const std::lock_guard guard(mutex_);
        for (const Entry& entry : entries_) {
            if (entry.original == communicator) return entry.channel;
        }
        return nullptr;
    }

    std::shared_ptr<Channel> add(MPI_Comm communicator) {
        int joins_two_groups = 0;
        serialized([&] { MPI_Comm_test_inter(communicator, &joins_two_groups); });
        if (joins_two_groups != 0)
            throw InvalidArgumentError("weft: an intercommunicator cannot be used for training");

        auto channel = std::make_shared<Channel>(communicator);
        serialized([&] { MPI_Comm_set_attr(communicator, free_key_, this); });
        const std::lock_guard guard(mutex_);
        drop_closed();
        entries_.push_back({communicator, channel});
        return channel;
    }

    void drop_closed() noexcept {
        std::erase_if(entries_, [](const Entry& entry) { return entry.channel->try_close(); });
    }

    static int on_free(MPI_Comm communicator, int, void* open, void*) noexcept {
        OpenChannels& self = *static_cast<OpenChannels*>(open);
        const std::lock_guard guard(self.mutex_);
        for (Entry& entry : self.entries_) {
            if (entry.original != communicator) continue;
            entry.original = MPI_COMM_NULL;
            // The others would end the job before a handler could print the exception.
            if (std::uncaught_exceptions() == 0) entry.channel->leave();
        }
        return MPI_SUCCESS;
    }

    /// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works.
    static int on_finalize(MPI_Comm, int, void* open, void*) noexcept {
        static_cast<OpenChannels*>(open)->close_all();
        return MPI_SUCCESS;
    }

    std::mutex mutex_;
    std::vector<Entry> entries_;
    std::set<MPI_Comm> opening_;
    std::condition_variable opened_;
    int free_key_ = MPI_KEYVAL_INVALID;
};

}  // namespace weft::detail::mpi
