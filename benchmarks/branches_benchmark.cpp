// Eight independent branches of two dense layers each, summed. `weft` runs the graph with two
// threads, and `serial` with one. `tbb` is a flow graph on two threads, built once, whose nodes run
// one branch each with the same kernels.

#include <array>
#include <cstddef>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include <benchmark/benchmark.h>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>

#include <weft/weft.hpp>

namespace {

constexpr int width = 64;
constexpr auto features = weft::placeholder<"features", float, weft::dynamic, width>();

template <weft::Name Label>
constexpr auto branch = weft::sum(
    weft::scope<Label>(weft::repeat<2>(weft::dense<"layer", width>(weft::relu)))(features));

using Rows = std::span<const float>;

template <weft::Name... Labels>
struct Branches {
    static constexpr std::size_t count = sizeof...(Labels);
    static constexpr auto total = (... + branch<Labels>);

    /// One branch's graph, with each branch's weights in a Session of its own.
    static constexpr auto single = branch<"single">;
    using Singles = std::vector<weft::Session<single>>;

    static Singles take_apart(weft::Session<total>& whole) {
        Singles singles;
        (copy(whole, weft::trainable_variables(branch<Labels>),
              singles.emplace_back(weft::SessionOptions{.threads = 1}),
              weft::trainable_variables(single)),
         ...);
        return singles;
    }

    template <class... From, class... To>
    static void copy(auto& source, weft::List<From...>, auto& target, weft::List<To...>) {
        (target[To{}].assign(source[From{}].read()), ...);
    }
};

using Eight = Branches<"a", "b", "c", "d", "e", "f", "g", "h">;

class WithWeft {
public:
    explicit WithWeft(int threads = 2) : session_({.threads = threads}) {}

    float run(Rows rows) { return session_.run(Eight::total, features = rows); }

private:
    weft::Session<Eight::total> session_;
};

struct Serial : WithWeft {
    Serial() : WithWeft(1) {}
};

class WithTbb {
public:
    WithTbb() {
        weft::Session<Eight::total> whole{{.threads = 1}};
        sessions_ = Eight::take_apart(whole);
        for (std::size_t b = 0; b < Eight::count; ++b) {
            nodes_.emplace_back(graph_, [this, b](Go) {
                sums_[b].value = sessions_[b].run(Eight::single, features = rows_);
            });
            tbb::flow::make_edge(start_, nodes_.back());
        }
    }

    float run(Rows rows) {
        rows_ = rows;
        start_.try_put({});
        graph_.wait_for_all();
        return std::accumulate(sums_.begin(), sums_.end(), 0.0f,
                               [](float total, const Sum& sum) { return total + sum.value; });
    }

private:
    using Go = tbb::flow::continue_msg;

    struct alignas(64) Sum {
        float value = 0;
    };

    std::array<Sum, Eight::count> sums_;
    tbb::global_control two_threads_{tbb::global_control::max_allowed_parallelism, 2};
    Eight::Singles sessions_;
    Rows rows_;
    tbb::flow::graph graph_;
    tbb::flow::broadcast_node<Go> start_{graph_};
    std::deque<tbb::flow::continue_node<Go>> nodes_;
};

std::vector<float> noise(std::ptrdiff_t rows) {
    std::mt19937 random(1);
    std::vector<float> values(static_cast<std::size_t>(rows) * width);
    for (float& value : values) value = std::uniform_real_distribution<float>()(random);
    return values;
}

/// A row takes a branch about an eighth of a microsecond, at 130 GFLOP/s. The number is fixed, so
/// that every contender gets the same work in every run.
constexpr std::ptrdiff_t rows_per_microsecond = 8;

template <class Contender>
void run_branches(benchmark::State& state) {
    const std::vector<float> rows = noise(state.range(0) * rows_per_microsecond);
    Contender contender;
    if (contender.run(rows) != Serial().run(rows))
        return state.SkipWithError("the sum differs from that of one thread");
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(contender.run(rows));
}

void of_three_lengths(benchmark::internal::Benchmark* row) {
    row->ArgName("us")->Arg(1)->Arg(10)->Arg(100)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(run_branches<WithWeft>)->Name("branches/weft")->Apply(of_three_lengths);
BENCHMARK(run_branches<Serial>)->Name("branches/serial")->Apply(of_three_lengths);
BENCHMARK(run_branches<WithTbb>)->Name("branches/tbb")->Apply(of_three_lengths);

}  // namespace
