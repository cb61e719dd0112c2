#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// The items of the first pass that was completed. Thread-safe.
template <class Item>
class Recording {
public:
    /// Null until there are any. They then never change.
    [[nodiscard]] const std::vector<Item>* items() const {
        const std::lock_guard lock(mutex_);
        return items_ ? &*items_ : nullptr;
    }

    void offer(std::vector<Item> items) {
        const std::lock_guard lock(mutex_);
        if (!items_) items_ = std::move(items);
    }

private:
    mutable std::mutex mutex_;
    std::optional<std::vector<Item>> items_;
};

/// Records a whole pass of its input without an error, and replays it from then on. It always reads
/// pass 0, so what it yields does not depend on which pass did the recording.
template <Stage Input>
struct Cache {
    using Item = typename Input::Item;

    Input input;
    std::shared_ptr<Recording<Item>> recording = std::make_shared<Recording<Item>>();

    [[nodiscard]] Length length() const {
        const auto* items = recording->items();
        return items ? Length(std::ssize(*items)) : input.length();
    }

    [[nodiscard]] Shuffling shuffling() const noexcept { return {}; }

    class Cursor {
    public:
        Cursor(const Cache& stage, const Pass& pass)
            : stage_(stage), pass_(pass), replayed_(stage.recording->items()) {
            if (!replayed_) input_.emplace(stage.input, Pass{0, pass.stop});
        }

        bool next(Item& item) { return replayed_ ? replay(item) : record(item); }

    private:
        bool replay(Item& item) {
            pass_.throw_if_stopped();
            if (position_ == replayed_->size()) return false;
            item = (*replayed_)[position_++];
            return true;
        }

        bool record(Item& item) {
            // Any exception takes the record with it.
            auto items = std::exchange(recorded_, std::nullopt);
            if (!input_->next(item)) {
                // A generator may answer a stop by ending early.
                pass_.throw_if_stopped();
                if (items) stage_.recording->offer(std::move(*items));
                return false;
            }
            if (items) items->push_back(item);
            recorded_ = std::move(items);
            return true;
        }

        const Cache& stage_;
        Pass pass_;
        const std::vector<Item>* replayed_;
        std::size_t position_ = 0;
        std::optional<typename Input::Cursor> input_;
        std::optional<std::vector<Item>> recorded_{std::in_place};
    };
};

}  // namespace weft::detail::pipeline
