#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <memory>

#include <weft/mpi/open_channels.hpp>

namespace weft {
namespace detail::mpi {

/// Starts MPI unless the host program has, and ends what it started.
class Lifetime {
public:
    explicit Lifetime(int needed_level) : is_owner_(!has_started()) {
        if (is_owner_) {
            int provided = MPI_THREAD_SINGLE;
            MPI_Init_thread(nullptr, nullptr, std::max<int>(needed_level, MPI_THREAD_SERIALIZED),
                            &provided);
        }
        require_usable();
    }

    Lifetime(const Lifetime&) = delete;
    Lifetime& operator=(const Lifetime&) = delete;

    /// No handler has printed an exception that is on its way, so the job must not end just yet.
    ~Lifetime() {
        if (!is_owner_ || ::getpid() != process_ || has_ended()) return;
        if (std::uncaught_exceptions() == exceptions_) {
            MPI_Finalize();
        } else if (std::atexit(&end_after_exception) != 0) {
            end_after_exception();
        }
    }

private:
    /// Where all ranks met the same error, each keeps its own exit status.
    static void end_after_exception() noexcept {
        if (has_ended()) return;
        const auto deadline = OpenChannels::Clock::now() + std::chrono::seconds(2);
        if (!OpenChannels::instance().close_all(deadline))
            end_job("weft: an exception left the scope of this rank's weft::mpi::World");
        MPI_Finalize();
    }

    bool is_owner_;
    ::pid_t process_ = ::getpid();  ///< A forked child is no rank, and leaves MPI to its parent.
    int exceptions_ = std::uncaught_exceptions();
};

struct CommunicatorAccess;

}  // namespace detail::mpi

namespace mpi {

/// The ranks that train together. weft talks on a private duplicate, so its messages never meet the
/// program's. Copies are cheap, and must not be used after the `MPI_Comm` is freed.
class Communicator {
public:
    /// Collective the first time for a handle: it then allocates, and blocks for all its ranks.
    explicit Communicator(MPI_Comm handle) : channel_(detail::mpi::OpenChannels::of(handle)) {}

    /// Both are thread-safe and never block.
    [[nodiscard]] int rank() const noexcept { return channel_->rank(); }
    [[nodiscard]] int size() const noexcept { return channel_->size(); }

    /// Blocks until every rank has come. Unlike `MPI_Barrier`, it ends the job if one has left.
    void barrier() const {
        const detail::mpi::Channel::Turn turn(*channel_);
        channel_->agree({"at a barrier"});
    }

private:
    friend detail::mpi::CommunicatorAccess;

    std::shared_ptr<detail::mpi::Channel> channel_;
};

/// How a `World` starts MPI.
struct WorldOptions {
    /// The least that the program needs. Less raises `FailedPreconditionError`.
    int thread_level = MPI_THREAD_SINGLE;
};

/// All the job's ranks. It starts MPI, unless that is running already, and ends what it started.
/// Every rank declares one before anything that can fail; both ends of its life block for the rest.
class World : private detail::mpi::Lifetime, public Communicator {
public:
    /// Asks for `MPI_THREAD_SERIALIZED`, and makes do with any level.
    World() : World(WorldOptions{}) {}

    explicit World(const WorldOptions& options)
        : Lifetime(options.thread_level), Communicator(MPI_COMM_WORLD) {
        const int level = options.thread_level;
        if (const int given = detail::mpi::thread_level(); given < level) {
            throw FailedPreconditionError(detail::str_cat(
                {"weft: MPI runs at thread level ", given, ", but ", level, " is needed"}));
        }
    }
};

}  // namespace mpi

namespace detail::mpi {

struct CommunicatorAccess {
    static const std::shared_ptr<Channel>& channel(
        const weft::mpi::Communicator& communicator) noexcept {
        return communicator.channel_;
    }
};

}  // namespace detail::mpi
}  // namespace weft
