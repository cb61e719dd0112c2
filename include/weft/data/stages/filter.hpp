#pragma once

#include <concepts>
#include <memory>
#include <stop_token>
#include <tuple>

#include <weft/data/item.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/user_code.hpp>

namespace weft::detail::pipeline {

template <class... Values>
std::tuple<const Values&...> read_only(const std::tuple<Values...>& values) noexcept {
    return std::apply([](const Values&... value) { return std::tie(value...); }, values);
}

template <class Input>
using ReadOnlyValues = decltype(read_only(std::declval<ValuesOf<typename Input::Item>>()));

template <class Input, class Predicate>
concept Filters = std::convertible_to<UnpackedResult<Predicate, ReadOnlyValues<Input>>, bool>;

/// Yields the items whose components a predicate accepts.
template <Stage Input, class Predicate>
struct Filter {
    using Item = typename Input::Item;

    Input input;
    std::shared_ptr<const Predicate> predicate;

    [[nodiscard]] Length length() const noexcept { return std::nullopt; }

    class Cursor {
    public:
        Cursor(const Filter& stage, const Pass& pass)
            : stage_(stage), stop_(pass.stop), input_(stage.input, pass) {}

        bool next(Item& item) {
            while (input_.next(item)) {
                arguments_.take_from(item);
                const bool keeps = in_user_code([this]() -> bool {
                    auto values = read_only(arguments_.values());
                    return call_unpacked(*stage_.predicate, stop_, values);
                });
                arguments_.give_back(item);
                if (keeps) return true;
            }
            return false;
        }

    private:
        const Filter& stage_;
        std::stop_token stop_;
        typename Input::Cursor input_;
        Delivered<Item> arguments_;
    };
};

}  // namespace weft::detail::pipeline
