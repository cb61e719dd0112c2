#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <vector>

#include <weft/core/index.hpp>
#include <weft/data/linked_stop.hpp>
#include <weft/data/pass_threads.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/map.hpp>
#include <weft/data/stages/ordered_slots.hpp>

namespace weft::detail::pipeline {

/// A Map on several threads, in the input's order. The workers read the input themselves, so a slow
/// source never holds back a result that is ready.
template <Stage Input, class Function>
struct ParallelMap {
    using Serial = Map<Input, Function>;
    using Item = typename Serial::Item;

    static constexpr Index most_threads = 256;

    /// Lets the others go on while one worker has a slow item, or the consumer is being woken.
    static constexpr std::size_t slots_per_thread = 4;

    Serial serial;
    std::size_t threads;

    [[nodiscard]] Length length() const { return serial.length(); }
    [[nodiscard]] bool has_threads() const noexcept { return true; }
    [[nodiscard]] Shuffling shuffling() const { return shuffling_of(serial); }

    class Cursor {
    public:
        Cursor(const ParallelMap& stage, const Pass& pass)
            : stage_(stage),
              stop_(pass.stop),
              input_(stage.serial.input, Pass{pass.number, stop_.token()}),
              mappers_(stage.threads),
              slots_(stage.threads * slots_per_thread) {}

        bool next(Item& item) {
            if (threads_.empty()) {
                for (Mapper& mapper : mappers_) threads_.start([this, &mapper] { work(mapper); });
            }
            return slots_.take(item, stop_.token());
        }

    private:
        using Mapper = typename Serial::Mapper;

        void work(Mapper& mapper) noexcept {
            try {
                while (map_one(mapper)) {
                }
            } catch (...) {  // NOLINT(bugprone-empty-catch): the stop ended the wait for room.
            }
        }

        bool map_one(Mapper& mapper) {
            std::unique_lock turn(input_mutex_);
            if (input_ended_ || stop_.token().stop_requested()) return false;
            auto& slot = slots_.claim(stop_.token());
            try {
                slot.is_end = input_ended_ = !mapper.read(input_);
                turn.unlock();
                if (!slot.is_end) mapper.map(stage_.serial, stop_.token(), slot.item);
            } catch (...) {
                slot.error = std::current_exception();
            }
            slots_.publish(slot);
            return true;
        }

        const ParallelMap& stage_;
        LinkedStop stop_;
        std::mutex input_mutex_;
        typename Input::Cursor input_;
        bool input_ended_ = false;
        std::vector<Mapper> mappers_;
        OrderedSlots<Item> slots_;
        PassThreads<> threads_{stop_};
    };
};

}  // namespace weft::detail::pipeline
