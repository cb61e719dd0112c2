#pragma once

#include <exception>
#include <stop_token>
#include <utility>

#include <weft/data/linked_stop.hpp>
#include <weft/data/pass_threads.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/prefetch_buffer.hpp>
#include <weft/data/stages/prefetch_depth.hpp>

namespace weft::detail::pipeline {

/// Runs its input on a thread of its own, ahead of the consumer.
template <Stage Input>
struct Prefetch {
    using Item = typename Input::Item;

    Input input;
    PrefetchDepth depth;

    [[nodiscard]] Length length() const { return input.length(); }
    [[nodiscard]] bool has_threads() const noexcept {
        return depth.items() > 0 || uses_threads(input);
    }

    class Cursor {
    public:
        [[gnu::cold]] Cursor(const Prefetch& stage, const Pass& pass)
            : stage_(stage),
              stop_(pass.stop),
              input_(stage.input, Pass{pass.number, stop_.token()}),
              buffer_(stage.depth) {}

        bool next(Item& item) {
            if (stage_.depth.items() == 0) return input_.next(item);
            if (threads_.empty()) threads_.start([this] { produce(); });
            return buffer_.take(item, stop_.token());
        }

    private:
        void produce() noexcept {
            const std::stop_callback on_stop(stop_.token(), [this] { buffer_.cancel(); });
            std::exception_ptr own_failure;
            try {
                Item item{};
                while (buffer_.wait_for_room() && forward_one(item)) {
                }
            } catch (...) {
                own_failure = std::current_exception();
            }
            buffer_.finish(std::move(own_failure));
        }

        /// Moves the input's next item or error into the buffer. False at the end.
        bool forward_one(Item& item) {
            std::exception_ptr error;
            try {
                if (!input_.next(item)) return false;
            } catch (...) {
                error = std::current_exception();
            }
            buffer_.put(item, std::move(error));
            return true;
        }

        const Prefetch& stage_;
        LinkedStop stop_;
        typename Input::Cursor input_;
        PrefetchBuffer<Item> buffer_;
        PassThreads<> threads_{stop_};
    };
};

}  // namespace weft::detail::pipeline
