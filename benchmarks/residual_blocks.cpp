// A deep model for tools/benchmark-compile: WEFT_BLOCKS residual blocks and their Adam step.

#include <cstdio>
#include <vector>

#include <weft/weft.hpp>

#ifndef WEFT_BLOCKS
#define WEFT_BLOCKS 2
#endif

namespace {

using namespace weft::literals;

constexpr int width = 32;
constexpr auto x = weft::placeholder<"x", float, weft::dynamic, width>();
constexpr auto block =
    weft::residual(weft::dense<"block", width>(weft::relu, weft::normal_initializer(0_w, 0.01_w)));
constexpr auto loss = weft::mean(weft::square(weft::repeat<WEFT_BLOCKS>(block)(x)));
constexpr auto train = weft::adam(1e-4_w).minimize(loss);

}  // namespace

int main() {
    weft::Session<train> session;
    const std::vector<float> batch(std::size_t{8} * width, 1.0f);
    float first = 0;
    float last = 0;
    for (int step = 0; step < 20; ++step) {
        last = std::get<1>(session.run(train, loss, x = batch));
        if (step == 0) first = last;
    }
    std::printf("loss %g, then %g\n", double{first}, double{last});
    return last < first ? 0 : 1;
}
