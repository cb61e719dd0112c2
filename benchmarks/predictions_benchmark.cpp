// Predictions of 784-128-10 from one Session: `weft` from two calling threads, and `one_thread`
// from one. Each call stays on its caller's thread. An item is a call.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace {

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto logits = model(x);

std::vector<float> noise(std::size_t count) {
    std::mt19937 random(1);
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>()(random);
    return values;
}

/// What one thread works with. It shares nothing but the Session.
class Caller {
public:
    Caller(weft::Session<logits>& session, std::ptrdiff_t batch)
        : session_(session),
          images_(noise(static_cast<std::size_t>(batch) * 784)),
          first_(session.run(logits, x = images_)) {}

    void predict() {
        is_steady_ = session_.run(logits, x = images_) == first_ && is_steady_;
        ++calls_;
    }

    /// Nothing if a prediction has differed from the first.
    [[nodiscard]] std::optional<std::int64_t> calls() const {
        return is_steady_ ? std::optional(calls_) : std::nullopt;
    }

private:
    weft::Session<logits>& session_;
    std::vector<float> images_;
    weft::Tensor<float, weft::dynamic, 10> first_;
    std::int64_t calls_ = 0;
    bool is_steady_ = true;
};

/// This thread's calls are timed, while a second thread, if any, calls for just as long.
void predict(benchmark::State& state, bool has_second) {
    struct alignas(64) {
        weft::Session<logits> session{{.threads = 1}};
        std::atomic<bool> is_over = false;
    } shared;
    const auto keep_calling = [&shared, batch = state.range(0)] {
        Caller caller(shared.session, batch);
        while (!shared.is_over) caller.predict();
        return caller.calls();
    };

    Caller caller(shared.session, state.range(0));
    std::future<std::optional<std::int64_t>> second;
    for ([[maybe_unused]] auto iteration : state) {
        if (has_second && !second.valid()) second = std::async(std::launch::async, keep_calling);
        caller.predict();
    }
    shared.is_over = true;

    const std::optional<std::int64_t> others = has_second ? second.get() : 0;
    if (!caller.calls() || !others) return state.SkipWithError("a prediction has changed");
    state.SetItemsProcessed(*caller.calls() + *others);
}

void at_two_batches(benchmark::internal::Benchmark* row) {
    row->ArgName("batch")->Arg(1)->Arg(32)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(predict, two, true)->Name("predictions/weft")->Apply(at_two_batches);
BENCHMARK_CAPTURE(predict, one, false)->Name("predictions/one_thread")->Apply(at_two_batches);

}  // namespace
