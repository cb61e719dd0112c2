#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <limits>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/sync/queue_fast_path.hpp>
#include <weft/sync/queue_requests.hpp>

namespace weft::detail {

enum class Closing : std::uint8_t { open, drain, cancel };

struct QueueRules {
    Index capacity = -1;         ///< Negative for no limit; never zero.
    Index floor = 0;             ///< While open, a dequeue leaves at least so many behind.
    bool whole_batches = false;  ///< A batch is taken at once, and not as its items arrive.
};

struct QueueCounts {
    Index size = 0;
    Index capacity = -1;
    Index claimed = 0;  ///< Items that calls have taken and may still return.
    int waiting_dequeues = 0;
    int waiting_enqueues = 0;
    bool is_closed = false;
};

/// The rules of every kind of queue: who is served when. A derived class keeps the items.
/// Everything here is thread-safe, and nothing waits but for the queue's own short lock.
class QueueCore {
public:
    QueueCore(const QueueCore&) = delete;
    QueueCore& operator=(const QueueCore&) = delete;
    virtual ~QueueCore() = default;

    void post(Take& take, Blocking blocking = Blocking::yes) noexcept {
        if (take.count == 0 && !take.is_claim) return settle(take, Outcome::done);
        const Exclusive guard(*this);
        if (take.count == 0) return complete(take, 0);
        settle(take, Outcome::waiting);
        takes_.push_back(take);
        serve();
        if (take.outcome() != Outcome::waiting) return;
        take.is_watched = true;
        if (blocking == Blocking::no) give_back(take);
    }

    /// Uses what `room` holds, if that is enough. If it throws for want of memory, nothing changes.
    void post(Put& put, Blocking blocking = Blocking::yes, Reservation* room = nullptr) {
        if (put.count == 0) return settle(put, Outcome::done);
        const Exclusive guard(*this);
        if (room != nullptr && room->held >= put.count) return land_in(*room, put);
        const bool came_first = room != nullptr && room->is_holder && closing_ == Closing::drain;
        if (closing_ != Closing::open && !came_first) return settle(put, Outcome::closed);
        provide_for(put.count);
        // Giving up must not leave half a batch behind.
        if (blocking == Blocking::no && (!puts_.empty() || put.count > free_room())) return;
        add_waiter(put);
    }

    /// Asks for `count` places, towards which those that the room has kept count.
    void reserve(Reservation& room, Index count) {
        const Exclusive guard(*this);
        provide_for(count);
        const Index kept = room.held;
        let_go(room);
        room.count = count;
        room.is_watched = false;
        if (count > 0 && closing_ != Closing::open) {
            settle(room, Outcome::closed);
        } else if (count <= kept || (kept > 0 && count <= free_room())) {
            hold(room, count);
            settle(room, Outcome::done);
        } else {
            return add_waiter(room);
        }
        serve();
    }

    /// Takes a request off the wait list, and puts its items back at the front. False if it is too
    /// late for that: the request is done, or has met the end.
    bool withdraw(Take& take) noexcept {
        const Exclusive guard(*this);
        if (take.outcome() != Outcome::waiting) return false;
        give_back(take);
        return true;
    }

    /// The same, but a claim that was served goes back too.
    void renounce(Take& claim) noexcept {
        const Exclusive guard(*this);
        if (claim.outcome() == Outcome::waiting || claim.outcome() == Outcome::done)
            give_back(claim);
    }

    /// False if the request no longer waits. What has landed stays.
    bool withdraw(Put& put) noexcept {
        const Exclusive guard(*this);
        if (put.outcome() != Outcome::waiting) return false;
        remove_waiter(put);
        settle(put, Outcome::idle);
        serve();
        return true;
    }

    /// Stops waiting, or gives up whatever room is left.
    void release(Reservation& room) noexcept {
        const Exclusive guard(*this);
        if (room.outcome() == Outcome::waiting) remove_waiter(room);
        let_go(room);
        settle(room, Outcome::idle);
        serve();
    }

    /// Ends a claim for good. The items stay in its slots.
    void consume(Take& claim) noexcept {
        const Exclusive guard(*this);
        claims_.erase(claim);
        claimed_ -= claim.taken;
        settle(claim, Outcome::idle);
        serve();
    }

    /// A cancelling close may follow a draining one. If the first close brings a `failure`,
    /// consumers get it in place of the end.
    void close(Closing how, std::exception_ptr failure = nullptr) noexcept {
        const Exclusive guard(*this);
        if (closing_ == Closing::open) failure_ = std::move(failure);
        closing_ = std::max(closing_, how);
        if (how == Closing::cancel) cancel_producers();
        serve();
    }

    void set_capacity(Index capacity) noexcept {
        const Exclusive guard(*this);
        rules_.capacity = capacity;
        serve();
    }

    [[nodiscard]] std::exception_ptr failure() noexcept {
        const Exclusive guard(*this);
        return failure_;
    }

    [[nodiscard]] QueueCounts counts() noexcept {
        const Exclusive guard(*this);
        return {size_,          rules_.capacity, claimed_,
                length(takes_), length(puts_),   closing_ != Closing::open};
    }

    /// Allocates now what `count` items would need later.
    void prepare_for(Index count) {
        const Exclusive guard(*this);
        provide_for(count);
    }

    /// For a forked child, where it needs no lock: whether no call was using the queue.
    [[nodiscard]] bool was_idle() const noexcept {
        return !fast_path_.is_locked() && takes_.empty() && claims_.empty() && puts_.empty() &&
               holders_.empty();
    }

protected:
    explicit QueueCore(const QueueRules& rules) noexcept : rules_(rules) {}

    [[nodiscard]] QueueFastPath& fast_path() noexcept { return fast_path_; }

    /// Brings the store up to date with the fast path.
    void catch_up() noexcept { const Exclusive guard(*this); }

private:
    /// Holds the queue's lock. Those whom it serves are woken once it has let go.
    class Exclusive {
    public:
        explicit Exclusive(QueueCore& queue) noexcept : queue_(queue) { queue.enter(wakeups_); }
        Exclusive(const Exclusive&) = delete;
        Exclusive& operator=(const Exclusive&) = delete;
        ~Exclusive() { queue_.leave(); }

    private:
        QueueCore& queue_;
        Wakeups wakeups_;
    };

    /// Makes space for at least `total` items, and says for how many.
    virtual Index grow(Index total) = 0;
    virtual void store(void* items, Index first, Index count) noexcept = 0;
    virtual void give(void* slots, Index first, Index count) noexcept = 0;
    virtual void take_back(void* slots, Index count) noexcept = 0;
    virtual void account_for(const QueueFastPath::Counts& passed) noexcept = 0;

    [[gnu::noinline]] void enter(Wakeups& wakeups) noexcept {
        const QueueFastPath::Counts passed = fast_path_.close();
        wakeups_ = &wakeups;
        if (passed.added == 0 && passed.removed == 0) return;
        size_ += passed.added - passed.removed;
        account_for(passed);
    }

    [[gnu::noinline]] void leave() noexcept {
        wakeups_ = nullptr;
        fast_path_.reopen({.is_open = closing_ == Closing::open && takes_.empty() && puts_.empty(),
                           .size = size_,
                           .room = free_room(),
                           .space = space_ - size_ - claimed_ - reserved_});
    }

    static int length(const auto& line) noexcept {
        int count = 0;
        for (const auto* request = line.front(); request != nullptr; request = request->next)
            ++count;
        return count;
    }

    /// The request may be gone as soon as this returns.
    void settle(QueueRequest& request, Outcome outcome) noexcept {
        const auto update = [&] { request.state.store(outcome, std::memory_order_release); };
        std::exchange(request.is_watched, false) ? request.waiter->signal(update, *wakeups_)
                                                 : update();
    }

    /// Space for every item that could come in or back, so that serving a request cannot fail.
    void provide_for(Index count) {
        const Index total = size_ + claimed_ + reserved_ + pending_ + count;
        if (total > space_) space_ = grow(total);
    }

    /// A batch that is taken whole raises the limit to its own size, or it would wait for ever.
    [[nodiscard]] Index limit() const noexcept {
        if (rules_.capacity < 0) return std::numeric_limits<Index>::max();
        if (!rules_.whole_batches || takes_.empty()) return rules_.capacity;
        return std::max(rules_.capacity, takes_.front()->count);
    }

    [[nodiscard]] Index free_room() const noexcept { return limit() - size_ - reserved_; }

    void serve() noexcept {
        while (serve_take() || serve_put()) {
        }
    }

    /// Whether anything changed.
    bool serve_take() noexcept {
        if (takes_.empty()) return false;
        Take& take = *takes_.front();
        const bool is_open = closing_ == Closing::open;
        const bool no_more = !is_open && puts_.empty() && holders_.empty();
        const Index wanted = take.count - take.taken;
        const Index ready = std::clamp<Index>(size_ - (is_open ? rules_.floor : 0), 0, wanted);
        const bool completes =
            ready == wanted || (no_more && take.accepts_fewer && take.taken + ready > 0);

        if (!completes && no_more && !awaits_claims(take)) {
            takes_.erase(take);
            restore(take);
            settle(take, Outcome::closed);
            return true;
        }
        if (!completes && (ready == 0 || rules_.whole_batches)) return false;

        give(take.slots, take.taken, ready);
        take.taken += ready;
        size_ -= ready;
        claimed_ += ready;
        if (completes) {
            takes_.erase(take);
            complete(take, ready);
        }
        return true;
    }

    [[nodiscard]] bool awaits_claims(const Take& take) const noexcept {
        for (const Take* claim = claims_.front(); claim != nullptr; claim = claim->next) {
            if (claim->waiter != take.waiter) return take.heeds_claims;
        }
        return false;
    }

    void complete(Take& take, Index freed) noexcept {
        if (take.keeps != nullptr && freed > 0 && closing_ == Closing::open) {
            hold(*take.keeps, freed);
        }
        if (take.is_claim) {
            claims_.push_back(take);
        } else {
            claimed_ -= take.taken;
        }
        settle(take, Outcome::done);
    }

    void restore(Take& take) noexcept {
        take_back(take.slots, take.taken);
        size_ += take.taken;
        claimed_ -= std::exchange(take.taken, 0);
    }

    void give_back(Take& take) noexcept {
        (take.outcome() == Outcome::waiting ? takes_ : claims_).erase(take);
        restore(take);
        take.is_watched = false;
        settle(take, Outcome::idle);
        serve();
    }

    /// A batch goes in whole, unless it never could: it exceeds the capacity, or the consumers
    /// wait for it. Pieces wait until no room is held, which keeps them together.
    bool serve_put() noexcept {
        if (puts_.empty()) return false;
        Put& put = *puts_.front();
        const Index left = put.count - put.landed;
        const Index fits = std::min(left, free_room());
        const bool in_pieces = put.count > limit() || put.landed > 0 || !takes_.empty();
        if (fits < left && (fits <= 0 || !in_pieces || reserved_ > 0)) return false;

        if (put.items == nullptr) {
            remove_waiter(put);
            hold(static_cast<Reservation&>(put), fits == left ? left : 0);
        } else {
            land(put, fits);
            pending_ -= fits;
            if (fits < left) return true;
            remove_waiter(put);
        }
        settle(put, Outcome::done);
        return true;
    }

    void add_waiter(Put& put) noexcept {
        settle(put, Outcome::waiting);
        puts_.push_back(put);
        pending_ += put.count;
        serve();
        put.is_watched = put.outcome() == Outcome::waiting;
    }

    void remove_waiter(Put& put) noexcept {
        puts_.erase(put);
        pending_ -= put.count - put.landed;
    }

    void land(Put& put, Index count) noexcept {
        store(put.items, put.landed, count);
        put.landed += count;
        size_ += count;
    }

    void land_in(Reservation& room, Put& put) noexcept {
        land(put, put.count);
        room.held -= put.count;
        reserved_ -= put.count;
        if (room.held == 0) {
            let_go(room);
            settle(room, Outcome::idle);
        }
        settle(put, Outcome::done);
        serve();
    }

    void hold(Reservation& room, Index count) noexcept {
        if (!std::exchange(room.is_holder, true)) holders_.push_back(room);
        room.held += count;
        reserved_ += count;
    }

    void let_go(Reservation& room) noexcept {
        if (std::exchange(room.is_holder, false)) holders_.erase(room);
        reserved_ -= std::exchange(room.held, 0);
    }

    /// A holder may still use its room, since its step may have run. One that waits for something
    /// else learns of the close, and lets go.
    void cancel_producers() noexcept {
        while (Put* put = puts_.front()) {
            remove_waiter(*put);
            settle(*put, Outcome::closed);
        }
        for (Put* room = holders_.front(); room != nullptr; room = room->next) {
            if (room->count == 0) continue;
            room->is_watched = true;
            settle(*room, Outcome::closed);
        }
    }

    QueueFastPath fast_path_;
    Wakeups* wakeups_ = nullptr;  ///< Of the thread that holds the lock.
    QueueRules rules_;
    Closing closing_ = Closing::open;
    Index size_ = 0;
    Index claimed_ = 0;
    Index reserved_ = 0;
    Index pending_ = 0;  ///< What the requests in `puts_` have yet to bring.
    Index space_ = 0;
    IntrusiveList<Take> takes_;
    IntrusiveList<Take> claims_;
    IntrusiveList<Put> puts_;
    IntrusiveList<Put> holders_;
    std::exception_ptr failure_;
};

}  // namespace weft::detail
