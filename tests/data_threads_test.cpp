#include <weft/data/dataset.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <ranges>
#include <set>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace {

using weft::dynamic;
using weft::InvalidArgumentError;
using weft::Tensor;
using weft::data::from_tensor_slices;
namespace pipeline = weft::detail::pipeline;

using Numbers = std::vector<int>;
using Batches = std::vector<Numbers>;

constexpr int never = -1;
constexpr int failed = -100;

Numbers up_to(int count) {
    Numbers numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

template <weft::Dim... Rest>
Tensor<int, dynamic, Rest...> counting(int rows) {
    Tensor<int, dynamic, Rest...> tensor(rows);
    std::iota(tensor.begin(), tensor.end(), 0);
    return tensor;
}

auto range(int count) { return from_tensor_slices(counting(count)); }

Numbers sorted(Numbers numbers) {
    std::sort(numbers.begin(), numbers.end());
    return numbers;
}

/// One pass, with `failed` in place of each error.
Batches batches_of(const auto& dataset) {
    Batches batches;
    for (auto next = dataset.begin(); next != dataset.end(); ++next) {
        try {
            if constexpr (std::is_same_v<decltype(*next), int&>) {
                batches.push_back({*next});
            } else {
                batches.emplace_back(next->begin(), next->end());
            }
        } catch (const weft::DataLossError&) {
            batches.push_back({failed});
        }
    }
    return batches;
}

Numbers numbers_of(const auto& dataset) {
    Numbers numbers;
    for (const Numbers& batch : batches_of(dataset)) {
        numbers.insert(numbers.end(), batch.begin(), batch.end());
    }
    return numbers;
}

/// What a test can see of a Script's passes.
struct Progress {
    std::atomic<int> requests = 0;
    std::atomic<int> open_cursors = 0;
    std::atomic<std::thread::id> thread{};

    void wait_for_requests(int count) const {
        while (requests < count) std::this_thread::yield();
    }
};

/// A source of 0, 1, 2 and so on, which can fail at one number and hang at another until stopped.
struct Script {
    using Item = std::tuple<int>;

    int count = std::numeric_limits<int>::max();
    int fails_at = never;
    int hangs_at = never;
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();

    [[nodiscard]] pipeline::Length length() const { return count; }

    class Cursor {
    public:
        Cursor(const Script& script, pipeline::Pass pass)
            : script_(script), pass_(std::move(pass)) {
            ++script_.progress->open_cursors;
        }
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() { --script_.progress->open_cursors; }

        bool next(Item& item) {
            if (next_ == script_.count) return false;
            const int number = next_++;
            script_.progress->thread = std::this_thread::get_id();
            ++script_.progress->requests;
            while (number == script_.hangs_at && !pass_.stop.stop_requested()) {
                std::this_thread::yield();
            }
            pass_.throw_if_stopped();
            if (number == script_.fails_at) throw weft::DataLossError("scripted");
            item = Item(number);
            return true;
        }

    private:
        const Script& script_;
        pipeline::Pass pass_;
        int next_ = 0;
    };

    [[nodiscard]] auto dataset() const { return weft::data::Dataset(*this); }
};

}  // namespace

TEST_CASE("a dataset is a typed input range") {
    const auto rows = from_tensor_slices(Tensor<float, dynamic, 2, 3>(4), Tensor<bool, 4>{});
    const auto batches = rows.shuffle(2).batch(2).prefetch(weft::autotune);
    STATIC_REQUIRE(std::ranges::input_range<decltype(batches)>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_value_t<decltype(rows)>,
                                  std::tuple<Tensor<float, 2, 3>, bool>>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_value_t<decltype(batches)>,
                                  std::tuple<Tensor<float, dynamic, 2, 3>, Tensor<bool, dynamic>>>);
    STATIC_REQUIRE(std::is_same_v<decltype(range(1).batch(1))::value_type, Tensor<int, dynamic>>);
    CHECK(std::ranges::distance(batches) == 2);

    Numbers first;
    for (const int number : range(9) | std::views::take(3)) first.push_back(number);
    CHECK(first == up_to(3));
}

TEST_CASE("slices are the rows along the first axis") {
    CHECK(numbers_of(range(4)) == up_to(4));
    CHECK(numbers_of(range(0)).empty());
    CHECK(batches_of(from_tensor_slices(counting<2>(2))) == Batches{{0, 1}, {2, 3}});

    const Tensor<int, dynamic, weft::dim<"time">> series{{1, 2, 3}, {4, 5, 6}};
    CHECK(batches_of(from_tensor_slices(series)) == Batches{{1, 2, 3}, {4, 5, 6}});
    CHECK(*from_tensor_slices(series).batch(5).begin() == series);
}

TEST_CASE("components stay together through every stage") {
    Numbers seen;
    for (auto&& [rows, labels] :
         from_tensor_slices(counting<100>(50), counting(50)).shuffle(20).batch(8).prefetch(2)) {
        REQUIRE(rows.extent(0) == labels.size());
        for (std::size_t i = 0; i < labels.size(); ++i) CHECK(rows(i, 99) == 100 * labels[i] + 99);
        seen.insert(seen.end(), labels.begin(), labels.end());
    }
    CHECK(sorted(seen) == up_to(50));
}

TEST_CASE("a dataset owns its data") {
    auto tensor = counting(1000);
    const auto copied = from_tensor_slices(tensor);
    tensor[0] = 7;
    const auto moved = from_tensor_slices(std::move(tensor));
    CHECK(tensor.empty());  // NOLINT(bugprone-use-after-move): shows that it was taken over.
    CHECK(*moved.begin() == 7);

    for (int& number : copied) number = 0;
    CHECK(numbers_of(copied) == up_to(1000));

    auto orphan = range(1000).shuffle(1).batch(2).prefetch(1).begin();
    CHECK(*++orphan == Tensor<int, 2>{2, 3});
}

TEST_CASE("bad arguments are refused when a stage is added") {
    const auto check_refused = [](auto build, const char* cause) {
        CHECK_THROWS_MATCHES(build(), InvalidArgumentError, MessageContains(cause));
    };
    check_refused([] { return from_tensor_slices(counting(3), counting(3), counting(4)); },
                  "tensor 1 has 3 rows, but tensor 3 has 4");
    check_refused([] { return range(3).shuffle(0); }, "shuffle: the buffer must be at least 1");
    check_refused([] { return range(3).batch(0); }, "batch: the size must be at least 1, not 0");
    check_refused([] { return range(3).batch(-2, weft::data::drop_remainder); }, "not -2");
    check_refused([] { return range(3).prefetch(-1); }, "prefetch: the depth must be at least 0");
}

TEST_CASE("sizes far beyond the data cost nothing") {
    constexpr auto huge = std::numeric_limits<std::size_t>::max();
    CHECK(sorted(numbers_of(range(5).shuffle(huge).batch(huge).prefetch(huge))) == up_to(5));
}

TEST_CASE("each pass of a shuffle has a new order, and a seed replays them") {
    const auto source = range(30);
    const auto shuffled = source.shuffle(30, 7);
    const Batches passes{numbers_of(shuffled), numbers_of(shuffled)};
    CHECK(passes[0] != passes[1]);
    CHECK(sorted(passes[0]) == up_to(30));
    CHECK(sorted(passes[1]) == up_to(30));

    // Neither passes over the input nor later stages affect the series.
    CHECK(numbers_of(source) == up_to(30));
    const auto rebuilt = source.shuffle(30, 7);
    CHECK(numbers_of(rebuilt.batch(4)) == passes[0]);
    CHECK(numbers_of(rebuilt.batch(4).prefetch(2)) == passes[1]);

    CHECK(numbers_of(source.shuffle(30, 8)) != passes[0]);
    CHECK(numbers_of(source.shuffle(30)) == numbers_of(source.shuffle(30)));
}

TEST_CASE("a seed gives the same order on every platform") {
    CHECK(numbers_of(range(10).shuffle(10, 7)) == Numbers{9, 4, 7, 2, 8, 3, 0, 5, 1, 6});
}

TEST_CASE("an element leaves a shuffle's buffer no earlier than it can enter") {
    CHECK(numbers_of(range(20).shuffle(1)) == up_to(20));

    const Numbers order = numbers_of(range(1000).shuffle(3));
    Numbers places_early;
    for (int place = 0; const int number : order) places_early.push_back(number - place++);
    CHECK(std::ranges::max(places_early) == 2);
    CHECK(std::ranges::min(places_early) < -5);
}

TEST_CASE("a full shuffle makes all orders equally likely") {
    const auto shuffled = range(3).shuffle(3);
    std::map<Numbers, int> counts;
    for (int pass = 0; pass < 6000; ++pass) ++counts[numbers_of(shuffled)];
    REQUIRE(counts.size() == 6);
    // Four standard deviations.
    for (const auto& [order, count] : counts) CHECK_THAT(count, WithinAbs(1000, 116));
}

TEST_CASE("a short last batch is kept unless dropped, and none is empty") {
    using weft::data::drop_remainder;
    CHECK(batches_of(range(5).batch(2)) == Batches{{0, 1}, {2, 3}, {4}});
    CHECK(batches_of(range(5).batch(2, drop_remainder)) == Batches{{0, 1}, {2, 3}});
    CHECK(batches_of(range(4).batch(2)) == Batches{{0, 1}, {2, 3}});
    CHECK(batches_of(range(1).batch(2, drop_remainder)).empty());
    CHECK(batches_of(range(0).batch(2)).empty());
}

TEST_CASE("batches move intact through a shuffle") {
    Batches batches = batches_of(range(500).batch(70).shuffle(4));
    const Batches in_order = batches_of(range(500).batch(70));
    CHECK(batches != in_order);
    std::sort(batches.begin(), batches.end());
    CHECK(batches == in_order);
}

TEST_CASE("only equal shapes are stacked") {
    auto next = range(7).batch(2).batch(2).begin();
    CHECK(*next == Tensor<int, 2, 2>{{0, 1}, {2, 3}});
    CHECK_THROWS_MATCHES(*++next, InvalidArgumentError, MessageContains("shapes [2] and [1]"));
}

TEST_CASE("a pass reuses its buffers") {
    const auto buffers_of = [](const auto& dataset) {
        std::set<const int*> buffers;
        std::vector<Tensor<int, dynamic, 100>> decoys;
        for (const auto& batch : dataset) {
            buffers.insert(batch.data());
            // Had a buffer been freed, this would get its address before the next batch could.
            decoys.push_back(batch);
        }
        return buffers.size();
    };
    const auto batches = from_tensor_slices(counting<100>(400)).shuffle(50).batch(4);
    CHECK(buffers_of(batches) <= 2);
    CHECK(buffers_of(batches.prefetch(4)) <= 4 + 3);
}

TEST_CASE("an element can be moved out") {
    const auto keep_all = [](const auto& dataset) {
        std::vector<std::ranges::range_value_t<decltype(dataset)>> kept;
        for (auto&& element : dataset) kept.push_back(std::move(element));
        Numbers numbers;
        for (const auto& tensor : kept) numbers.insert(numbers.end(), tensor.begin(), tensor.end());
        return numbers;
    };
    const auto rows = from_tensor_slices(counting<2000>(20));
    CHECK(keep_all(rows) == up_to(40'000));
    CHECK(keep_all(rows.batch(2).prefetch(1)) == up_to(40'000));
}

TEST_CASE("prefetching changes neither elements nor order") {
    const int depth = GENERATE(0, 1, 2, 7, 5000);
    CHECK(numbers_of(range(2000).prefetch(depth)) == up_to(2000));
    CHECK(numbers_of(range(2000).prefetch(depth).batch(3).prefetch(weft::autotune)) == up_to(2000));
    CHECK(numbers_of(range(0).prefetch(depth)).empty());
}

TEST_CASE("prefetching starts at the first request and then stays its depth ahead") {
    const int depth = GENERATE(0, 1, 8);
    const Script script;
    {
        [[maybe_unused]] const auto unused = script.dataset().prefetch(depth).begin();
    }
    CHECK(script.progress->requests == 0);
    {
        auto next = script.dataset().prefetch(depth).begin();
        for (int taken = 1; taken <= 20; ++taken, ++next) {
            CHECK(*next == taken - 1);
            script.progress->wait_for_requests(taken + depth);
            CHECK(script.progress->requests == taken + depth);
        }
    }
    CHECK(script.progress->requests == 20 + depth);
    CHECK((script.progress->thread.load() == std::this_thread::get_id()) == (depth == 0));
}

TEST_CASE("leaving a loop stops the whole chain, even in the middle of an element") {
    const Script script{.hangs_at = 5};
    for (const auto& batch : script.dataset().prefetch(2).batch(4).prefetch(2)) {
        CHECK(batch.size() == 4);
        script.progress->wait_for_requests(6);
        break;
    }
    CHECK(script.progress->open_cursors == 0);
    CHECK(script.progress->requests == 6);
}

TEST_CASE("the end is reported again and again") {
    auto next = range(1).shuffle(4).batch(2).prefetch(2).begin();
    for (int attempt = 0; attempt < 3; ++attempt) {
        CHECK((++next == std::default_sentinel));
        CHECK_THROWS_AS(*next, weft::OutOfRangeError);
    }
}

TEST_CASE("an error keeps its position and class, and costs no good element") {
    const auto numbers = Script{.count = 8, .fails_at = 4}.dataset();
    const Numbers expected{0, 1, 2, 3, failed, 5, 6, 7};
    CHECK(numbers_of(numbers) == expected);
    CHECK(numbers_of(numbers.prefetch(3)) == expected);
    CHECK(sorted(numbers_of(numbers.shuffle(3))) == sorted(expected));
    CHECK(batches_of(numbers.batch(3).prefetch(2)) == Batches{{0, 1, 2}, {failed}, {3, 5, 6}, {7}});
}

TEST_CASE("an error cannot be skipped unseen") {
    auto next = Script{.fails_at = 0}.dataset().begin();
    CHECK_THROWS_AS(++next, weft::DataLossError);
    CHECK(*next == 1);
}

TEST_CASE("threads can make their own passes over one dataset") {
    const auto build = [] { return range(300).shuffle(50).batch(7).prefetch(weft::autotune); };
    const auto shared = build();
    Batches passes(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(passes.size());
        for (Numbers& pass : passes) threads.emplace_back([&] { pass = numbers_of(shared); });
    }
    const auto serial = build();
    const Batches expected{numbers_of(serial), numbers_of(serial), numbers_of(serial),
                           numbers_of(serial)};
    CHECK(std::ranges::is_permutation(passes, expected));
}

TEST_CASE("an autotuned depth doubles when a full buffer falls short, within its limits") {
    using pipeline::PrefetchDepth;
    const auto after_shortages = [](PrefetchDepth depth, int shortages, std::ptrdiff_t bytes) {
        depth.note_item(bytes);
        for (int i = 0; i < shortages; ++i) {
            depth.note_full();
            depth.note_shortage();
            depth.note_shortage();  // The producer is behind, so more room would not help.
        }
        return depth.items();
    };
    const PrefetchDepth tuned(weft::autotune);
    CHECK(after_shortages(tuned, 3, 4) == 8);
    CHECK(after_shortages(tuned, 20, 4) == PrefetchDepth::most_items);
    CHECK(after_shortages(tuned, 20, PrefetchDepth::most_bytes / 5) == 5);
    CHECK(after_shortages(tuned, 20, PrefetchDepth::most_bytes * 2) == 1);
    CHECK(after_shortages(PrefetchDepth(3), 20, 4) == 3);
}

TEST_CASE("autotune runs further ahead of a consumer that drains it") {
    const Script script{.count = 1'000'000};
    int lead = 0;
    for (const int number : script.dataset().prefetch(weft::autotune)) {
        lead = script.progress->requests - (number + 1);
        if (lead >= 8) break;
        // A pause now and then lets the producer fill the buffer.
        if (number % 64 == 0) std::this_thread::yield();
    }
    CHECK(lead >= 8);
}

TEST_CASE("a numbered pass is that pass, and is not counted") {
    const auto shuffled = weft::data::from_range(up_to(30)).shuffle(30);
    const Numbers second = numbers_of(shuffled.pass(1));
    CHECK(numbers_of(shuffled) != second);
    CHECK(numbers_of(shuffled) == second);
    CHECK(shuffled.batch(4).prefetch(1).cardinality() == 8);
}

TEST_CASE("a range's bad element keeps its position") {
    const auto checked = [](int number) {
        if (number == 2) throw weft::DataLossError("bad row");
        return number;
    };
    const auto rows =
        weft::data::from_range(std::views::iota(0, 4) | std::views::transform(checked));
    CHECK(numbers_of(rows) == Numbers{0, 1, failed, 3});
}
