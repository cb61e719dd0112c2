#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/data/pipeline.hpp>
#include <weft/data/reader.hpp>
#include <weft/data/sources/generator.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

template <class Range>
concept Rereadable =
    ReadableRange<const Range> || (ReadableRange<Range> && std::copy_constructible<Range>);

/// Lends its range to each pass or, if reading would change it, gives each a copy.
template <Rereadable Range>
struct RangeFactory {
    Range range;

    std::conditional_t<ReadableRange<const Range>, const Range&, Range> operator()() const {
        return range;
    }
};

template <class Range>
Length length_of_range(Range& range) {
    if constexpr (std::ranges::sized_range<Range>) {
        return static_cast<Index>(std::ranges::size(range));
    } else if constexpr (std::same_as<std::ranges::sentinel_t<Range>,
                                      std::unreachable_sentinel_t>) {
        return endless;
    } else {
        return std::nullopt;
    }
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// The elements of an input range, which each pass reads from its `begin()`. The members of a
/// `std::tuple` or `std::pair` become components.
///
/// The dataset owns the range. It copies an lvalue and takes over an rvalue; to lend a container,
/// pass a view of it. An error in the iterator's `*` takes the place of that element, and the pass
/// goes on. One in `begin()` or `++` ends the source.
template <class Range>
[[nodiscard]] auto from_range(Range&& range) {
    namespace pipeline = detail::pipeline;
    using Owned = std::remove_cvref_t<Range>;
    constexpr bool readable = pipeline::Rereadable<Owned> && std::constructible_from<Owned, Range>;
    static_assert(readable,
                  "weft: from_range takes a range that it can copy or take over, and read more "
                  "than once, of default-constructible elements that can be copied out; for other "
                  "ranges use from_generator");
    if constexpr (readable) {
        pipeline::RangeFactory<Owned> factory{std::forward<Range>(range)};
        const pipeline::Length length = pipeline::length_of_range(factory.range);
        return Dataset(pipeline::Generator(std::move(factory), length));
    } else {
        return from_generator(&pipeline::stand_in_sequence<Range>);
    }
}

/// A built-in array is copied too.
template <class T, std::size_t Size>
[[nodiscard]] auto from_range(T (&elements)[Size]) {
    return from_range(std::vector<std::remove_const_t<T>>(elements, elements + Size));
}

/// `from_range({1, 2, 3})` copies the list.
template <class T>
[[nodiscard]] auto from_range(std::initializer_list<T> elements) {
    return from_range(std::vector<T>(elements));
}

}  // namespace weft::data
