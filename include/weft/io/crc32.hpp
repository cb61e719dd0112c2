#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail::files {

/// A 32-bit cyclic redundancy check that takes each byte's lowest bit first, and starts and ends
/// by inverting. `Polynomial` is written in the same order.
template <std::uint32_t Polynomial>
class ReflectedCrc {
public:
    ReflectedCrc& update(std::span<const unsigned char> bytes) noexcept {
        // Built on first use: as a constant, it would cost every file that includes this its time.
        static const Tables tables = make_tables();

        for (; bytes.size() >= stride; bytes = bytes.subspan(stride)) {
            std::uint32_t next = 0;
#pragma GCC unroll 8
            for (std::size_t i = 0; i < stride; ++i) {
                const std::uint64_t carried = std::uint64_t{state_} >> (8 * i);
                next ^= tables[stride - 1 - i][(carried ^ bytes[i]) & 0xffU];
            }
            state_ = next;
        }
        for (const unsigned char byte : bytes) {
            state_ = (state_ >> 8U) ^ tables[0][(state_ ^ byte) & 0xffU];
        }
        return *this;
    }

    /// The checksum of all the bytes so far.
    [[nodiscard]] std::uint32_t value() const noexcept { return ~state_; }

private:
    static constexpr std::size_t stride = 8;

    /// `tables[n][byte]` is the remainder of `byte` followed by `n` zero bytes, so the look-ups of
    /// one stride do not wait for each other.
    using Tables = std::array<std::array<std::uint32_t, 256>, stride>;

    static Tables make_tables() noexcept {
        Tables tables{};
        for (std::uint32_t byte = 0; byte < 256; ++byte) {
            std::uint32_t remainder = byte;
            for (auto& table : tables) {
                for (int bit = 0; bit < 8; ++bit) {
                    remainder = (remainder >> 1U) ^ ((remainder & 1U) * Polynomial);
                }
                table[byte] = remainder;
            }
        }
        return tables;
    }

    std::uint32_t state_ = ~std::uint32_t{0};
};

/// The checksum of zip, gzip and PNG: `Crc32().update(bytes).value()`.
using Crc32 = ReflectedCrc<0xedb88320>;

}  // namespace weft::detail::files
