#pragma once

#include <optional>
#include <string>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/sync/queue_core.hpp>
#include <weft/sync/queue_errors.hpp>
#include <weft/sync/queue_requests.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// Makes a queue's requests into calls that block and raise. Knows nothing of the element type, so
/// that it is compiled once. Thread-safe.
class QueueCalls {
public:
    /// What a call does if it cannot be served at once.
    struct WaitMode {
        WaitLimits limits{};
        Blocking blocking = Blocking::yes;
        bool raises_on_timeout = true;
    };

    /// A dequeue: `count` items are to be constructed in `slots`.
    struct Order {
        void* slots;
        Index count;
        bool accepts_fewer = false;
        /// Work on the items that can fail. If it throws, they go back into the queue.
        void (*prepare)(void* slots, Index count) = nullptr;
    };

    QueueCalls(QueueCore& core, std::string name) noexcept : core_(core), name_(std::move(name)) {}

    static std::string title_of(const std::string& name) {
        return name.empty() ? "an unnamed queue" : "queue '" + name + "'";
    }

    const std::string& name() const noexcept { return name_; }

    /// Moves from `items` as they land. False if the call gave up.
    bool put(void* items, Index count, const WaitMode& mode) const {
        Waiter waiter(mode.limits);
        Put request;
        request.waiter = &waiter;
        request.items = items;
        request.count = count;
        core_.post(request, mode.blocking);
        const Wake wake = await(request);
        if (request.outcome() == Outcome::done) [[likely]] {
            return true;
        }
        if (request.outcome() == Outcome::closed) throw_closed(title_of(name_), request);
        if (gives_up_quietly(wake, mode)) return false;
        throw_interrupted(wake, "room for " + elements(count) + " in " + title_of(name_), request);
    }

    /// How many items came, or nothing if the call gave up.
    std::optional<Index> take(const Order& order, const WaitMode& mode) const {
        Waiter waiter(mode.limits);
        Take request;
        request.waiter = &waiter;
        request.slots = order.slots;
        request.count = order.count;
        request.accepts_fewer = order.accepts_fewer;
        request.is_claim = order.prepare != nullptr;
        core_.post(request, mode.blocking);
        const Wake wake = await(request);
        if (request.outcome() == Outcome::done) [[likely]] {
            if (request.is_claim) prepare_and_consume(request, order);
            return request.taken;
        }
        if (request.outcome() == Outcome::closed) throw_ended(title_of(name_), core_, request);
        if (gives_up_quietly(wake, mode)) return std::nullopt;
        throw_interrupted(wake, elements(order.count) + " from " + title_of(name_));
    }

private:
    static std::string elements(Index count) {
        return count == 1 ? "an element" : std::to_string(count) + " elements";
    }

    static bool gives_up_quietly(Wake wake, const WaitMode& mode) noexcept {
        return wake == Wake::signalled || (wake == Wake::deadline && !mode.raises_on_timeout);
    }

    /// Returns once the request is out of the queue's hands, with the interruption if one won.
    Wake await(auto& request) const {
        while (request.outcome() == Outcome::waiting) {
            const Wake wake = request.waiter->sleep();
            if (wake != Wake::signalled && core_.withdraw(request)) return wake;
        }
        return Wake::signalled;
    }

    void prepare_and_consume(Take& claim, const Order& order) const {
        try {
            order.prepare(claim.slots, claim.taken);
        } catch (...) {
            core_.renounce(claim);
            throw;
        }
        core_.consume(claim);
    }

    QueueCore& core_;
    std::string name_;
};

/// As a member of a class template, this would crash GCC 16.
inline constexpr QueueCalls::WaitMode without_waiting{.blocking = Blocking::no};

}  // namespace weft::detail
