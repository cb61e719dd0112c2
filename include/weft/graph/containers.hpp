#pragma once

#include <array>
#include <cstddef>

#include <weft/core/hash.hpp>

// Working memory for constexpr passes. std::vector spends dozens of evaluation steps on each
// element, and a pass must fit the compilers' default limits at thousands of nodes.

namespace weft::detail {

inline constexpr int none = -1;

/// Call it on an array whose elements' defaults are not zero, before writing it out of order in a
/// constant evaluation. GCC 12 keeps such defaults as one range for all objects of a type. A write
/// into the middle shortens that range, and leaves zeros in each later object.
template <class T, std::size_t N>
constexpr void reset_in_order(T (&elements)[N]) noexcept {
    for (T& element : elements) element = T{};
}

/// An array and how much of it is in use.
template <class T, std::size_t Capacity>
struct StaticVector {
    T at[Capacity]{};
    int size = 0;

    constexpr int push(const T& value) noexcept {
        at[size] = value;
        return size++;
    }
};

/// A copy of some elements, so that a binary holds those and not the whole of a large array.
template <std::size_t Count, class T>
constexpr std::array<T, Count> first_of(const T* elements) noexcept {
    std::array<T, Count> kept{};
    for (T& element : kept) element = *elements++;
    return kept;
}

/// A growable array. Passes index `at` directly, since even a call costs evaluation steps.
template <class T>
struct ConstexprVector {
    T* at = nullptr;
    int size = 0;

    constexpr ConstexprVector() : ConstexprVector(0) {}
    constexpr explicit ConstexprVector(int count, const T& value = T{})
        : at(new T[static_cast<std::size_t>(count) + 4]), size(count), capacity_(count + 4) {
        for (int i = 0; i < count; ++i) at[i] = value;
    }

    ConstexprVector(const ConstexprVector&) = delete;
    ConstexprVector& operator=(const ConstexprVector&) = delete;
    constexpr ~ConstexprVector() { delete[] at; }

    constexpr void push(T value) {
        if (size == capacity_) grow();
        at[size++] = value;
    }

    constexpr void swap(ConstexprVector& other) noexcept {
        T* const elements = at;
        const int count = size;
        const int capacity = capacity_;
        at = other.at;
        size = other.size;
        capacity_ = other.capacity_;
        other.at = elements;
        other.size = count;
        other.capacity_ = capacity;
    }

private:
    constexpr void grow() {
        capacity_ *= 4;
        T* const larger = new T[static_cast<std::size_t>(capacity_)];
        for (int i = 0; i < size; ++i) larger[i] = at[i];
        delete[] at;
        at = larger;
    }

    int capacity_;
};

/// Maps well-mixed hashes to non-negative integers.
class HashMap {
public:
    /// `none` if the key is absent.
    [[nodiscard]] constexpr int find(Hash key) const noexcept {
        return slots_.at[probe(key)].value;
    }

    constexpr void set(Hash key, int value) {
        Slot& slot = slots_.at[probe(key)];
        if (slot.value == none) ++count_;
        slot = {key, value};
        if (2 * count_ > slots_.size) grow();
    }

private:
    struct Slot {
        Hash key = 0;
        int value = none;
    };

    [[nodiscard]] constexpr int probe(Hash key) const noexcept {
        int at = static_cast<int>(key % static_cast<Hash>(slots_.size));
        while (slots_.at[at].value != none && slots_.at[at].key != key) at = (at + 1) % slots_.size;
        return at;
    }

    constexpr void grow() {
        ConstexprVector<Slot> old(4 * slots_.size);
        slots_.swap(old);
        for (int i = 0; i < old.size; ++i) {
            if (old.at[i].value != none) slots_.at[probe(old.at[i].key)] = old.at[i];
        }
    }

    ConstexprVector<Slot> slots_{16};
    int count_ = 0;
};

/// For each of some keys, a list of integers, newest first.
class AdjacencyLists {
public:
    struct Link {
        int value = none;
        int next = none;
    };

    constexpr explicit AdjacencyLists(int keys) : heads_(keys, none) {}

    constexpr void add(int key, int value) {
        links_.push({value, heads_.at[key]});
        heads_.at[key] = links_.size - 1;
    }

    template <class Visit>
    constexpr void for_each(int key, Visit&& visit) const {
        for (int at = heads_.at[key]; at != none; at = links_.at[at].next)
            visit(links_.at[at].value);
    }

private:
    ConstexprVector<int> heads_;
    ConstexprVector<Link> links_;
};

}  // namespace weft::detail
