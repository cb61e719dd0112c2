// Fits a damped wave to noisy samples by the method of Levenberg and Marquardt.

#include <array>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto times = weft::placeholder<"times", double, weft::dynamic>();
constexpr auto samples = weft::placeholder<"samples", double, weft::dynamic>();

// The height, the decay and the frequency.
constexpr auto guess = weft::variable<"guess", double, 3>(weft::constant<double>(1_w, 1_w, 2.5_w));
constexpr auto damping = weft::variable<"damping", double>(1_w);

constexpr auto residuals(auto p) {
    return weft::slice<0, 0, 1>(p) * weft::exp(-weft::slice<0, 1, 2>(p) * times) *
               weft::cos(weft::slice<0, 2>(p) * times) -
           samples;
}
constexpr auto cost(auto p) { return weft::sum(weft::square(residuals(p))); }

constexpr auto slopes = weft::jacobian(residuals(guess), guess);  // [samples, 3]
constexpr auto curvature = weft::einsum<"si,sj->ij">(slopes, slopes);
constexpr auto identity = weft::one_hot<3, double>(weft::iota<3>());
constexpr auto tried = guess - weft::solve<"step">(curvature * (1_w + damping * identity),
                                                   weft::matmul(residuals(guess), slopes));

// A step that helps is taken, and the next is bolder.
constexpr auto helps = cost(tried) < cost(guess);
constexpr auto improve =
    weft::group(guess.assign(weft::where(helps, tried, guess)),
                damping.assign(weft::where(helps, damping / 3_w, damping * 4_w)));

int main() {
    std::array<double, 100> ts{};
    std::array<double, 100> ys{};
    for (std::size_t i = 0; i < ts.size(); ++i) {
        const auto number = static_cast<double>(i);
        ts[i] = number / 25;
        ys[i] = 2 * std::exp(-0.5 * ts[i]) * std::cos(3 * ts[i]) + 0.01 * std::sin(number * number);
    }

    weft::Session<improve> session;
    for (int step = 0; step < 20; ++step) session.run(improve, times = ts, samples = ys);
    const auto found = session[guess].read();
    std::cout << std::fixed << std::setprecision(1) << "height " << found(0) << ", decay "
              << found(1) << ", frequency " << found(2) << '\n';
}
