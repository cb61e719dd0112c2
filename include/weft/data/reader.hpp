#pragma once

#include <concepts>
#include <iterator>
#include <optional>
#include <ranges>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/data/access.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/item.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/user_code.hpp>

// Reads a sequence of the user's: a range, a Dataset, or a function that gives the next element.

namespace weft::detail::pipeline {

template <class Sequence>
concept ReadableRange =
    std::ranges::input_range<Sequence> &&
    StorableFrom<std::ranges::range_value_t<Sequence>, std::ranges::range_reference_t<Sequence>>;

template <class Function>
using StepResult = decltype(call_with_stop(std::declval<Function&>(), std::stop_token{}));

template <class Function>
concept StepFunction =
    std::same_as<StepResult<Function>, std::optional<typename StepResult<Function>::value_type>> &&
    Storable<typename StepResult<Function>::value_type>;

template <class Sequence>
concept DatasetSequence = is_dataset<std::remove_cvref_t<Sequence>>;

template <class Sequence>
concept Readable = DatasetSequence<Sequence> || ReadableRange<Sequence> || StepFunction<Sequence>;

/// A place in a sequence. `advance` goes to the next element, or at first to the first, and is
/// false at the end. `element` is then asked for once.
template <class Sequence>
class Walk {
public:
    using Value = std::ranges::range_value_t<Sequence>;

    Walk(Sequence& range, const Pass&)
        : position_(std::ranges::begin(range)), end_(std::ranges::end(range)) {}

    bool advance() {
        if (std::exchange(started_, true)) ++position_;
        return position_ != end_;
    }

    decltype(auto) element() { return *position_; }

private:
    std::ranges::iterator_t<Sequence> position_;
    std::ranges::sentinel_t<Sequence> end_;
    bool started_ = false;
};

/// A dataset joins the pass that reads it: its order follows that number, and it hears that stop.
template <DatasetSequence Sequence>
class Walk<Sequence> {
public:
    using Value = std::ranges::range_value_t<Sequence>;

    Walk(Sequence& dataset, const Pass& pass) : position_(Access::stage_of(dataset), pass) {}

    bool advance() {
        if (std::exchange(started_, true)) ++position_;
        return position_ != std::default_sentinel;
    }

    Value&& element() { return std::move(*position_); }

private:
    std::ranges::iterator_t<Sequence> position_;
    bool started_ = false;
};

template <StepFunction Sequence>
class Walk<Sequence> {
public:
    using Value = typename StepResult<Sequence>::value_type;

    Walk(Sequence& step, const Pass& pass) : step_(step), stop_(pass.stop) {}

    bool advance() {
        current_.reset();
        if (auto next = call_with_stop(step_, stop_)) current_.emplace(std::move(*next));
        return current_.has_value();
    }

    Value&& element() noexcept { return std::move(*current_); }

private:
    Sequence& step_;
    std::stop_token stop_;
    std::optional<Value> current_;
};

/// A cursor over the sequence that `Open` returns, by value or by reference, at the first request.
/// A failure to get an element is that item's. A failure to open or advance is a SourceFailure.
template <class Open>
class Reader {
    using Sequence = std::invoke_result_t<const Open&>;
    using Position = Walk<std::remove_reference_t<Sequence>>;
    using Value = typename Position::Value;

public:
    using Item = ItemOf<Value>;

    Reader(Open open, Pass pass) : open_(std::move(open)), pass_(std::move(pass)) {}

    bool next(Item& item) {
        pass_.throw_if_stopped();
        // Unless advancing succeeds, this is the end.
        if (std::exchange(ended_, true) || !advance()) return false;
        ended_ = false;
        in_user_code([&] { place_for<Value>(item) = opened_->position.element(); });
        return true;
    }

private:
    struct Opened {
        Opened(const Open& open, const Pass& pass) : sequence(open()), position(sequence, pass) {}

        Sequence sequence;
        Position position;
    };

    bool advance() {
        try {
            return in_user_code([this] {
                if (!opened_) opened_.emplace(open_, pass_);
                return opened_->position.advance();
            });
        } catch (...) {
            throw SourceFailure{current_item_error()};
        }
    }

    Open open_;
    Pass pass_;
    std::optional<Opened> opened_;
    bool ended_ = false;
};

}  // namespace weft::detail::pipeline
