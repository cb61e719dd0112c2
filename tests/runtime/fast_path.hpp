#pragma once

// Calls that move one element, and so skip the driver when they need not wait.

#include <type_traits>

#include "runtime/support.hpp"
#include "support/allocations.hpp"

namespace runtime_test {

template <class... Arguments>
constexpr bool may_take_fast_path(const Arguments&...) {
    using Call = weft::detail::Call<Arguments...>;
    using Stages = weft::detail::Staged<typename Call::Roots, typename Call::Fed>;
    return weft::detail::may_take_fast_path<weft::detail::LayoutOf<Session>, Stages>;
}

TEST_CASE("a call that could fail or leave a trace claims its element or room") {
    STATIC_REQUIRE(may_take_fast_path(head));
    STATIC_REQUIRE(may_take_fast_path(q.enqueue(1_w)));
    STATIC_REQUIRE(may_take_fast_path(head * 2_w));
    STATIC_REQUIRE_FALSE(may_take_fast_path(reply * reply / reply));
    STATIC_REQUIRE_FALSE(may_take_fast_path(q.enqueue(increment)));
    STATIC_REQUIRE_FALSE(may_take_fast_path(head, reply));
}

TEST_CASE("single elements and batches mix, within a handle and beyond it") {
    // The first fills a handle to its last byte, and the second needs the pool.
    const auto check = [](auto queue, const auto& blank) {
        tested::Session<decltype(queue){}> session;
        auto row = blank;
        const auto numbered = [&](int number) {
            for (int& each : row) each = number++;
            return row;
        };
        int misplaced = 0;
        const auto round = [&](int first) {
            for (int i = first; i < first + 3; ++i) session[queue].enqueue(i * 0.5, numbered(i));
            const auto [half, single] = session[queue].dequeue();
            const auto [halves, rows] = session[queue].template dequeue_many<2>();
            const auto last = row.size() - 1;
            if (half != first * 0.5 || single != numbered(first) || halves[1] != first * 0.5 + 1 ||
                rows(1, last) != numbered(first + 2)[last])
                ++misplaced;
        };
        round(0);
        CHECK(allocations_in([&] {
                  for (int first = 1; first < 50; ++first) round(first);
              }) == 0);
        CHECK(misplaced == 0);
    };
    check(weft::fifo_queue<"small", 3, double, Tensor<int, 2>>(), Tensor<int, 2>());
    check(weft::fifo_queue<"large", 3, double, Tensor<int, 3>>(), Tensor<int, 3>());
}

}  // namespace runtime_test
