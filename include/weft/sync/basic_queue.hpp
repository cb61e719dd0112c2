#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/core/misuse.hpp>
#include <weft/core/queue_terms.hpp>
#include <weft/core/timeout.hpp>
#include <weft/sync/batch_buffer.hpp>
#include <weft/sync/queue_calls.hpp>
#include <weft/sync/queue_core.hpp>
#include <weft/sync/queue_stores.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// An rvalue that owns an array of `T`, from which a queue may move in place.
template <class Batch, class T>
concept MovedBatchOf = std::ranges::contiguous_range<Batch> && std::ranges::sized_range<Batch> &&
                       !std::is_lvalue_reference_v<Batch> && !std::ranges::view<Batch> &&
                       std::same_as<std::ranges::range_reference_t<Batch>, T&>;

template <class Batch, class T>
concept BatchOf =
    MovedBatchOf<Batch, T> || (std::ranges::forward_range<Batch> &&
                               std::convertible_to<std::ranges::range_reference_t<Batch>, T>);

/// The calls of every plain queue. `Store` decides the order, and `Padding`, unless it is void,
/// evens out the elements of a dequeued batch.
///
/// All members are thread-safe. Blocked callers sleep, and are served in order of arrival.
/// `options` are a `weft::timeout` and a `std::stop_token`: a wait that they, or a coordinator's
/// stop, cut short raises `DeadlineExceededError` or `CancelledError`, and loses no element.
/// Single elements pass without allocation once the queue has been at its fullest.
template <class T, template <class> class Store, class Padding = void>
class BasicQueue {
    static_assert(detail::holds<(std::is_object_v<T> && !std::is_const_v<T> &&
                                 std::is_nothrow_move_constructible_v<T>)>,
                  "weft: a queue's element needs a noexcept move constructor, or a failed move "
                  "would lose it: add one, or queue a std::unique_ptr to it");

public:
    using value_type = T;

    BasicQueue(const BasicQueue&) = delete;
    BasicQueue& operator=(const BasicQueue&) = delete;

    /// Blocks for room. Raises `CancelledError` if the queue is closed. `element` is moved from
    /// only if it goes in.
    template <WaitOption... Options>
    void enqueue(T&& element, const Options&... options) {
        put_one(element, {limits_of(options...)});
    }

    template <WaitOption... Options>
    void enqueue(const T& element, const Options&... options) {
        enqueue(T(element), options...);
    }

    /// Blocks until all of `batch` is in, with no other caller's element between. It may exceed the
    /// capacity. An rvalue vector or array is moved from as it goes in; any other range is copied
    /// first, which allocates. An error that leaves a part in the queue is also a `PartialEnqueue`.
    template <BatchOf<T> Batch = std::initializer_list<T>, WaitOption... Options>
    void enqueue_many(Batch&& batch, const Options&... options) {
        put_batch(std::forward<Batch>(batch), {limits_of(options...)});
    }

    /// Blocks for an element. Raises `OutOfRangeError` once the queue is closed and empty.
    template <WaitOption... Options>
    T dequeue(const Options&... options) {
        return *take_one({limits_of(options...)});
    }

    /// Blocks for `count` elements, which may exceed the capacity. If a closed queue has too few,
    /// it keeps them and raises `OutOfRangeError`. Allocates for `count` before it waits.
    template <WaitOption... Options>
    std::vector<T> dequeue_many(std::ptrdiff_t count, const Options&... options) {
        return *take_batch(count, Fewer::refused, {limits_of(options...)});
    }

    /// Like `dequeue_many`, but a closed queue gives what it has left, if that is anything.
    template <WaitOption... Options>
    std::vector<T> dequeue_up_to(std::ptrdiff_t count, const Options&... options) {
        return *take_batch(count, Fewer::accepted, {limits_of(options...)});
    }

    /// The `try_` forms never block and overtake nobody: they report that the call would have had
    /// to wait. A closed queue raises as it does above, so a polling loop ends.
    [[nodiscard]] bool try_enqueue(T&& element) { return put_one(element, without_waiting); }

    [[nodiscard]] bool try_enqueue(const T& element) { return try_enqueue(T(element)); }

    /// All or nothing.
    template <BatchOf<T> Batch = std::initializer_list<T>>
    [[nodiscard]] bool try_enqueue_many(Batch&& batch) {
        return put_batch(std::forward<Batch>(batch), without_waiting);
    }

    /// The next element, or nothing if the call would have had to wait.
    [[nodiscard]] std::optional<T> try_dequeue() { return take_one(without_waiting); }

    /// The next `count`, or nothing. Allocates.
    [[nodiscard]] std::optional<std::vector<T>> try_dequeue_many(std::ptrdiff_t count) {
        return take_batch(count, Fewer::refused, without_waiting);
    }

    /// The `_for` forms block for at most `limit`, and report a timeout without raising.
    template <class Rep, class Period>
    [[nodiscard]] bool try_enqueue_for(T&& element, std::chrono::duration<Rep, Period> limit,
                                       const std::stop_token& stop = {}) {
        return put_one(element, within(timeout(limit), stop));
    }

    template <class Rep, class Period>
    [[nodiscard]] bool try_enqueue_for(const T& element, std::chrono::duration<Rep, Period> limit,
                                       const std::stop_token& stop = {}) {
        return try_enqueue_for(T(element), limit, stop);
    }

    /// The next element, or nothing after blocking for `limit`.
    template <class Rep, class Period>
    [[nodiscard]] std::optional<T> try_dequeue_for(std::chrono::duration<Rep, Period> limit,
                                                   const std::stop_token& stop = {}) {
        return take_one(within(timeout(limit), stop));
    }

    /// Cancels blocked and later enqueues. What is stored can still be dequeued. Like the other
    /// closes, it never blocks and can be repeated.
    void close() noexcept { core_.close(Closing::cancel); }

    /// Refuses later enqueues, but lets the blocked ones land.
    void close(Drain) noexcept { core_.close(Closing::drain); }

    /// Like `close()`, but consumers that reach the end get `error`, the first such, in place of
    /// `OutOfRangeError`.
    void close(std::exception_ptr error) noexcept {
        core_.close(Closing::cancel, std::move(error));
    }

    /// Does not count what a waiting batch has gathered. If that batch gives up, its elements
    /// return, and the size may exceed the capacity for a while.
    std::ptrdiff_t size() const noexcept { return core_.counts().size; }

    /// `weft::unbounded` if there is no limit.
    std::ptrdiff_t capacity() const noexcept { return core_.counts().capacity; }

    /// The state at this moment, and what messages call the queue.
    bool is_closed() const noexcept { return core_.counts().is_closed; }
    int waiting_enqueues() const noexcept { return core_.counts().waiting_enqueues; }
    int waiting_dequeues() const noexcept { return core_.counts().waiting_dequeues; }
    const std::string& name() const noexcept { return calls_.name(); }

protected:
    template <class... ForStore>
    BasicQueue(const QueueRules& rules, std::string name, const ForStore&... for_store)
        : core_(checked(rules, name), for_store...), calls_(core_, std::move(name)) {}

    ~BasicQueue() = default;

private:
    using WaitMode = QueueCalls::WaitMode;

    enum class Fewer { refused, accepted };

    static constexpr bool pads = !std::is_void_v<Padding>;

    static WaitMode within(Timeout limit, const std::stop_token& stop) noexcept {
        return {.limits = limits_of(limit, stop), .raises_on_timeout = false};
    }

    static QueueRules checked(QueueRules rules, const std::string& name) {
        const auto reject = [&](const std::string& fault) {
            throw InvalidArgumentError("weft: " + QueueCalls::title_of(name) + ": " + fault);
        };
        if (rules.capacity == 0) reject("the capacity must be at least 1, or weft::unbounded");
        if (rules.floor < 0 || (rules.capacity > 0 && rules.floor >= rules.capacity)) {
            reject("min_after_dequeue must be at least 0 and below the capacity, but is " +
                   std::to_string(rules.floor));
        }
        if (rules.capacity < 0) rules.capacity = unbounded;
        return rules;
    }

    bool put_one(T& element, const WaitMode& mode) {
        return core_.try_push_fast(element, mode.blocking) ||
               calls_.put(std::addressof(element), 1, mode);
    }

    template <class Batch>
    bool put_batch(Batch&& batch, const WaitMode& mode) {
        const auto count = static_cast<Index>(std::ranges::distance(batch));
        if constexpr (MovedBatchOf<Batch, T>) {
            return calls_.put(std::ranges::data(batch), count, mode);
        } else {
            BatchBuffer<T> copies(count);
            for (auto&& element : batch) copies.push_back(std::forward<decltype(element)>(element));
            return calls_.put(copies.data(), count, mode);
        }
    }

    std::optional<T> take_one(const WaitMode& mode) {
        std::optional<T> element;
        const auto receive = [&](T&& item) { element.emplace(std::move(item)); };
        if (core_.try_pop_fast(receive, mode.blocking)) return element;

        alignas(T) std::byte slot[sizeof(T)];
        if (!calls_.take({slot, 1}, mode)) return element;
        T* const taken = std::launder(reinterpret_cast<T*>(slot));
        receive(std::move(*taken));
        std::destroy_at(taken);
        return element;
    }

    std::optional<std::vector<T>> take_batch(Index count, Fewer fewer, const WaitMode& mode) {
        if (count < 0) {
            throw InvalidArgumentError("weft: cannot dequeue " + std::to_string(count) +
                                       " elements from " + QueueCalls::title_of(name()));
        }
        // Whatever can fail comes before the elements leave the queue.
        std::vector<T> batch;
        batch.reserve(static_cast<std::size_t>(count));
        BatchBuffer<T> slots(count);
        QueueCalls::Order order{slots.data(), count, fewer == Fewer::accepted};
        if constexpr (pads) order.prepare = &Padding::reserve;

        const std::optional<Index> taken = calls_.take(order, mode);
        if (!taken) return std::nullopt;
        slots.adopt(*taken);
        if constexpr (pads) Padding::pad(slots.items());
        for (T& element : slots.items()) batch.push_back(std::move(element));
        return batch;
    }

    mutable StoredQueue<Store<T>> core_;  ///< Even a look takes its lock.
    QueueCalls calls_;
};

}  // namespace weft::detail
