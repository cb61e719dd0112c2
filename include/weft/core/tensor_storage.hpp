#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/view.hpp>

// Where a Tensor keeps its elements. Both kinds start out uninitialised.

namespace weft::detail {

/// For small static shapes: the elements and nothing else.
template <class T, class S>
class InlineStorage {
public:
    explicit InlineStorage(const Extents<S>&) noexcept {}

    [[nodiscard]] T* data() noexcept { return elements_; }
    [[nodiscard]] const T* data() const noexcept { return elements_; }
    [[nodiscard]] static constexpr Index size() noexcept { return S::dims.static_size(); }
    [[nodiscard]] static constexpr Extents<S> extents() noexcept { return {}; }

private:
    alignas(alignment) T elements_[std::max<Index>(S::dims.static_size(), 1)];
};

/// For every other shape: the heap, unless the elements fit a few cache lines.
template <class T, class S>
class FlexibleStorage {
public:
    explicit FlexibleStorage(const Extents<S>& extents) { resize(extents); }

    FlexibleStorage(const FlexibleStorage& other) { *this = other; }
    FlexibleStorage(FlexibleStorage&& other) noexcept { *this = std::move(other); }
    ~FlexibleStorage() = default;

    FlexibleStorage& operator=(const FlexibleStorage& other) {
        if (this != &other) {
            reserve(other.size_);
            extents_ = other.extents_;
            std::copy_n(other.data(), size_, data());
        }
        return *this;
    }

    FlexibleStorage& operator=(FlexibleStorage&& other) noexcept {
        if (this != &other) {
            heap_ = std::move(other.heap_);
            size_ = std::exchange(other.size_, 0);
            extents_ = std::exchange(other.extents_, {});
            if (!is_static_shape<S> && !on_heap())
                std::copy_n(other.local_, std::min(size_, local_size), local_);
        }
        return *this;
    }

    [[nodiscard]] T* data() noexcept { return on_heap() ? heap_elements() : local_; }
    [[nodiscard]] const T* data() const noexcept { return on_heap() ? heap_elements() : local_; }
    [[nodiscard]] Index size() const noexcept { return size_; }
    [[nodiscard]] const Extents<S>& extents() const noexcept { return extents_; }

    /// Allocates only to grow, and then discards the contents.
    void resize(const Extents<S>& extents) {
        Index size = 1;
        for (const Index extent : extents.all()) size = checked_product(size, extent);
        reserve(size);
        extents_ = extents;
    }

private:
    static constexpr Index local_size = is_static_shape<S> ? 1 : 256 / Index{sizeof(T)};

    [[nodiscard]] bool on_heap() const noexcept { return heap_.data() != nullptr; }
    [[nodiscard]] T* heap_elements() const noexcept { return reinterpret_cast<T*>(heap_.data()); }

    void reserve(Index size) {
        if (size > local_size) heap_.reserve(checked_product(size, sizeof(T)));
        size_ = size;
    }

    alignas(alignment) T local_[static_cast<std::size_t>(local_size)];
    AlignedBuffer heap_;
    Index size_ = 0;
    WEFT_NO_UNIQUE_ADDRESS Extents<S> extents_;
};

inline constexpr Index inline_tensor_bytes = 4096;

template <class T, class S>
using TensorStorage =
    std::conditional_t<is_static_shape<S> &&
                           S::dims.static_size() <= inline_tensor_bytes / Index{sizeof(T)},
                       InlineStorage<T, S>, FlexibleStorage<T, S>>;

}  // namespace weft::detail
