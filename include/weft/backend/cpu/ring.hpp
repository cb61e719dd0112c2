#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <weft/backend/cpu/copy.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Copies adjacent rows, one by one unless there are many short ones.
template <class T, Index Width>
[[gnu::always_inline]] inline void copy_run(const T* from, T* to, Index rows,
                                            Fixed<Width> width) noexcept {
    if (Width >= 8 || rows <= 1) {
        for (Index row = 0; row < rows; ++row) copy(from + row * Width, to + row * Width, width);
    } else {
        copy(from, to, rows * Width);
    }
}

/// A ring buffer of `Rows` rows, after `written` have gone in. Row 0 is the oldest, and so is row
/// `Rows`. No call takes more than `Rows` rows.
template <class T, Index Rows, Index Width>
struct Ring {
    T* data;
    std::int64_t written;

    [[nodiscard]] T* row(Index position) const noexcept {
        return data + locate(position, 1).first * Width;
    }

    void read(Index first, Index count, std::remove_const_t<T>* to) const noexcept {
        const auto [at, straight] = locate(first, count);
        copy_run(data + at * Width, to, straight, Fixed<Width>{});
        copy_run(data, to + straight * Width, count - straight, Fixed<Width>{});
    }

    void write(Index first, Index count, const T* from) const noexcept {
        const auto [at, straight] = locate(first, count);
        copy_run(from, data + at * Width, straight, Fixed<Width>{});
        copy_run(from + straight * Width, data, count - straight, Fixed<Width>{});
    }

private:
    /// The rows that come before the ring wraps round.
    [[nodiscard]] Range locate(Index first, Index count) const noexcept {
        const auto at = static_cast<Index>(static_cast<std::uint64_t>(written + first) % Rows);
        return {at, count <= 1 ? count : std::min(count, Rows - at)};
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
