#pragma once

#include <exception>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <weft/core/errors.hpp>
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

    class Cursor {
    public:
        Cursor(const Prefetch& stage, const Pass& pass)
            : buffer_(stage.depth),
              input_(stage.input, Pass{pass.number, stop_.get_token()}),
              stage_(stage),
              on_outer_stop_(pass.stop, Cancel{this}) {}

        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;

        ~Cursor() {
            cancel();
            if (producer_.joinable()) producer_.join();
        }

        bool next(Item& item) {
            if (stage_.depth.items() == 0) return input_.next(item);
            if (!std::exchange(started_, true)) start();
            return buffer_.take(item);
        }

    private:
        struct Cancel {
            Cursor* cursor;
            void operator()() const noexcept { cursor->cancel(); }
        };

        void cancel() noexcept {
            buffer_.cancel();
            stop_.request_stop();
        }

        void start() {
            try {
                producer_ = std::thread([this] { produce(); });
            } catch (const std::system_error& error) {
                buffer_.finish(std::make_exception_ptr(ResourceExhaustedError(
                    std::string("weft: prefetch: cannot start a thread: ") + error.what())));
            }
        }

        void produce() noexcept {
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

        PrefetchBuffer<Item> buffer_;
        std::stop_source stop_;
        typename Input::Cursor input_;
        const Prefetch& stage_;
        std::thread producer_;
        bool started_ = false;
        // Last, because it may fire at once and uses the members above.
        std::stop_callback<Cancel> on_outer_stop_;
    };
};

}  // namespace weft::detail::pipeline
