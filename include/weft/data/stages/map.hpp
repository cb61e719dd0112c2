#pragma once

#include <memory>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/data/item.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/user_code.hpp>

namespace weft::detail::pipeline {

template <class Input, class Function>
using MapResult = UnpackedResult<Function, ValuesOf<typename Input::Item>>;

template <class Input, class Function>
concept Maps = StorableFrom<MapResult<Input, Function>, MapResult<Input, Function>>;

/// Yields what a function makes of each item's components.
template <Stage Input, class Function>
struct Map {
    using Result = MapResult<Input, Function>;
    using Item = ItemOf<Result>;

    Input input;
    std::shared_ptr<const Function> function;

    [[nodiscard]] Length length() const { return input.length(); }

    /// One thread's means to map items. Reading and mapping are apart so that a lock can cover the
    /// first alone.
    class Mapper {
    public:
        bool read(typename Input::Cursor& input_cursor) { return input_cursor.next(item_); }

        void map(const Map& stage, const std::stop_token& stop, Item& result) {
            arguments_.take_from(item_);
            in_user_code([&] {
                place_for<Result>(result) =
                    call_unpacked(*stage.function, stop, arguments_.values());
            });
        }

    private:
        typename Input::Item item_{};
        Delivered<typename Input::Item> arguments_;
    };

    class Cursor {
    public:
        Cursor(const Map& stage, const Pass& pass)
            : stage_(stage), stop_(pass.stop), input_(stage.input, pass) {}

        bool next(Item& item) {
            if (!mapper_.read(input_)) return false;
            mapper_.map(stage_, stop_, item);
            return true;
        }

    private:
        const Map& stage_;
        std::stop_token stop_;
        typename Input::Cursor input_;
        Mapper mapper_;
    };
};

}  // namespace weft::detail::pipeline
