#pragma once

namespace weft::detail {

/// A first-in, first-out list of objects that live elsewhere, mostly on the stacks of waiting
/// threads, linked through their member `T* next`. Never allocates. Not thread-safe.
template <class T>
class IntrusiveList {
public:
    T* front() const noexcept { return first_; }
    bool empty() const noexcept { return first_ == nullptr; }

    void push_back(T& item) noexcept {
        item.next = nullptr;
        (last_ == nullptr ? first_ : last_->next) = &item;
        last_ = &item;
    }

    /// `item` must be in the list. Takes time in proportion to its distance from the front.
    void erase(T& item) noexcept {
        T* before = nullptr;
        for (T* at = first_; at != &item; at = at->next) before = at;
        (before == nullptr ? first_ : before->next) = item.next;
        if (last_ == &item) last_ = before;
    }

private:
    T* first_ = nullptr;
    T* last_ = nullptr;
};

}  // namespace weft::detail
