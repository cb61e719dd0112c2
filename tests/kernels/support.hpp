#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <memory>
#include <random>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace kernels_test {

namespace kernels = weft::detail::kernels;
using weft::detail::Fixed;
using weft::detail::Index;

template <class T>
inline constexpr T inf = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T nan = std::numeric_limits<T>::quiet_NaN();

/// Equality under which NaN matches NaN, and the two zeros differ.
template <class T>
bool same(T a, T b) {
    if constexpr (std::floating_point<T>) {
        if (std::isnan(a)) return std::isnan(b);
        if (std::signbit(a) != std::signbit(b)) return false;
    }
    return a == b;
}

/// An unaligned array that ends where its allocation does, so that a sanitizer sees any overrun.
template <class T>
class Array {
public:
    explicit Array(Index size)
        : storage_(std::make_unique<T[]>(static_cast<std::size_t>(size) + 1)) {}

    T* data() const { return storage_.get() + 1; }
    T& operator[](Index i) const { return data()[i]; }

private:
    std::unique_ptr<T[]> storage_;
};

/// Whole numbers in [-4, 4]. Their sums and products are exact, in any order.
template <class T>
Array<T> small_integers(Index size, unsigned seed) {
    std::minstd_rand engine(seed);
    Array<T> values(size);
    for (Index i = 0; i < size; ++i) values[i] = static_cast<T>(static_cast<int>(engine() % 9) - 4);
    return values;
}

template <class T>
Array<T> uniform_reals(Index size, unsigned seed, T limit) {
    std::minstd_rand engine(seed);
    std::uniform_real_distribution<T> distribution(-limit, limit);
    Array<T> values(size);
    for (Index i = 0; i < size; ++i) values[i] = distribution(engine);
    return values;
}

}  // namespace kernels_test
