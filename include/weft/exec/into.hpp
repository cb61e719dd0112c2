#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>

#include <boost/hana/for_each.hpp>

#include <weft/exec/frame.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/graph/arguments.hpp>

namespace weft {

/// A fetch that writes a node's elements into `buffer`, a Tensor, vector, array or span of exactly
/// their number, and so allocates nothing. The buffer must not overlap a feed or another buffer,
/// and may be partly written if the call fails.
template <class Source, std::ranges::contiguous_range Buffer>
constexpr auto into(Source, Buffer&& buffer) noexcept {
    using T = std::remove_reference_t<std::ranges::range_reference_t<Buffer>>;
    using Node = decltype(detail::operand(Source{}));
    constexpr bool fits =
        std::same_as<T, typename Node::Element> && std::ranges::borrowed_range<Buffer>;
    static_assert(fits,
                  "weft: into needs a writable buffer of the node's element type that outlives the "
                  "call");
    if constexpr (fits) {
        return Into<Node, std::span<T>>{{std::ranges::data(buffer), std::ranges::size(buffer)}};
    } else {
        return Node{};
    }
}

namespace detail {

template <class Argument>
inline constexpr bool has_into = false;
template <class Node, class Buffer>
inline constexpr bool has_into<Into<Node, Buffer>> = true;
template <class... Fetches>
inline constexpr bool has_into<std::tuple<Fetches...>> =
    !all_of({!has_into<std::remove_cvref_t<Fetches>>...});

/// Calls `visit(node, buffer, slot)` for each `into` in an argument, and counts its results.
template <class Argument>
void for_each_into(const Argument& argument, int& slot, const auto& visit) {
    if constexpr (!has_into<Argument>) {
        slot += static_cast<int>(NodesIn<Argument>::size());
    } else if constexpr (requires { argument.buffer; }) {
        visit(get<0>(NodesIn<Argument>{}), argument.buffer, slot++);
    } else {
        std::apply([&](const auto&... part) { (for_each_into(part, slot, visit), ...); }, argument);
    }
}

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) noexcept {
    const std::less<> before;
    return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
           before(b.data(), a.data() + a.size());
}

/// Points a frame at the caller's buffers. None may overlap a feed or another, since a step may
/// read those after an earlier step has written a result.
template <class Plan>
void bind_caller_buffers(Frame<Plan>& frame, const auto& feeds, const auto&... arguments) {
    const auto for_each_buffer = [&](const auto& visit) {
        int slot = 0;
        (for_each_into(arguments, slot, visit), ...);
    };
    for_each_buffer([&]<class Node>(Node, auto buffer, int slot) {
        const auto extents = frame.template extents<typename Node::Shape>();
        if (std::ssize(buffer) != extents.count()) {
            NodeText<Node>::refuse({"its buffer has ", std::ssize(buffer),
                                    " elements for a result of ", to_string(extents.all())});
        }
        const auto keep_apart = [&](auto other) {
            if (overlap(std::as_bytes(buffer), std::as_bytes(other))) {
                NodeText<Node>::refuse({"its buffer overlaps a feed or another buffer"});
            }
        };
        for_each_buffer([&](auto, auto other, int other_slot) {
            if (other_slot != slot) keep_apart(other);
        });
        boost::hana::for_each(feeds, [&](const auto& feed) {
            if (const auto* elements = feed.source.in_place()) {
                keep_apart(std::span(elements, static_cast<std::size_t>(feed.source.count())));
            }
        });
        frame.template bind<Place::result>(slot, buffer.data());
    });
}

}  // namespace detail
}  // namespace weft
