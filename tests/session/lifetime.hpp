// weft in the constructors and destructors of static and thread-local objects.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace lifetime_test {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 64>();
constexpr auto w = weft::variable<"w", float, 64, 256>(1_w);
constexpr auto total = weft::sum(weft::matmul(x, w));
constexpr auto gram = weft::sum(weft::matmul(weft::matrix_transpose(x), x));

/// Uses `eval`'s memory, a pool, a checkpoint, a dataset's thread and a coordinator.
inline bool all_works() {
    const std::vector<float> ones(std::size_t{512} * 64, 1);
    weft::Session<total> session{{.threads = 2}};
    weft::restore_from_memory(session, weft::save_to_memory(session));

    std::ptrdiff_t elements = 0;
    weft::Coordinator coord;
    coord.spawn([&] {
        elements = std::ranges::distance(weft::data::from_range(std::vector{1, 2}).prefetch(1));
    });
    coord.join();
    return weft::eval(gram, x = ones) == 512 * 64 * 64 &&
           session.run(total, x = ones) == 512 * 64 * 256 && elements == 2;
}

struct UsesWeftLast {
    UsesWeftLast() = default;
    UsesWeftLast(const UsesWeftLast&) = delete;
    UsesWeftLast& operator=(const UsesWeftLast&) = delete;

    /// No test is left to fail by now, so the program does.
    // NOLINTNEXTLINE(bugprone-exception-escape): that fails it too.
    ~UsesWeftLast() {
        if (all_works()) return;
        static_cast<void>(std::fputs("weft gave a wrong result in a destructor\n", stderr));
        std::abort();
    }
};

inline const UsesWeftLast at_exit;
inline const bool worked_before_main = all_works();

TEST_CASE("weft works before main, and after a thread's own objects are destroyed") {
    CHECK(worked_before_main);

    bool worked = false;
    std::thread([&] {
        // It is older than what weft keeps for this thread, and so outlives that.
        thread_local const UsesWeftLast at_threads_end;
        worked = all_works();
    }).join();
    CHECK(worked);
}

}  // namespace lifetime_test
