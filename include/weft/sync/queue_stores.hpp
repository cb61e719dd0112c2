#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/core/compiler.hpp>
#include <weft/core/draws.hpp>
#include <weft/core/index.hpp>
#include <weft/sync/queue_core.hpp>

// The orders in which a queue can give its items. A store has `grow`, `push`, `pop` and `restore`,
// which undoes a `pop`. Only `grow` allocates. Items need a move constructor that does not throw.

namespace weft::detail {

template <class T>
class FifoStore {
    static_assert(std::is_nothrow_move_constructible_v<T>);

public:
    using Item = T;

    FifoStore() = default;
    FifoStore(const FifoStore&) = delete;
    FifoStore& operator=(const FifoStore&) = delete;

    ~FifoStore() {
        while (size_ > 0) pop();
        if (ring_ != nullptr) std::allocator<T>().deallocate(ring_, space_);
    }

    Index grow(Index total) {
        FifoStore larger;
        const std::size_t space = std::bit_ceil(static_cast<std::size_t>(total));
        larger.ring_ = std::allocator<T>().allocate(space);
        larger.space_ = space;
        while (size_ > 0) larger.push(pop());
        std::swap(ring_, larger.ring_);
        std::swap(space_, larger.space_);
        std::swap(size_, larger.size_);
        front_ = 0;
        return static_cast<Index>(space);
    }

    void push(T&& item) noexcept { std::construct_at(slot(size_++), std::move(item)); }

    T pop() noexcept {
        T item = std::move(*slot(0));
        std::destroy_at(slot(0));
        ++front_;
        --size_;
        return item;
    }

    void restore(T&& item) noexcept {
        --front_;
        ++size_;
        std::construct_at(slot(0), std::move(item));
    }

    /// Positions count from the front, and wrap around.
    [[nodiscard]] T* slot(std::size_t position) const noexcept {
        return ring_ + ((front_ + position) & (space_ - 1));
    }

    /// Takes note of items that others have constructed behind the last, and destroyed in front.
    void shift(std::size_t added, std::size_t removed) noexcept {
        front_ += removed;
        size_ += added - removed;
    }

protected:
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    T pop_back() noexcept {
        T item = std::move(*slot(--size_));
        std::destroy_at(slot(size_));
        return item;
    }

    /// By construction alone, since an item need not be assignable.
    void swap_items(std::size_t a, std::size_t b) noexcept {
        if (a == b) return;
        T first = std::move(*slot(a));
        replace(a, std::move(*slot(b)));
        replace(b, std::move(first));
    }

private:
    void replace(std::size_t position, T&& item) noexcept {
        std::destroy_at(slot(position));
        std::construct_at(slot(position), std::move(item));
    }

    T* ring_ = nullptr;
    std::size_t space_ = 0;
    std::size_t front_ = 0;
    std::size_t size_ = 0;
};

/// Each item that is there is equally likely to come next.
template <class T>
class ShuffleStore : public FifoStore<T> {
public:
    explicit ShuffleStore(const Draws& draws) noexcept : draws_(draws) {}

    T pop() noexcept {
        this->swap_items(0, draws_.below(this->size()));
        return FifoStore<T>::pop();
    }

private:
    Draws draws_;
};

template <class T>
struct Ranked {
    std::int64_t priority = 0;
    T value;
    std::uint64_t arrival = 0;  ///< Set by the store, so that a restored item regains its place.
};

/// A heap: the smallest priority first, and ties in order of arrival. `T` has the members
/// `priority` and `arrival`, as `Ranked` does.
template <class T>
class PriorityStore : FifoStore<T> {
public:
    using Item = T;
    using FifoStore<T>::grow;

    void push(T&& item) noexcept {
        item.arrival = arrivals_++;
        restore(std::move(item));
    }

    T pop() noexcept {
        this->swap_items(0, this->size() - 1);
        T item = this->pop_back();
        for (std::size_t at = 0, child = 1; child < this->size(); at = child, child = 2 * at + 1) {
            if (child + 1 < this->size() && goes_first(child + 1, child)) ++child;
            if (!goes_first(child, at)) break;
            this->swap_items(at, child);
        }
        return item;
    }

    void restore(T&& item) noexcept {
        FifoStore<T>::push(std::move(item));
        for (std::size_t at = this->size() - 1; at > 0 && goes_first(at, (at - 1) / 2);
             at = (at - 1) / 2) {
            this->swap_items(at, (at - 1) / 2);
        }
    }

private:
    [[nodiscard]] bool goes_first(std::size_t a, std::size_t b) const noexcept {
        const T& first = *this->slot(a);
        const T& second = *this->slot(b);
        return std::pair(first.priority, first.arrival) <
               std::pair(second.priority, second.arrival);
    }

    std::uint64_t arrivals_ = 0;
};

/// A queue's rules together with its items. A request's `items` and `slots` are arrays of `Item`.
template <class Store>
class StoredQueue final : public QueueCore {
public:
    using Item = typename Store::Item;

    template <class... Arguments>
    explicit StoredQueue(const QueueRules& rules, const Arguments&... for_store)
        : QueueCore(rules), store_(for_store...) {}

    /// The caller that served the last waiter may still hold the lock.
    ~StoredQueue() override { catch_up(); }

    /// The fast path for one enqueue. If false, `item` is untouched, and needs a `Put`.
    bool try_push_fast([[maybe_unused]] Item& item, [[maybe_unused]] Blocking blocking) noexcept {
        if constexpr (is_fifo) {
            const auto move_in = [&](Index at, Index last) {
                prefetch_to_write(slot(std::min(at + items_ahead, last)));
                std::construct_at(slot(at), std::move(item));
            };
            return fast_path().add(move_in, blocking);
        }
        return false;
    }

    /// The fast path for one dequeue, through `receive(Item&&)`. If false, it takes a `Take`.
    bool try_pop_fast([[maybe_unused]] const auto& receive,
                      [[maybe_unused]] Blocking blocking) noexcept {
        if constexpr (is_fifo) {
            const auto move_out = [&](Index at, Index last) {
                prefetch(slot(std::min(at + items_ahead, last)));
                Item* const first = slot(at);
                receive(std::move(*first));
                std::destroy_at(first);
            };
            return fast_path().remove(move_out, blocking);
        }
        return false;
    }

private:
    static constexpr bool is_fifo = std::is_same_v<Store, FifoStore<Item>>;

    /// Each end's places were last used on the other's core, so it fetches them ahead of time.
    static constexpr Index items_ahead = std::max<Index>(4 * alignment / Index{sizeof(Item)}, 1);

    [[nodiscard]] Item* slot(Index position) const noexcept
        requires is_fifo
    {
        return store_.slot(static_cast<std::size_t>(position));
    }

    void account_for([[maybe_unused]] const QueueFastPath::Counts& passed) noexcept override {
        if constexpr (is_fifo) {
            store_.shift(static_cast<std::size_t>(passed.added),
                         static_cast<std::size_t>(passed.removed));
        }
    }

    Index grow(Index total) override { return store_.grow(total); }

    void store(void* items, Index first, Index count) noexcept override {
        Item* const from = static_cast<Item*>(items) + first;
        for (Index i = 0; i < count; ++i) store_.push(std::move(from[i]));
    }

    void give(void* slots, Index first, Index count) noexcept override {
        Item* const to = static_cast<Item*>(slots) + first;
        for (Index i = 0; i < count; ++i) std::construct_at(to + i, store_.pop());
    }

    void take_back(void* slots, Index count) noexcept override {
        Item* const from = static_cast<Item*>(slots);
        for (Index i = count - 1; i >= 0; --i) {
            store_.restore(std::move(from[i]));
            std::destroy_at(from + i);
        }
    }

    alignas(alignment) Store store_;  ///< Both ends of the fast path read it.
};

}  // namespace weft::detail
