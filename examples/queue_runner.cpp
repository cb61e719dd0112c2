// A runner's five threads enqueue random numbers.

#include <iomanip>
#include <iostream>

#include <weft/weft.hpp>

constexpr auto queue = weft::fifo_queue<"noise", 100, float>();
constexpr auto runner =
    weft::queue_runner<5>(queue, queue.enqueue(weft::random_normal<"draw", float>()));
constexpr auto sample = queue.dequeue_many<"sample", 10'000>();
constexpr auto mean = weft::mean(sample);
constexpr auto deviation = weft::sqrt(weft::mean(weft::square(sample - mean)));

int main() {
    weft::Session<runner> session;
    weft::Coordinator coord;
    session.start_queue_runners(coord);

    const auto [m, d] = session.run(mean, deviation);
    std::cout << std::fixed << std::setprecision(1) << "mean " << m << ", deviation " << d << '\n';

    coord.request_stop();
    coord.join();
}
