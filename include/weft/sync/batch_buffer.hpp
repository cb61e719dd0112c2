#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <weft/core/index.hpp>

namespace weft::detail {

/// Memory for a batch on its way into or out of a queue. Unlike a `std::vector` it lets the queue
/// construct the items, and keeps `bool`s as they are.
template <class T>
class BatchBuffer {
public:
    explicit BatchBuffer(Index capacity)
        : capacity_(static_cast<std::size_t>(capacity)),
          data_(std::allocator<T>().allocate(capacity_)) {}

    BatchBuffer(const BatchBuffer&) = delete;
    BatchBuffer& operator=(const BatchBuffer&) = delete;

    ~BatchBuffer() {
        std::destroy_n(data_, size_);
        std::allocator<T>().deallocate(data_, capacity_);
    }

    T* data() const noexcept { return data_; }
    std::span<T> items() const noexcept { return {data_, size_}; }

    template <class Source>
    void push_back(Source&& source) {
        std::construct_at(data_ + size_, std::forward<Source>(source));
        ++size_;
    }

    /// Takes charge of the first `count` items, which someone else has constructed.
    void adopt(Index count) noexcept { size_ = static_cast<std::size_t>(count); }

private:
    std::size_t capacity_;
    T* data_;
    std::size_t size_ = 0;
};

}  // namespace weft::detail
