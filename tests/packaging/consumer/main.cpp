// The least program that trains. It prints the slope of y = 3x.

#include <array>
#include <cstdio>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, 2>();
constexpr auto slope = weft::variable<"slope", float>(0_w);
constexpr auto train = weft::sgd(0.05_w).minimize(weft::sum(weft::square(slope * x - 3_w * x)));

}  // namespace

int main() {
    weft::Session<train> session;
    for (int step = 0; step < 50; ++step) session.run(train, x = std::array{1.0F, 2.0F});
    std::printf("%.3f\n", static_cast<double>(session[slope].read()));
}
