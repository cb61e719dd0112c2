#pragma once

#include <algorithm>
#include <atomic>
#include <random>
#include <string_view>
#include <vector>

#include "custom/support.hpp"
#include "support/allocations.hpp"

namespace custom_test {

inline std::atomic<int> most_parts{0};

/// The upper median of each row.
struct Median : weft::ops::Kernel<"median", weft::ops::Domain::numbers> {
    static constexpr bool is_divisible = true;

    static constexpr std::string_view check(const Dims& in) {
        return in.rank == 2 ? "" : "needs a matrix";
    }
    static constexpr Dims shape(const Dims& in) { return {in[0]}; }
    static constexpr Dims scratch(const Dims& in) { return {in[1]}; }
    static constexpr Index cycles(auto, auto in) { return 100 * Index{in.count()}; }

    static void run(auto out, auto in, auto row, weft::ops::Part part) {
        most_parts = std::max(most_parts.load(), part.count);
        const Index width = in.extent(-1);
        const auto own = part.of(in.extent(0));
        for (Index r = own.first; r < own.end(); ++r) {
            std::copy_n(in.data + r * width, width, row.begin());
            std::nth_element(row.begin(), row.begin() + width / 2, row.end());
            out[r] = row[width / 2];
        }
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto in) {
        return weft::where(in == weft::expand_dims<1>(y), weft::expand_dims<1>(dy), 0_w);
    }
};

/// `table[indices[i]]`.
struct Lookup : weft::ops::Kernel<"lookup", weft::ops::Domain::any> {
    template <class T>
    using Signature = T(int, T);

    static constexpr Dims shape(const Dims& indices, const Dims&) { return indices; }

    static weft::Status run(auto out, auto indices, auto table) {
        for (Index i = 0; i < indices.count(); ++i) {
            if (indices[i] < 0 || indices[i] >= table.count())
                return weft::ops::failure<"no entry {} among {}">(indices[i], table.count());
            out[i] = table[indices[i]];
        }
        return {};
    }
};

constexpr auto median = weft::make_op<Median>();
constexpr auto lookup = weft::make_op<Lookup>();

TEST_CASE("A kernel is cut into parts, each with scratch of its own, and allocates nothing") {
    constexpr auto samples = weft::placeholder<"samples", int, dynamic, 33>();
    Tensor<int, dynamic, 33> fed(2001);
    std::mt19937 random(fed.size());
    for (int& each : fed) each = static_cast<int>(random() % 1000);
    std::vector<int> expected;
    for (const int* row = fed.begin(); row != fed.end(); row += 33) {
        std::vector<int> sorted(row, row + 33);
        std::sort(sorted.begin(), sorted.end());
        expected.push_back(sorted[16]);
    }

    const int threads = GENERATE(1, 3);
    tested::Session<> session{{.threads = threads}};
    std::vector<int> medians(expected.size());
    const auto run = [&] { session.run(weft::into(median(samples), medians), samples = fed); };
    most_parts = 0;
    run();
    CHECK(medians == expected);
    CHECK((most_parts > 1) == (threads > 1));
    if (threads == 1) tested::check_no_allocation(allocations_in(run));
}

TEST_CASE("Scratch may have a run-time size, and a gradient rule does not see it") {
    constexpr auto series = weft::placeholder<"series", float, 2, weft::dim<"time">>();
    const auto [values, slopes] = tested::eval(
        median(series), weft::gradient(median(series), series), series = {3, 1, 2, 4, 9, 5});
    CHECK(values == Tensor<float, 2>{2, 5});
    CHECK(slopes == Tensor<float, 2, 3>{{0, 0, 1}, {0, 0, 1}});
}

TEST_CASE("A kernel fails with its own message, before any variable is written") {
    tested::Session<total> session;
    const auto run = [&](int index) {
        return session.run(total.assign_add(1_w), lookup(number, weft::cast<double>(numbers)),
                           number = index, numbers = {10, 20, 30});
    };
    CHECK(run(2) == std::tuple{1, 30.0});
    CHECK_THROWS_MATCHES(run(7), weft::InvalidArgumentError,
                         MessageContains("weft: lookup: no entry 7 among 3"));
    CHECK(session[total].read() == 1);
}

}  // namespace custom_test
