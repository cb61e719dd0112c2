// A plain thread fills a queue while the main thread takes ten steps. Closing the queue cancels
// the enqueue that waits, so the join cannot hang.

#include <iostream>
#include <thread>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto queue = weft::fifo_queue<"queue", 5, int>();
constexpr auto produced = weft::variable<"produced", int>(0_w);
constexpr auto produce = queue.enqueue(produced.assign_add(1_w));
constexpr auto total = weft::variable<"total", int>(0_w);
constexpr auto step = total.assign_add(queue.dequeue<"next">());

int main() {
    weft::Session<produce, step> session;
    weft::Coordinator coord;
    std::thread producer([&] {
        coord.stop_on_exception([&] {
            while (!coord.should_stop()) session.run(produce);
        });
    });

    for (int i = 1; i <= 10; ++i) std::cout << "step " << i << ": " << session.run(step) << '\n';

    coord.request_stop();
    session[queue].close();
    producer.join();
    coord.join();
    std::cout << "joined\n";
}
