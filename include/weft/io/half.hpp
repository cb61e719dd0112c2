#pragma once

#include <bit>
#include <cstdint>

// The 16-bit floating-point types that files hold. Every value of either is exactly a float.

namespace weft::detail::files {

/// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Float16 {
    std::uint16_t bits;
};

/// The upper half of a float.
struct BFloat16 {
    std::uint16_t bits;
};

constexpr float to_float(Float16 value) noexcept {
    const std::uint32_t exponent = (value.bits >> 10U) & 0x1fU;
    const std::uint32_t fraction = value.bits & 0x3ffU;
    const std::uint32_t sign = (value.bits & 0x8000U) << 16U;
    if (exponent == 0) {
        // These subnormals are normal floats, so a mode that flushes subnormals does not lose them.
        const float magnitude = static_cast<float>(fraction) * 0x1p-24f;
        return sign == 0 ? magnitude : -magnitude;
    }
    const std::uint32_t rebiased = exponent == 0x1f ? 0xff : exponent + (127 - 15);
    return std::bit_cast<float>(sign | rebiased << 23U | fraction << 13U);
}

constexpr float to_float(BFloat16 value) noexcept {
    return std::bit_cast<float>(std::uint32_t{value.bits} << 16U);
}

}  // namespace weft::detail::files
