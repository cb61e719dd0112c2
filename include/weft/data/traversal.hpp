#pragma once

#include <exception>
#include <optional>
#include <stop_token>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/linked_stop.hpp>
#include <weft/sync/fork.hpp>

namespace weft::detail::pipeline {

/// Where an iterator stands in its pass. It asks for an element only when that is looked at, and
/// keeps a failed element's error in its position. No template, so that all chains share this code.
class Traversal {
public:
    Traversal(const Traversal&) = delete;
    Traversal& operator=(const Traversal&) = delete;
    virtual ~Traversal() = default;

    /// Leaks one whose threads stayed behind in a fork, as they may have half changed any stage.
    struct Delete {
        void operator()(const Traversal* traversal) const noexcept {
            if (!traversal->has_lost_threads_) delete traversal;
        }
    };

    void after_fork() noexcept {
        has_lost_threads_ = has_started_;
        if (has_lost_threads_) stop_.after_fork();
    }

    [[nodiscard]] bool at_end() {
        if (position_ == Position::unread) read();
        return position_ == Position::end;
    }

    /// Throws unless there is a good element at this position.
    void require_element() {
        if (at_end() || error_) raise();
    }

    /// Stepping over an error that has not been raised throws it, so that none goes unnoticed.
    void advance() {
        if (at_end()) return;
        position_ = Position::unread;
        if (error_) leave_error();
    }

protected:
    Traversal(const std::stop_token& outer_stop, bool has_threads) : stop_(outer_stop) {
        if (has_threads) at_fork_.emplace(this);
    }

    [[nodiscard]] const std::stop_token& stop_token() const noexcept { return stop_.token(); }

    /// Stops all the chain's threads, without waiting for them. No more elements are asked for.
    void finish() noexcept {
        is_finished_ = true;
        stop_.request();
    }

private:
    enum class Position { unread, read, end };

    /// Makes the next element the current one. False at the end.
    virtual bool produce() = 0;

    [[gnu::noinline]] void read() {
        position_ = Position::read;
        has_started_ = true;
        try {
            if (has_lost_threads_ && !is_finished_) [[unlikely]] {
                refuse_in_child();
            }
            if (!is_finished_ && produce()) return;
            position_ = Position::end;
            finish();
        } catch (const SourceFailure& failure) {
            error_ = failure.cause;
        } catch (...) {
            error_ = std::current_exception();
            if (ends_pass(error_)) finish();
        }
    }

    [[noreturn, gnu::cold]] void refuse_in_child() {
        finish();
        throw FailedPreconditionError(
            "weft: the threads of this pass over a dataset stayed in the parent when the process "
            "forked; start a new pass");
    }

    [[noreturn]] void raise() {
        if (!error_) throw OutOfRangeError("weft: the dataset has no more elements");
        was_raised_ = true;
        std::rethrow_exception(error_);
    }

    [[gnu::cold]] void leave_error() {
        const std::exception_ptr error = std::exchange(error_, nullptr);
        if (!std::exchange(was_raised_, false)) std::rethrow_exception(error);
    }

    LinkedStop stop_;
    std::exception_ptr error_;
    Position position_ = Position::unread;
    bool was_raised_ = false;
    bool is_finished_ = false;
    bool has_started_ = false;
    bool has_lost_threads_ = false;
    std::optional<AtFork> at_fork_;
};

}  // namespace weft::detail::pipeline
