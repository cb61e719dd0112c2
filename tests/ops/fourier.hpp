// Fourier transforms, against their defining sums.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <numbers>
#include <vector>

#include "ops/support.hpp"

namespace ops_test {

template <int Length>
void check_real_transform() {
    constexpr auto x = placeholder<"x", double, dynamic, Length>();
    std::vector<double> signals(2 * std::size_t{Length});
    for (std::size_t i = 0; i < signals.size(); ++i) signals[i] = std::sin(double(i * i));

    reference::Array expected{{2, Length / 2 + 1, 2}, {}};
    for (const double* signal : {signals.data(), signals.data() + Length}) {
        for (int k = 0; k <= Length / 2; ++k) {
            std::complex<double> sum;
            for (int t = 0; t < Length; ++t)
                sum += signal[t] * std::polar(1.0, -2 * std::numbers::pi * k * t / Length);
            expected.elements.insert(expected.elements.end(), {sum.real(), sum.imag()});
        }
    }
    CAPTURE(Length);
    const auto [spectra, restored] =
        tested::eval(weft::rfft(x), weft::irfft<Length>(weft::rfft(x)), x = signals);
    reference::check_close(reference::array_of(spectra), expected, 1e-10);
    check_elements(restored, signals);
}

TEST_CASE("rfft and irfft take lengths with small factors, and large primes") {
    check_real_transform<60>();
    check_real_transform<97>();
}

}  // namespace ops_test
