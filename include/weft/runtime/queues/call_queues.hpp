#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <span>
#include <string>

#include <weft/runtime/queues/call_spec.hpp>
#include <weft/runtime/queues/queue_transfer.hpp>
#include <weft/runtime/resources.hpp>

namespace weft::detail {

/// How long a dequeue waits on a queue whose runner nobody has started.
inline constexpr std::chrono::seconds runner_start_limit{2};

/// All that one call has asked of queues, by the numbers of its events. However the call ends,
/// this gives back whatever it has claimed and not consumed.
class CallQueues {
public:
    CallQueues(Resources& resources, const CallSpec& spec, std::span<QueueTransfer> transfers,
               const WaitLimits& limits) noexcept
        : resources_(resources), spec_(spec), transfers_(transfers), waiter_(limits) {
        for (std::size_t e = 0; e < transfers_.size(); ++e) {
            if (spec.events[e].role != Role::enter)
                transfers_[e].attach(resources.queue(spec.events[e].queue), waiter_);
        }
    }

    CallQueues(const CallQueues&) = delete;
    CallQueues& operator=(const CallQueues&) = delete;

    ~CallQueues() {
        for (const int e : members(putting_)) at(e).core().withdraw(at(e).put);
        for (const int e : members(published_)) {
            if (at(e).put.landed > 0) consume(stage_of(e).needs.events);
        }
        // Backwards, so that elements from one queue regain their order.
        for (Mask left = taking_ | claimed_; left != 0; left ^= std::bit_floor(left)) {
            QueueTransfer& dequeue = at(std::countr_zero(std::bit_floor(left)));
            dequeue.core().renounce(dequeue.take);
        }
        release_rooms(kept_ | reserved_);
        for (const int e : members(used_)) at(e).recycle();
    }

    /// The traffic of an event, whose elements are recycled when the call ends.
    QueueTransfer& use(int event) noexcept {
        used_ |= bit(event);
        return at(event);
    }

    void post_takes(Mask dequeues) {
        // A dequeue posted later could wait for a claim whose holder waits for one of ours.
        const bool heeds_claims = (taking_ | claimed_) == 0;
        const auto together = post_together(dequeues);
        for (const int e : members(dequeues)) {
            at(e).take.heeds_claims = heeds_claims;
            if (const int room = event(e).room; room != none) {
                at(e).take.keeps = &at(room).room;
                kept_ |= bit(room);
            }
            taking_ |= bit(e);
            at(e).core().post(at(e).take);
        }
    }

    /// Claims the room for some enqueues. `has_room` tells when it is all there.
    void reserve(Mask enqueues) {
        const Mask rooms = rooms_of(enqueues);
        const bool has_kept = (kept_ & rooms) != 0;
        kept_ &= ~rooms;
        reserved_ |= rooms;
        post_rooms(rooms, enqueues);
        // Kept room was not got in turn, so holding it during a wait could deadlock.
        if (has_kept && !std::has_single_bit(rooms) && !has_room(enqueues)) {
            for (const int e : members(rooms)) at(e).core().release(at(e).room);
            post_rooms(rooms, enqueues);
        }
    }

    /// Throws if one of the queues was closed.
    [[nodiscard]] bool has_room(Mask enqueues) const {
        bool all = true;
        for (const int e : members(rooms_of(enqueues) & reserved_)) {
            const Outcome outcome = at(e).room.outcome();
            if (outcome == Outcome::closed) throw_closed(at(e).queue().title(), at(e).put);
            all = all && outcome == Outcome::done;
        }
        return all;
    }

    [[nodiscard]] bool has_kept_room(Mask enqueues) const noexcept {
        return (kept_ & enqueues) != 0;
    }

    void publish(Mask enqueues) {
        for (const int e : members(enqueues)) {
            const int room = event(e).room;
            published_ |= bit(e);
            at(e).core().post(at(e).put, Blocking::yes,
                              contains(reserved_, bit(room)) ? &at(room).room : nullptr);
            putting_ |= bit(e);
        }
        release_rooms(reserved_ & enqueues);
    }

    /// The dequeues and enqueues that were served since the last look. Throws if one never will be.
    Mask collect() {
        Mask served = 0;
        for (const int e : members(taking_)) {
            const Outcome outcome = at(e).take.outcome();
            if (outcome == Outcome::closed)
                throw_ended(at(e).queue().title(), at(e).core(), at(e).take);
            if (outcome == Outcome::done) served |= bit(e);
        }
        for (const int e : members(putting_)) {
            const Outcome outcome = at(e).put.outcome();
            if (outcome == Outcome::closed) throw_closed(at(e).queue().title(), at(e).put);
            if (outcome == Outcome::done) served |= bit(e);
        }
        claimed_ |= taking_ & served;
        taking_ &= ~served;
        putting_ &= ~served;
        return served;
    }

    /// Makes the claims among some events final.
    void consume(Mask events) noexcept {
        for (const int e : members(claimed_ & events)) at(e).core().consume(at(e).take);
        claimed_ &= ~events;
    }

    /// Call before any wait: no room is held for a step that cannot run yet.
    void release_kept_room() noexcept {
        for (const int e : members(kept_)) at(e).core().release(at(e).room);
    }

    /// Blocks until a request may have been served. Throws if the wait is cut short.
    void sleep() {
        release_kept_room();
        const Wake wake = waiter_.sleep(check_runners());
        if (wake != Wake::signalled) give_up(wake);
    }

private:
    [[nodiscard]] QueueTransfer& at(int e) const noexcept {
        return transfers_[static_cast<std::size_t>(e)];
    }
    [[nodiscard]] const EventSpec& event(int e) const noexcept {
        return spec_.events[static_cast<std::size_t>(e)];
    }
    [[nodiscard]] const Stage& stage_of(int e) const noexcept {
        return spec_.stages[static_cast<std::size_t>(event(e).stage)];
    }

    /// Two calls that each wait on several queues then wait in the same order in all of them, and
    /// so cannot each hold what the other lacks.
    [[nodiscard]] std::unique_lock<std::mutex> post_together(Mask requests) const {
        if (std::has_single_bit(requests)) return {};
        return std::unique_lock(resources_.posting());
    }

    [[nodiscard]] Mask rooms_of(Mask enqueues) const noexcept {
        Mask rooms = 0;
        for (const int e : members(enqueues)) rooms |= bit(event(e).room);
        return rooms;
    }

    void post_rooms(Mask rooms, Mask enqueues) {
        const auto together = post_together(rooms);
        for (const int room : members(rooms)) {
            Index count = 0;
            for (const int e : members(enqueues))
                count += event(e).room == room ? at(e).put.count : 0;
            at(room).core().reserve(at(room).room, count);
        }
    }

    void release_rooms(Mask rooms) noexcept {
        for (const int e : members(rooms)) {
            const bool is_used_up = !contains(kept_, bit(e)) && contains(published_, bit(e)) &&
                                    at(e).room.outcome() == Outcome::idle;
            if (!is_used_up) at(e).core().release(at(e).room);
        }
        reserved_ &= ~rooms;
    }

    /// When to look again for a runner that was not started.
    Clock::time_point check_runners() {
        for (const int e : members(taking_)) {
            if (!at(e).queue().awaits_runner) continue;
            const Clock::time_point now = Clock::now();
            if (runner_due_ == Clock::time_point{}) runner_due_ = now + runner_start_limit;
            if (now < runner_due_) return runner_due_;
            if (at(e).take.outcome() != Outcome::waiting) continue;
            throw FailedPreconditionError(
                "weft: a dequeue has waited " + std::to_string(runner_start_limit.count()) +
                " s on " + at(e).queue().title() +
                ", whose runner was never started; call session.start_queue_runners(coord)");
        }
        return Clock::time_point::max();
    }

    /// Returns only if everything was served after all, which the caller must then learn.
    void give_up(Wake wake) {
        const std::string waited_for = describe_waits();
        for (const int e : members(putting_)) {
            if (at(e).core().withdraw(at(e).put)) throw_interrupted(wake, waited_for, at(e).put);
        }
        if (waited_for.empty() || (taking_ | reserved_) == 0) return;
        // An element that arrives at the last moment is kept, since returning it could reorder.
        if (reserved_ == 0 && std::has_single_bit(taking_)) {
            QueueTransfer& dequeue = at(std::countr_zero(taking_));
            if (!dequeue.core().withdraw(dequeue.take)) return;
        }
        for (const int e : members(wake == Wake::coordinator ? taking_ : 0)) {
            if (const std::exception_ptr failure = at(e).core().failure())
                std::rethrow_exception(failure);
        }
        throw_interrupted(wake, waited_for);
    }

    [[nodiscard]] std::string describe_waits() const {
        std::string text;
        const auto add = [&](int e, const QueueRequest& request, const char* one,
                             const char* many) {
            if (request.outcome() != Outcome::waiting) return;
            if (!text.empty()) text += " and ";
            text += (request.count == 1 ? one : many + std::to_string(request.count)) +
                    std::string(" in ") + at(e).queue().status().to_string();
        };
        for (const int e : members(taking_)) add(e, at(e).take, "an element", "a batch of ");
        for (const int e : members(reserved_)) add(e, at(e).room, "room", "room for ");
        for (const int e : members(putting_)) add(e, at(e).put, "room", "room for ");
        return text;
    }

    Resources& resources_;
    const CallSpec& spec_;
    std::span<QueueTransfer> transfers_;
    Waiter waiter_;
    Clock::time_point runner_due_{};

    Mask used_ = 0;
    Mask taking_ = 0;
    Mask claimed_ = 0;
    Mask kept_ = 0;  ///< The rooms that a dequeue may have added to.
    Mask reserved_ = 0;
    Mask putting_ = 0;
    Mask published_ = 0;
};

}  // namespace weft::detail
