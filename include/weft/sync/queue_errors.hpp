#pragma once

#include <cstddef>
#include <exception>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/core/queue_terms.hpp>
#include <weft/sync/queue_core.hpp>
#include <weft/sync/wait.hpp>

// How a request that was not served is reported. `title` is such as "queue 'examples'".

namespace weft::detail {

template <class Cause>
struct [[gnu::visibility("default")]] PartlyEnqueued : Cause, PartialEnqueue {
    PartlyEnqueued(const std::string& message, const Put& put)
        : Cause(message + "; " + std::to_string(put.landed) + " of its " +
                std::to_string(put.count) + " elements went in"),
          PartialEnqueue{static_cast<std::size_t>(put.landed)} {}
};

template <class Cause>
[[noreturn]] void throw_about(const Put& put, const std::string& message) {
    if (put.landed > 0) throw PartlyEnqueued<Cause>(message, put);
    throw Cause(message);
}

[[noreturn]] inline void throw_interrupted(Wake wake, const std::string& waited_for,
                                           const Put& put) {
    const std::string message = interruption_message(wake, waited_for);
    if (wake == Wake::deadline) throw_about<DeadlineExceededError>(put, message);
    throw_about<CancelledError>(put, message);
}

[[noreturn]] inline void throw_closed(const std::string& title, const Put& put) {
    throw_about<CancelledError>(put, "weft: cannot enqueue, since " + title + " is closed");
}

/// The error that a producer left in the queue, or else `OutOfRangeError`.
[[noreturn]] inline void throw_ended(const std::string& title, QueueCore& queue, const Take& take) {
    if (const std::exception_ptr failure = queue.failure()) std::rethrow_exception(failure);
    const bool wants_many = take.count > 1 && !take.accepts_fewer;
    throw OutOfRangeError(
        "weft: " + title + " is closed and " +
        (wants_many ? "has fewer than " + std::to_string(take.count) + " elements" : "empty"));
}

}  // namespace weft::detail
