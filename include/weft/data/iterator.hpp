#pragma once

#include <cstddef>
#include <exception>
#include <iterator>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/data/component.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// An item as the user sees it: a tuple of values, or the only value by itself.
template <class Item>
class Delivered;

template <class... Components>
class Delivered<std::tuple<Components...>> {
public:
    void take_from(std::tuple<Components...>& item) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            (Delivery<Components>::hand_over(std::get<I>(item), std::get<I>(values_)), ...);
        }(std::index_sequence_for<Components...>{});
    }

    auto& get() noexcept {
        if constexpr (sizeof...(Components) == 1) {
            return std::get<0>(values_);
        } else {
            return values_;
        }
    }

private:
    std::tuple<typename Delivery<Components>::Value...> values_;
};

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
            : stage(std::move(description)), cursor(stage, pass) {}

        S stage;
        typename S::Cursor cursor;
        typename S::Item item{};
        Current current{};
        std::exception_ptr error{};
        Position position = Position::unread;
        bool error_reported = false;
    };

    /// Reads the element at this position, if that has not happened yet.
    [[nodiscard]] bool at_end() const {
        State& state = *state_;
        if (state.position == Position::unread) {
            state.position = Position::read;
            try {
                if (state.cursor.next(state.item)) {
                    state.current.take_from(state.item);
                } else {
                    state.position = Position::end;
                }
            } catch (...) {
                state.error = std::current_exception();
            }
        }
        return state.position == Position::end;
    }

    std::unique_ptr<State> state_;
};

}  // namespace weft::detail::pipeline
