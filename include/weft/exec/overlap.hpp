#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <tuple>

#include <boost/hana/for_each.hpp>

#include <weft/exec/size_solver.hpp>
#include <weft/graph/arguments.hpp>

namespace weft::detail {

using Bytes = std::span<const std::byte>;

inline bool overlap(Bytes a, Bytes b) noexcept {
    const std::less<> before;
    return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
           before(b.data(), a.data() + a.size());
}

/// Calls `visit(node, bytes)` for each of the caller's buffers among some fetches.
template <class Fetch>
void for_each_buffer(const Fetch&, const auto&) {}

template <class Node, class Buffer>
void for_each_buffer(const Into<Node, Buffer>& fetch, const auto& visit) {
    visit(Node{}, Bytes(std::as_bytes(fetch.buffer)));
}

template <class... Fetches>
void for_each_buffer(const std::tuple<Fetches...>& fetches, const auto& visit) {
    std::apply([&](const auto&... each) { all_of({(for_each_buffer(each, visit), true)...}); },
               fetches);
}

/// A step may read a feed, or an earlier result, after another has written a result.
void refuse_overlap(const auto& feeds, const auto& fetches) {
    for_each_buffer(fetches, [&]<class Node>(Node, Bytes buffer) {
        int sharers = buffer.empty() ? 0 : -1;  // It overlaps itself.
        for_each_buffer(fetches, [&](auto, Bytes other) { sharers += overlap(buffer, other); });
        boost::hana::for_each(feeds, [&](const auto& feed) {
            if (const auto* elements = feed.source.in_place()) {
                const auto count = static_cast<std::size_t>(feed.source.count());
                sharers += overlap(buffer, std::as_bytes(std::span(elements, count)));
            }
        });
        if (sharers > 0) NodeText<Node>::refuse("its buffer overlaps a feed or another buffer");
    });
}

}  // namespace weft::detail
