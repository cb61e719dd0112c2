#pragma once

#include <cstddef>
#include <exception>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/item.hpp>
#include <weft/data/linked_stop.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// One pass as an input iterator. It owns all that it reads from, and asks for an element only when
/// that is looked at. A failed element keeps its position: `*` throws its error and `++` moves on.
template <Stage S>
class Iterator {
    using Current = Delivered<typename S::Item>;

public:
    using iterator_concept = std::input_iterator_tag;
    using value_type = std::remove_reference_t<decltype(std::declval<Current&>().get())>;
    using difference_type = std::ptrdiff_t;

    Iterator(const S& stage, const Pass& pass) : state_(std::make_unique<State>(stage, pass)) {}

    value_type& operator*() const {
        if (at_end()) throw OutOfRangeError("weft: the dataset has no more elements");
        if (state_->error) {
            state_->error_reported = true;
            std::rethrow_exception(state_->error);
        }
        return state_->current.get();
    }

    value_type* operator->() const { return &**this; }

    /// Stepping over an error that `*` has not reported throws it, so that none goes unnoticed.
    Iterator& operator++() {
        if (at_end()) return *this;
        state_->position = Position::unread;
        const std::exception_ptr error = std::exchange(state_->error, nullptr);
        if (error && !std::exchange(state_->error_reported, false)) std::rethrow_exception(error);
        return *this;
    }

    void operator++(int) { ++*this; }

    bool operator==(std::default_sentinel_t) const { return at_end(); }

private:
    enum class Position { unread, read, end };

    struct State {
        State(S description, const Pass& pass)
            : stage(std::move(description)),
              stop(pass.stop),
              cursor(stage, Pass{pass.number, stop.token()}) {}

        State(const State&) = delete;
        State& operator=(const State&) = delete;

        /// All the chain's threads hear of the stop before the first of them is joined.
        ~State() { stop.request(); }

        void read() {
            position = Position::read;
            try {
                if (!is_over && cursor.next(item)) return current.take_from(item);
                position = Position::end;
                finish();
            } catch (const SourceFailure& failure) {
                error = failure.cause;
            } catch (...) {
                error = std::current_exception();
                if (ends_pass(error)) finish();
            }
        }

        void finish() noexcept {
            is_over = true;
            stop.request();
        }

        S stage;
        LinkedStop stop;
        typename S::Cursor cursor;
        typename S::Item item{};
        Current current{};
        std::exception_ptr error{};
        Position position = Position::unread;
        bool error_reported = false;
        bool is_over = false;
    };

    /// Reads the element at this position, if that has not happened yet.
    [[nodiscard]] bool at_end() const {
        if (state_->position == Position::unread) state_->read();
        return state_->position == Position::end;
    }

    std::unique_ptr<State> state_;
};

}  // namespace weft::detail::pipeline
