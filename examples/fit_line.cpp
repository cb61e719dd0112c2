// Fits y = 2x + 1 by gradient descent. This is the program at the top of the README.

#include <iostream>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic>();
constexpr auto y = weft::placeholder<"y", float, weft::dynamic>();
constexpr auto slope = weft::variable<"slope", float>(0_w);
constexpr auto offset = weft::variable<"offset", float>(0_w);
constexpr auto loss = weft::mean_squared_error(slope * x + offset, y);
constexpr auto train = weft::sgd(0.1_w).minimize(loss);

int main() {
    const std::vector<float> xs{0, 1, 2, 3};
    const std::vector<float> ys{1, 3, 5, 7};
    weft::Session<train> session;
    for (int step = 0; step < 300; ++step) session.run(train, x = xs, y = ys);
    std::cout.precision(3);
    std::cout << session[slope].read() << ' ' << session[offset].read() << '\n';  // 2 1
}
