// Prints a picture or a trace, for graphviz.py: `graph`, `plan` or `trace`.

#include <iostream>
#include <string_view>

#include <weft/graph/placeholder.hpp>
#include <weft/graph/queue.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/runtime/session.hpp>
#include <weft/train/graph_picture.hpp>
#include <weft/train/plan_picture.hpp>
#include <weft/train/profile.hpp>

using namespace weft::literals;

constexpr auto odd = weft::variable<"a\"]; b -> c [\\N &lt; <b>é\\", int>(0_w);
constexpr auto requests = weft::fifo_queue<"requests", 1, int>();
constexpr auto replies = weft::fifo_queue<"replies", 1, int>();
constexpr auto ask = requests.enqueue(odd.assign_add(1_w));
constexpr auto answer = replies.dequeue<"one">() * 2_w;

int main(int argc, char** argv) {
    const std::string_view wanted = argc == 2 ? argv[1] : "";
    if (wanted == "graph") std::cout << weft::graph_of(ask, answer).dot();
    if (wanted == "plan") std::cout << weft::PlanPicture(weft::plan_of(ask, answer)).dot();
    if (wanted == "trace") {
        weft::Session<odd> session;
        weft::Profile profile;
        session.run(weft::group(odd.assign_add(1_w)), weft::profiled(profile));
        std::cout << profile.chrome_trace();
    }
}
