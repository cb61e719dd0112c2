#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

/// `a * b` for two sizes. Throws if no memory could hold that much.
inline Index checked_product(Index a, Index b) {
    constexpr int bits = 8 * sizeof(Index) - 2;
    // Two sizes of half as many bits need no division.
    if ((a | b) >> bits / 2 != 0 && b != 0 && a > (Index{1} << bits) / b) {
        raise<ResourceExhaustedError>({"weft: a size of ", a, " times ", b, " is too large"});
    }
    return a * b;
}

/// Uninitialised, aligned heap memory.
class AlignedBuffer {
public:
    AlignedBuffer() = default;
    explicit AlignedBuffer(Index bytes) { reserve(bytes); }

    AlignedBuffer(AlignedBuffer&& other) noexcept
        : bytes_(std::move(other.bytes_)), capacity_(std::exchange(other.capacity_, 0)) {}
    AlignedBuffer& operator=(AlignedBuffer&& other) noexcept {
        bytes_ = std::move(other.bytes_);
        capacity_ = std::exchange(other.capacity_, 0);
        return *this;
    }
    AlignedBuffer(const AlignedBuffer&) = delete;
    AlignedBuffer& operator=(const AlignedBuffer&) = delete;
    ~AlignedBuffer() = default;

    [[nodiscard]] std::byte* data() const noexcept { return bytes_.get(); }
    [[nodiscard]] Index capacity() const noexcept { return capacity_; }

    /// Growing discards the contents. If it fails, nothing changes.
    void reserve(Index bytes) {
        if (bytes > capacity_) [[unlikely]] {
            grow(bytes);
        }
    }

private:
    struct Release {
        void operator()(std::byte* bytes) const noexcept {
            ::operator delete(bytes, std::align_val_t{alignment});
        }
    };

    void grow(Index bytes) {
        void* fresh = ::operator new(static_cast<std::size_t>(bytes), std::align_val_t{alignment},
                                     std::nothrow);
        if (fresh == nullptr) {
            raise<ResourceExhaustedError>({"weft: cannot allocate ", bytes, " bytes"});
        }
        bytes_.reset(static_cast<std::byte*>(fresh));
        capacity_ = bytes;
    }

    std::unique_ptr<std::byte, Release> bytes_;
    Index capacity_ = 0;
};

}  // namespace weft::detail
