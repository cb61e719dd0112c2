// The thread pool, and calls that it helps with.

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <functional>
#include <limits>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <vector>

#include <sched.h>

#include <weft/weft.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

// Ops need external linkage.
namespace pool_test {

/// Holds each thread that arrives until enough others have, which proves that they work at once.
class Meeting {
public:
    void expect(int threads) {
        ++round_;
        arrived_ = 0;
        expected_ = threads;
    }

    /// The limit turns a hang into a failure.
    [[gnu::noinline]] void arrive() {
        thread_local int last_round = 0;
        if (last_round == round_) return;
        last_round = round_;
        ++arrived_;
        const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
        while (arrived_ < expected_ && std::chrono::steady_clock::now() < limit)
            std::this_thread::yield();
    }

    int arrived() const { return arrived_; }

private:
    int round_ = 0;
    int expected_ = 0;
    std::atomic<int> arrived_ = 0;
};

inline Meeting meeting;

/// Passes its operand on, within a fused loop.
struct Meet : weft::detail::Elementwise<"meet", weft::detail::Domain::reals> {
    static auto apply(auto value) noexcept {
        meeting.arrive();
        return value;
    }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto) noexcept {
        return dy;
    }
};

inline std::atomic<int> visitors = 0;
inline std::atomic<bool> visits_overlapped = false;
inline std::vector<int> effects;

/// Copies its operand, in a step that is never cut. As an effect, it also notes its number.
template <int Number, bool IsEffect>
struct Visit : weft::detail::OpBase {
    static constexpr std::string_view name = "visit";
    static constexpr auto role = weft::detail::Role::kernel;
    static constexpr bool is_effect = IsEffect;
    static constexpr int cost = 64;

    static void run(auto out, auto in) noexcept {
        if (++visitors > 1) visits_overlapped = true;
        meeting.arrive();
        std::copy_n(in.data, weft::detail::Index{in.count()}, out.data);
        if constexpr (IsEffect) effects.push_back(Number);
        --visitors;
    }
};

}  // namespace pool_test

namespace {

using namespace weft::literals;
using pool_test::meeting;
using weft::detail::Index;

template <class Op, class A>
constexpr auto through(A a) {
    return weft::detail::make_node<Op, typename A::Element, typename A::Shape>(a);
}

std::vector<float> noise(Index count, unsigned seed = 1) {
    std::minstd_rand random(seed);
    std::vector<float> values(static_cast<std::size_t>(count));
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
    return values;
}

bool same_bits(const auto& a, const auto& b) {
    return a.size() == b.size() &&
           std::memcmp(a.data(), b.data(), static_cast<std::size_t>(a.size()) * sizeof(float)) == 0;
}

// The pool by itself

TEST_CASE("a pool starts its threads on first need, and runs every task before it goes") {
    std::atomic<int> done = 0;
    {
        weft::ThreadPool pool(3);
        CHECK(pool.concurrency() == 3);
        CHECK(pool.started_threads() == 0);
        meeting.expect(4);
        for (int i = 0; i < 3; ++i) pool.execute([] { meeting.arrive(); });
        for (int i = 0; i < 500; ++i) pool.execute([&] { pool.execute([&] { ++done; }); });
        pool.execute({});
        meeting.arrive();
        CHECK(meeting.arrived() == 4);
        CHECK(pool.started_threads() == 3);
    }
    CHECK(done == 500);
    CHECK_THROWS_AS(weft::ThreadPool(-1), weft::InvalidArgumentError);
}

TEST_CASE("one thread takes tasks in order, also as the queue grows") {
    std::vector<int> order;
    {
        weft::ThreadPool pool(1);
        meeting.expect(2);
        pool.execute([] { meeting.arrive(); });
        while (meeting.arrived() == 0) std::this_thread::yield();
        for (int i = 0; i < 100; ++i) pool.execute([&order, i] { order.push_back(i); });
        meeting.arrive();
    }
    CHECK(order.size() == 100);
    CHECK(std::is_sorted(order.begin(), order.end()));
}

#if defined(__linux__)
TEST_CASE("the default count follows the affinity mask and the quota") {
    int count = 0;
    std::thread([&] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
        if (sched_setaffinity(0, sizeof one, &one) == 0) count = weft::ThreadPool().concurrency();
    }).join();
    CHECK(count == 1);
    STATIC_REQUIRE(weft::detail::cores_for_quota(150'000, 100'000) == 2);
    STATIC_REQUIRE(weft::detail::cores_for_quota(-1, 100'000) == weft::detail::unlimited_cores);
}
#endif

// Kernels in parts

template <bool TransposeA, bool TransposeB>
std::vector<float> product_in_parts(Index m, Index n, Index k, int parts) {
    namespace kernels = weft::detail::kernels;
    const auto a = noise(m * k, 1);
    const auto b = noise(k * n, 2);
    const weft::detail::AlignedBuffer scratch(
        Index{sizeof(float)} *
        kernels::gemm_scratch<TransposeA, TransposeB, float, Index, Index, Index>);
    // Adding to ones shows a sum that comes twice, or never.
    std::vector<float> result(static_cast<std::size_t>(m * n), 1.0f);
    const auto add = [&](Index row, Index column, auto sums, auto count) {
        float* target = result.data() + row * n + column;
        (decltype(sums)::load(target, count) + sums).store(target, count);
    };
    for (int index = 0; index < parts; ++index) {
        kernels::multiply<TransposeA, TransposeB>(a.data(), b.data(), m, n, k,
                                                  reinterpret_cast<float*>(scratch.data()), add,
                                                  {index, parts});
    }
    return result;
}

TEST_CASE("a product has the same bits in any number of parts") {
    const auto [m, n, k] = GENERATE(table<Index, Index, Index>({{1, 1, 1},
                                                                {1, 531, 70},
                                                                {3, 203, 33},
                                                                {203, 1, 70},
                                                                {131, 3, 41},
                                                                {67, 67, 0},
                                                                {13, 131, 1031},
                                                                {101, 19, 300},
                                                                {53, 259, 37}}));
    CAPTURE(m, n, k);
    for (const auto product : {product_in_parts<false, false>, product_in_parts<false, true>,
                               product_in_parts<true, false>, product_in_parts<true, true>}) {
        const auto whole = product(m, n, k, 1);
        for (const int parts : {2, 7}) CHECK(same_bits(product(m, n, k, parts), whole));
    }
}

constexpr auto grid = weft::placeholder<"grid", float, weft::dynamic, weft::dim<"width">>();

TEST_CASE("loops, softmax and reductions have the same bits for any number of threads") {
    const auto [rows, width] = GENERATE(table<Index, Index>({{3, 40'009}, {9'001, 13}, {0, 5}}));
    weft::Tensor<float, weft::dynamic, weft::dim<"width">> input(rows, width);
    const auto values = noise(rows * width);
    std::copy(values.begin(), values.end(), input.begin());

    const auto run = [&](int threads) {
        constexpr auto centred = weft::tanh(grid * grid - weft::max<1>(grid, weft::keep_dims));
        return weft::Session<>{{.threads = threads}}.run(centred, weft::softmax(centred),
                                                         grid = input);
    };
    meeting.expect(0);
    const auto [loop, softmax] = run(1);
    for (const int threads : {2, 5}) {
        const auto [other_loop, other_softmax] = run(threads);
        CHECK(same_bits(other_loop, loop));
        CHECK(same_bits(other_softmax, softmax));
    }
}

// Training

constexpr int features = 301;
constexpr int classes = 7;
constexpr int large_batch = 101;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, features>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto hidden = through<pool_test::Meet>(weft::dense<"hidden", 131>(weft::relu)(x));
constexpr auto logits = weft::dense<"deep", classes>()(hidden) + weft::dense<"wide", classes>()(x);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::adam(1e-2_w).minimize(loss);

class Trainer {
public:
    explicit Trainer(const weft::SessionOptions& options, int batch = large_batch)
        : labels(static_cast<std::size_t>(batch)),
          images_(noise(batch * features)),
          session_(options) {
        for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i % classes);
    }

    float step() { return std::get<1>(session_.run(train, loss, x = images_, y = labels)); }

    std::vector<float> weights() {
        std::vector<float> all;
        std::apply(
            [&](const auto&... each) { (all.insert(all.end(), each.begin(), each.end()), ...); },
            session_.run(weft::trainable_variables(loss)));
        return all;
    }

    std::vector<float> weights_after(int steps) {
        for (int i = 0; i < steps; ++i) step();
        return weights();
    }

    std::vector<int> labels;

private:
    std::vector<float> images_;
    weft::Session<train> session_;
};

constexpr int steps = 2;

const std::vector<float>& expected_weights() {
    meeting.expect(0);
    static const auto weights = Trainer({.threads = 1}).weights_after(steps);
    return weights;
}

TEST_CASE("training gives the same bits with 1, 2 and 4 threads") {
    const auto& expected = expected_weights();
    Trainer trainer({.threads = GENERATE(2, 4)});
    for (int i = 0; i < steps; ++i) {
        meeting.expect(2);
        trainer.step();
        CHECK(meeting.arrived() >= 2);
    }
    CHECK(same_bits(trainer.weights(), expected));
}

TEST_CASE("a small call, and any call with one thread, starts no thread") {
    weft::ThreadPool pool(2);
    meeting.expect(0);
    Trainer({.threads = 1, .executor = &pool}).step();
    Trainer({.threads = 3, .inter_op_threads = 1, .intra_op_threads = 1, .executor = &pool}).step();
    Trainer({.threads = 3, .executor = &pool}, 1).step();

    static constexpr auto counter = weft::variable<"counter", int>(0_w);
    constexpr auto increment = counter.assign_add(1_w);
    using Plan = weft::detail::Call<std::remove_const_t<decltype(increment)>>::Plan;
    STATIC_REQUIRE(weft::detail::Executor<Plan>::is_always_small);
    CHECK(weft::Session<counter>{{.threads = 3, .executor = &pool}}.run(increment) == 1);
    CHECK(pool.started_threads() == 0);
}

TEST_CASE("a negative number of threads is refused by name") {
    CHECK_THROWS_MATCHES(weft::Session<>({.threads = -1}), weft::InvalidArgumentError,
                         MessageContains("-1 threads"));
    CHECK_THROWS_MATCHES(weft::Session<>({.inter_op_threads = -2}), weft::InvalidArgumentError,
                         MessageContains("-2 inter_op_threads"));
    CHECK_THROWS_MATCHES(weft::Session<>({.intra_op_threads = -3}), weft::InvalidArgumentError,
                         MessageContains("-3 intra_op_threads"));
}

TEST_CASE("Sessions share a pool, and threads a Session") {
    const auto& expected = expected_weights();
    weft::ThreadPool pool(3);
    Trainer first({.threads = 4, .executor = &pool});
    Trainer second({.threads = 4, .executor = &pool});
    {
        const std::jthread one([&] { first.step(); });
        const std::jthread another([&] { first.step(); });
        second.weights_after(steps);
    }
    CHECK(same_bits(first.weights(), expected));
    CHECK(same_bits(second.weights(), expected));
    CHECK(pool.started_threads() == 3);
}

TEST_CASE("a call on the pool's only thread needs no other") {
    const auto& expected = expected_weights();
    std::vector<float> weights;
    {
        weft::ThreadPool pool(1);
        pool.execute(
            [&] { weights = Trainer({.threads = 2, .executor = &pool}).weights_after(steps); });
    }
    CHECK(same_bits(weights, expected));
}

/// An executor that does with each task what it is told.
class Host final : public weft::TaskExecutor {
public:
    using Policy = std::function<void(const weft::Task&)>;

    explicit Host(Policy policy) : policy_(std::move(policy)) {}

    int concurrency() const noexcept override { return 2; }
    void execute(weft::Task task) override {
        ++offers;
        policy_(task);
    }

    std::atomic<int> offers = 0;

private:
    Policy policy_;
};

TEST_CASE("a call finishes whatever the executor does with its tasks") {
    const auto& expected = expected_weights();
    const auto offers_under = [&](const Host::Policy& policy) {
        Host host(policy);
        CHECK(same_bits(Trainer({.threads = 3, .executor = &host}).weights_after(steps), expected));
        return host.offers.load();
    };

    SECTION("inline") {
        CHECK(offers_under([](const weft::Task& task) { task(); }) > 0);
    }
    SECTION("dropped, and so offered again") {
        CHECK(offers_under([](const weft::Task&) {}) > 2);
    }
    SECTION("refused") {
        CHECK(offers_under([](const weft::Task&) { throw std::runtime_error("full"); }) > 0);
    }
    SECTION("on a thread that the sender waits for") {
        CHECK(offers_under([](const weft::Task& task) { std::thread(task).join(); }) > 0);
    }
    SECTION("twice") {
        weft::ThreadPool pool(3);
        CHECK(offers_under([&](const weft::Task& task) {
                  pool.execute(task);
                  pool.execute(task);
              }) > 0);
    }
    SECTION("after the Session and the executor are gone") {
        std::vector<std::function<void()>> kept;
        CHECK(offers_under([&](const weft::Task& task) { kept.emplace_back(task); }) == 2);
        for (const auto& task : kept) std::thread(task).join();
    }
}

TEST_CASE("a failed step changes no variable") {
    const auto& expected = expected_weights();
    Trainer trainer({.threads = 4});
    trainer.step();
    const int label = std::exchange(trainer.labels.back(), classes);
    CHECK_THROWS_MATCHES(trainer.step(), weft::InvalidArgumentError, MessageContains("label 7"));
    trainer.labels.back() = label;
    CHECK(same_bits(trainer.weights_after(steps - 1), expected));
}

TEST_CASE("after its first call, a parallel call allocates on no thread") {
    std::atomic<std::size_t> on_helpers = 0;
    {
        weft::ThreadPool pool(2);
        Trainer trainer({.threads = 3, .executor = &pool});
        meeting.expect(0);
        trainer.step();
        meeting.expect(2);
        CHECK(allocations_in([&] { trainer.step(); }) == 0);
        CHECK(meeting.arrived() >= 2);

        meeting.expect(2);
        for (int i = 0; i < 2; ++i) {
            pool.execute([&] {
                on_helpers += allocation_count;
                meeting.arrive();
            });
        }
    }
    CHECK(on_helpers == 0);
}

// Branches

constexpr Index length = 100'003;
constexpr auto series = weft::placeholder<"series", float, weft::dynamic>();

template <int Number, bool IsEffect = false>
constexpr auto visit(auto a) {
    return through<pool_test::Visit<Number, IsEffect>>(a);
}

TEST_CASE("branches run at once, though they could share buffers on one thread") {
    const auto input = noise(length);
    constexpr auto total = weft::sum(visit<0>(series + 1_w)) + weft::sum(visit<0>(series + 2_w)) +
                           weft::sum(visit<0>(series + 3_w));

    meeting.expect(3);
    const float together = weft::Session<>{{.threads = 3}}.run(total, series = input);
    CHECK(meeting.arrived() == 3);

    meeting.expect(0);
    pool_test::visits_overlapped = false;
    CHECK(weft::Session<>{{.threads = 3, .inter_op_threads = 1}}.run(total, series = input) ==
          together);
    CHECK(!pool_test::visits_overlapped);
}

TEST_CASE("the intra-op cap bounds the threads in one step") {
    Trainer trainer({.threads = 4, .intra_op_threads = 1});
    meeting.expect(0);
    trainer.step();
    CHECK(meeting.arrived() == 1);
}

TEST_CASE("helpers round as the caller does, and flush denormals") {
    auto input = noise(4 * length);
    input.front() = input.back() = std::numeric_limits<float>::denorm_min() * 9;
    const auto thirds = [&](int threads) {
        weft::Session<> session{{.threads = threads}};
        constexpr auto third = through<pool_test::Meet>(series / 3_w);
        // New threads inherit the mode, so they start before it changes.
        meeting.expect(0);
        const auto nearest = session.run(third, series = input);
        meeting.expect(threads);
        std::fesetround(FE_DOWNWARD);
        auto downward = session.run(third, series = input);
        std::fesetround(FE_TONEAREST);
        CHECK(meeting.arrived() == threads);
        CHECK(!same_bits(downward, nearest));
        return downward;
    };
    CHECK(same_bits(thirds(2), thirds(1)));
}

TEST_CASE("effects, writes and errors come as they do on one thread") {
    static constexpr auto total = weft::variable<"total", float, length>(0_w);
    constexpr auto first = weft::placeholder<"first", int>();
    constexpr auto second = weft::placeholder<"second", int>();
    // The first of each pair is slow to get ready, and the second is ready at once.
    constexpr auto slow = visit<0>(visit<0>(series));
    constexpr auto late_index = first + weft::cast<int>(weft::sum(slow) * 0_w);
    constexpr auto all =
        weft::group(visit<1, true>(slow), visit<2, true>(series), weft::gather(series, late_index),
                    weft::gather(series, second), visit<3, true>(series), total.assign_add(1_w));
    constexpr auto beside = weft::sum(visit<4>(series));

    const auto input = noise(length);
    const auto outcome = [&](auto& session, int one, int other) {
        std::string error;
        pool_test::effects.clear();
        try {
            session.run(all, beside, series = input, first = one, second = other);
        } catch (const weft::InvalidArgumentError& failure) {
            error = failure.what();
        }
        return std::tuple(error, pool_test::effects, session[total].read()[0]);
    };

    meeting.expect(0);
    weft::ThreadPool pool(3);
    weft::Session<total> alone{{.threads = 1}};
    weft::Session<total> helped{{.threads = 4, .executor = &pool}};
    for (int round = 0; round < 3; ++round) {
        for (const auto& [one, other] : {std::pair(0, 0), {-1, -2}, {-1, 0}, {0, -2}}) {
            const auto expected = outcome(alone, one, other);
            CHECK(std::get<0>(expected).empty() == (one == 0 && other == 0));
            CHECK(outcome(helped, one, other) == expected);
        }
    }
    CHECK(pool.started_threads() == 3);
}

}  // namespace
