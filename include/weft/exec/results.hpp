#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>

#include <weft/core/tensor.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/graph/arguments.hpp>

// What each kind of fetch gives back. `make` builds the result before any step runs, so that
// running out of memory changes no variable, and `bind` points the plan at it.

namespace weft {

/// The result of a fetch that has no value.
struct Done {
    friend constexpr bool operator==(Done, Done) noexcept = default;
};

/// A fetch that writes a node's elements into `buffer`, a Tensor, vector, array or span of exactly
/// their number, and so allocates nothing. The buffer must not overlap a feed or another buffer,
/// and may be partly written if the call fails.
template <class Source, std::ranges::contiguous_range Buffer>
constexpr auto into(Source, Buffer&& buffer) noexcept {  // NOLINT(*-missing-std-forward)
    using T = std::remove_reference_t<std::ranges::range_reference_t<Buffer>>;
    using Node = decltype(detail::operand(Source{}));
    static_assert(std::same_as<T, typename Node::Element> && std::ranges::borrowed_range<Buffer>,
                  "weft: into needs a writable buffer of the node's element type that outlives the "
                  "call");
    return Into<Node, std::span<T>>{{std::ranges::data(buffer), std::ranges::size(buffer)}};
}

namespace detail {

template <class Fetch>
struct Output {
    using Type = Done;

    static Type make(const Fetch&, const auto&) noexcept { return {}; }
    static void bind(const Fetch&, Type&, auto&, int& slot) noexcept { ++slot; }
};

template <class Fetch>
    requires HasValue<Fetch> || is_literal<Fetch>
struct Output<Fetch> {
    using Node = decltype(operand(Fetch{}));
    using S = typename Node::Shape;
    using Type = std::conditional_t<S::rank == 0, typename Node::Element,
                                    TensorOf<typename Node::Element, S>>;

    static Type make(Fetch, const auto& frame) {
        if constexpr (S::rank == 0) {
            return {};
        } else {
            return Type(Uninitialized{}, frame.template extents<S>());
        }
    }

    static void bind(Fetch, Type& result, auto& frame, int& slot) noexcept {
        if constexpr (S::rank == 0) {
            frame.template bind<Place::result>(slot++, &result);
        } else {
            frame.template bind<Place::result>(slot++, result.data());
        }
    }
};

template <class Node, class Buffer>
struct Output<Into<Node, Buffer>> {
    using Type = Done;

    static Type make(const Into<Node, Buffer>& fetch, const auto& frame) {
        const auto extents = frame.template extents<typename Node::Shape>();
        if (std::ssize(fetch.buffer) != extents.count()) {
            NodeText<Node>::refuse("its buffer has " + std::to_string(fetch.buffer.size()) +
                                   " elements for a result of " + to_string(extents.all()));
        }
        return {};
    }

    static void bind(const Into<Node, Buffer>& fetch, Type&, auto& frame, int& slot) noexcept {
        frame.template bind<Place::result>(slot++, fetch.buffer.data());
    }
};

template <class... Fetches>
struct Output<std::tuple<Fetches...>> {
    using Type = std::tuple<typename Output<std::remove_cvref_t<Fetches>>::Type...>;

    static Type make(const std::tuple<Fetches...>& fetches, [[maybe_unused]] const auto& frame) {
        return std::apply(
            [&]<class... F>(const F&... fetch) { return Type{Output<F>::make(fetch, frame)...}; },
            fetches);
    }

    static void bind(const std::tuple<Fetches...>& fetches, Type& results, auto& frame,
                     int& slot) noexcept {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            all_of({(Output<std::remove_cvref_t<Fetches>>::bind(std::get<I>(fetches),
                                                                std::get<I>(results), frame, slot),
                     true)...});
        }(std::index_sequence_for<Fetches...>{});
    }
};

template <class... Fetches>
struct Output<List<Fetches...>> {
    using AsTuple = Output<std::tuple<Fetches...>>;
    using Type = typename AsTuple::Type;

    static Type make(List<Fetches...>, const auto& frame) { return AsTuple::make({}, frame); }
    static void bind(List<Fetches...>, Type& results, auto& frame, int& slot) noexcept {
        AsTuple::bind({}, results, frame, slot);
    }
};

}  // namespace detail
}  // namespace weft
