// Five workers loop until one of them asks the coordinator to stop. This needs no graph.

#include <chrono>
#include <iostream>
#include <mutex>

#include <weft/sync/coordinator.hpp>

int main() {
    using namespace std::chrono_literals;
    // A stop would cancel a wait for a `weft::CriticalSection`, and a last report with it.
    std::mutex output;
    const auto report = [&](int worker, const char* news) {
        const std::scoped_lock lock(output);
        std::cout << "worker " << worker << news << '\n';
    };

    weft::Coordinator coord;
    for (int worker = 0; worker < 5; ++worker) {
        coord.spawn([&, worker] {
            for (int round = 1; !coord.should_stop(); ++round) {
                if (worker == 3 && round == 10) {
                    report(worker, " asks to stop");
                    coord.request_stop();
                }
                coord.wait_for_stop(1ms);
            }
            report(worker, " stopped");
        });
    }
    coord.join();
    std::cout << "all joined\n";
}
