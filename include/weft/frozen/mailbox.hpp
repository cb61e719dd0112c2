#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace weft::detail::frozen {

/// Hands values from any threads to one reader, which never waits, allocates or frees.
///
/// It has one slot. A sender swaps a new value in, marked as fresh, and frees what it takes out:
/// a value that was never read, or the one that the reader left there in exchange for the last.
template <class T>
class Mailbox {
    static_assert(alignof(T) > 1, "the mark is the lowest bit of an address");

public:
    Mailbox() = default;

    // These are not thread-safe.
    Mailbox(const Mailbox& other) {
        std::byte* const letter = other.slot_.load();
        if (is_fresh(letter)) send(std::make_unique<T>(*value_in(letter)));
    }
    Mailbox(Mailbox&& other) noexcept : slot_(other.slot_.exchange(nullptr)) {}
    Mailbox& operator=(const Mailbox&) = delete;
    Mailbox& operator=(Mailbox&& other) noexcept {
        replace(other.slot_.exchange(nullptr));
        return *this;
    }
    ~Mailbox() { replace(nullptr); }

    /// `value` is not null.
    void send(std::unique_ptr<T> value) noexcept {
        replace(reinterpret_cast<std::byte*>(value.release()) + 1);
    }

    /// Swaps `current` for the newest value, if one has come.
    bool receive(std::unique_ptr<T>& current) noexcept {
        if (!is_fresh(slot_.load(std::memory_order_relaxed))) return false;
        // Only this thread ever puts in a value that is not fresh. Unlike `reset`, constructing
        // anew leaves no `delete` in the reader's code for a real-time checker to find.
        auto* const used = reinterpret_cast<std::byte*>(current.release());
        std::construct_at(&current, value_in(slot_.exchange(used, std::memory_order_acq_rel)));
        return true;
    }

private:
    static bool is_fresh(const std::byte* letter) noexcept {
        return (reinterpret_cast<std::uintptr_t>(letter) & 1U) != 0;
    }

    static T* value_in(std::byte* letter) noexcept {
        return reinterpret_cast<T*>(is_fresh(letter) ? letter - 1 : letter);
    }

    void replace(std::byte* letter) noexcept {
        const std::unique_ptr<T> old(value_in(slot_.exchange(letter, std::memory_order_acq_rel)));
    }

    std::atomic<std::byte*> slot_{nullptr};
};

}  // namespace weft::detail::frozen
