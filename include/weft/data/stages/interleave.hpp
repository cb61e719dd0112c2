#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/item.hpp>
#include <weft/data/reader.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/user_code.hpp>

namespace weft::detail::pipeline {

template <class Input, class Function>
using InnerSequence = std::remove_cvref_t<UnpackedResult<Function, ValuesOf<typename Input::Item>>>;

template <class Input, class Function>
concept Interleaves = Readable<InnerSequence<Input, Function>>;

/// Turns each item into a sequence, keeps `cycle` of those open, and yields `block` items from each
/// in turn. A sequence that is found to have ended loses its turn, as in TensorFlow.
template <Stage Input, class Function>
struct Interleave {
    /// Makes one sequence. Its arguments outlive it, since it may refer to them.
    struct Open {
        const Function* function;
        const std::stop_token* stop;
        ValuesOf<typename Input::Item>* arguments;

        InnerSequence<Input, Function> operator()() const {
            return call_unpacked(*function, *stop, *arguments);
        }
    };

    using Item = typename Reader<Open>::Item;

    Input input;
    std::shared_ptr<const Function> function;
    Index cycle;
    Index block;

    [[nodiscard]] Length length() const noexcept { return std::nullopt; }

    class Cursor {
    public:
        Cursor(const Interleave& stage, const Pass& pass)
            : stage_(stage), pass_(pass), input_(stage.input, pass) {}

        bool next(Item& item) {
            while (!input_ended_ || open_lanes_ > 0) {
                if (given_ == stage_.block) pass_turn();
                if (turn_ == lanes_.size()) lanes_.emplace_back();
                Lane& lane = lanes_[turn_];
                if (lane.reader || open(lane)) {
                    ++given_;
                    if (read(lane, item)) return true;
                    lane.reader.reset();
                    --open_lanes_;
                }
                pass_turn();
            }
            return false;
        }

    private:
        struct Lane {
            Delivered<typename Input::Item> arguments;
            std::optional<Reader<Open>> reader;
        };

        bool open(Lane& lane) {
            input_ended_ = input_ended_ || !input_.next(outer_);
            if (input_ended_) return false;
            lane.arguments.take_from(outer_);
            lane.reader.emplace(Open{stage_.function.get(), &pass_.stop, &lane.arguments.values()},
                                pass_.inner(opened_++));
            ++open_lanes_;
            return true;
        }

        /// One sequence's failure is just a failed item of the whole.
        static bool read(Lane& lane, Item& item) {
            try {
                return lane.reader->next(item);
            } catch (const SourceFailure& failure) {
                std::rethrow_exception(failure.cause);
            }
        }

        void pass_turn() noexcept {
            given_ = 0;
            ++turn_;
            const bool is_last_lane = input_ended_ && turn_ == lanes_.size();
            if (is_last_lane || std::cmp_equal(turn_, stage_.cycle)) turn_ = 0;
        }

        const Interleave& stage_;
        Pass pass_;
        typename Input::Cursor input_;
        typename Input::Item outer_{};
        std::deque<Lane> lanes_;  ///< Grows on demand, and moves no lane.
        std::size_t turn_ = 0;
        Index given_ = 0;
        Index open_lanes_ = 0;
        std::uint64_t opened_ = 0;
        bool input_ended_ = false;
    };
};

}  // namespace weft::detail::pipeline
