#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/data/access.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/item.hpp>
#include <weft/data/pipeline.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/sources/generator.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// Yields the components of two inputs side by side. If either fails, so does that position, and
/// the two stay in step.
template <Stage Left, Stage Right>
struct Zip {
    using Item = decltype(std::tuple_cat(std::declval<typename Left::Item>(),
                                         std::declval<typename Right::Item>()));

    Left left;
    Right right;

    [[nodiscard]] Length length() const {
        const Length a = left.length();
        const Length b = right.length();
        return a && b ? std::min(a, b) : std::nullopt;
    }

    [[nodiscard]] Shuffling shuffling() const {
        const Shuffling a = shuffling_of(left);
        const Shuffling b = shuffling_of(right);
        Shuffling both = a.buffer_size >= b.buffer_size ? a : b;
        both.repeats_for_ever = a.repeats_for_ever && b.repeats_for_ever;
        return both;
    }

    [[nodiscard]] bool has_threads() const noexcept {
        return uses_threads(left) || uses_threads(right);
    }

    class Cursor {
    public:
        Cursor(const Zip& stage, const Pass& pass)
            : left_(stage.left, pass), right_(stage.right, pass) {}

        bool next(Item& item) {
            // The left reading is kept in case the right input's source fails.
            if (!left_reading_) left_reading_ = read_position(left_, left_item_);
            if (left_reading_->is_end) return false;
            const Reading right_reading = read_position(right_, right_item_);
            if (right_reading.is_end) return false;

            const std::exception_ptr left_error = std::exchange(left_reading_, std::nullopt)->error;
            if (left_error) std::rethrow_exception(left_error);
            if (right_reading.error) std::rethrow_exception(right_reading.error);
            swap_into<0>(item, left_item_);
            swap_into<std::tuple_size_v<typename Left::Item>>(item, right_item_);
            return true;
        }

    private:
        template <std::size_t Offset, class Part>
        static void swap_into(Item& item, Part& part) {
            for_each_position<Part>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
                std::swap(std::get<Offset + I>(item), std::get<I>(part));
            });
        }

        typename Left::Cursor left_;
        typename Right::Cursor right_;
        typename Left::Item left_item_{};
        typename Right::Item right_item_{};
        std::optional<Reading> left_reading_;
    };
};

template <Stage Left, Stage... Rest>
auto zipped(const Left& left, const Rest&... rest) {
    if constexpr (sizeof...(Rest) == 0) {
        return left;
    } else {
        return Zip<Left, decltype(zipped(rest...))>{left, zipped(rest...)};
    }
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Each element has the components of one element of each dataset, until the shortest ends. All are
/// read with the same pass number, so a shuffled dataset zipped with itself pairs equal elements.
template <class First, class... Rest>
[[nodiscard]] auto zip(const First& first, const Rest&... rest) {
    namespace pipeline = detail::pipeline;
    constexpr bool are_datasets =
        (pipeline::is_dataset<First> && ... && pipeline::is_dataset<Rest>);
    static_assert(are_datasets, "weft: zip takes datasets; from_range makes one of a range");
    if constexpr (are_datasets) {
        using pipeline::Access;
        return Access::then(first,
                            pipeline::zipped(Access::stage_of(first), Access::stage_of(rest)...));
    } else {
        const auto stand_in = from_generator(&pipeline::stand_in_sequence<First>);
        using Poison = std::remove_const_t<decltype(stand_in)>;
        return zip(stand_in, std::conditional_t<true, Poison, Rest>(stand_in)...);
    }
}

}  // namespace weft::data
