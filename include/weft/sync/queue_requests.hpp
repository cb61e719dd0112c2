#pragma once

#include <atomic>
#include <cstdint>

#include <weft/core/index.hpp>
#include <weft/sync/wait.hpp>

// What a caller asks of a queue. A request lives on its caller's stack. Whichever thread makes it
// possible carries it out and signals the caller, so one caller can wait on several queues at once.

namespace weft::detail {

enum class Outcome : std::uint8_t {
    idle,     ///< The queue does not know the request.
    waiting,  ///< Until this changes or is withdrawn, only the queue may touch the request.
    done,
    closed,
};

/// Whether a request that cannot be served at once waits, or goes back to `idle`.
enum class Blocking : std::uint8_t { yes, no };

struct QueueRequest {
    Waiter* waiter = nullptr;
    Index count = 0;
    std::atomic<Outcome> state{Outcome::idle};
    bool is_watched = false;  ///< Its caller has gone on, and needs a signal.

    [[nodiscard]] Outcome outcome() const noexcept { return state.load(std::memory_order_acquire); }
};

/// Enqueues `count` items, which are moved from as they land.
struct Put : QueueRequest {
    Put* next = nullptr;
    void* items = nullptr;
    Index landed = 0;
};

/// Claims room for `count` items that are yet to be computed. It waits as a `Put` without
/// items. It may be `done` with no room held, if the items can only enter piece by piece. A
/// cancelling close turns `done` into `closed`, but leaves it the room.
struct Reservation : Put {
    Index held = 0;
    bool is_holder = false;
};

/// Dequeues `count` items, constructing them in `slots`. Unless it is `done`, none is left there.
struct Take : QueueRequest {
    Take* next = nullptr;
    void* slots = nullptr;
    Index taken = 0;

    bool accepts_fewer = false;    ///< A closed queue may give it a short batch.
    bool is_claim = false;         ///< The items may come back, until they are consumed.
    bool heeds_claims = true;      ///< The end of a closed queue waits for other callers' claims.
    Reservation* keeps = nullptr;  ///< Gets the room that the items leave, ahead of other waiters.
};

}  // namespace weft::detail
