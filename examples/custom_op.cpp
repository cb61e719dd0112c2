// Ops of one's own: an elementwise one, one with a kernel, one with state, and plain C++ as a node.
// A sensor saturates and then integrates. The graph learns its gain and its drive from recordings.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include <weft/weft.hpp>

using namespace weft::literals;
using weft::ops::Dims;

struct Arctangent : weft::ops::Elementwise<"arctangent"> {
    static auto scalar(auto a) { return std::atan(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) {
        return dy / (1_w + a * a);
    }
};

struct RunningSum : weft::ops::Kernel<"running_sum"> {
    static constexpr auto check(const Dims& in) { return in.rank == 1 ? "" : "needs a vector"; }
    static constexpr Dims shape(const Dims& in) { return in; }
    static void run(auto out, auto in) { std::partial_sum(in.begin(), in.end(), out.begin()); }

    // An element counts towards its own sum and all later ones.
    template <int>
    static constexpr auto gradient(auto dy, auto, auto) {
        return weft::sum(dy) - weft::make_op<RunningSum>()(dy) + dy;
    }
};

struct LowestSoFar : weft::ops::Kernel<"lowest_so_far"> {
    struct State {
        float lowest = std::numeric_limits<float>::infinity();
        int calls = 0;
    };

    static constexpr Dims shape(const Dims&) { return {}; }

    static void run(State& state, auto out, auto in) {
        for (const float each : in) state.lowest = std::min(state.lowest, each);
        ++state.calls;
        out[0] = state.lowest;
    }
};

using Signal = weft::Tensor<float, 16>;

constexpr auto arctangent = weft::make_op<Arctangent>();
constexpr auto running_sum = weft::make_op<RunningSum>();
constexpr auto lowest = weft::stateful_op<"lowest", LowestSoFar>();
constexpr auto record = weft::host_op<"record", std::pair<Signal, Signal>()>();

constexpr auto recordings = weft::fifo_queue<"recordings", 8, Signal, Signal>();
constexpr auto runner = weft::queue_runner(
    recordings, recordings.enqueue(weft::get<0>(record()), weft::get<1>(record())));

constexpr auto next = recordings.dequeue<"next">();
constexpr auto gain = weft::variable<"gain", float>(1_w);
constexpr auto drive = weft::variable<"drive", float>(1_w);
constexpr auto predicted = running_sum(gain * arctangent(drive * weft::get<0>(next)));
constexpr auto loss = weft::mean(weft::square(predicted - weft::get<1>(next)));
constexpr auto train = weft::adam(0.02_w).minimize(loss);

int main() {
    weft::Session<train, runner, lowest> session;
    session[record].bind([left = 2000, random = std::mt19937()]() mutable {
        if (left-- == 0) throw weft::OutOfRangeError("no more recordings");
        Signal input;
        Signal output;
        float level = 0;
        for (int t = 0; t < 16; ++t) {
            input[t] = std::normal_distribution<float>()(random);
            output[t] = level += 0.5F * std::atan(3 * input[t]);
        }
        return std::pair{input, output};
    });

    weft::Coordinator coord;
    session.start_queue_runners(coord);
    coord.stop_on_exception([&] {
        while (true) session.run(train, lowest(loss));
    });
    coord.join();

    const auto seen = session[lowest].read();
    std::cout << std::fixed << std::setprecision(2) << seen.calls << " steps, lowest loss "
              << seen.lowest << "\ngain " << session[gain].read() << ", drive "
              << session[drive].read() << '\n';
}
