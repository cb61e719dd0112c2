#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>

#include <boost/hana/basic_tuple.hpp>

#include <weft/graph/queue.hpp>
#include <weft/runtime/run.hpp>

namespace weft {
namespace detail {

/// Carries a plain value into an enqueue. Its title is the queue's, for messages.
template <Name Label, std::size_t Position>
struct EnqueuedValue : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::placeholder;
};

}  // namespace detail

/// What `session[queue]` gives: immediate access with plain values. All members are thread-safe.
/// Those that can wait take a `weft::timeout` and a `std::stop_token` last, and block, fail and
/// allocate as the queue's nodes do in `run`. The Session must outlive the handle.
template <class TheLayout, Name Label, class Base, class... Components>
class QueueHandle {
    using Batching = detail::Batching;
    using Parts = List<detail::Component<Components>...>;
    using First = typename detail::TypeAt<0, detail::Component<Components>...>::Element;

    static constexpr Queue<Label, Base, Components...> queue{};
    static constexpr std::size_t arity = sizeof...(Components);
    static constexpr Dim length = detail::default_batch_size<detail::Component<Components>...>;

public:
    explicit QueueHandle(detail::Resources& resources) noexcept : resources_(&resources) {}

    /// Takes a value for each component: whatever can be fed.
    template <class... Arguments>
    void enqueue(const Arguments&... arguments) const {
        put<Batching::single>(arguments...);
    }

    template <detail::WaitOption... Options>
    void enqueue(std::initializer_list<First> elements, const Options&... options) const {
        put<Batching::single>(std::span(elements), options...);
    }

    /// Takes a batch of each component.
    template <class... Arguments>
    void enqueue_many(const Arguments&... arguments) const {
        put<Batching::many>(arguments...);
    }

    template <detail::WaitOption... Options>
    void enqueue_many(std::initializer_list<First> elements, const Options&... options) const {
        put<Batching::many>(std::span(elements), options...);
    }

    /// One component gives its value, and several a `std::tuple`.
    template <detail::WaitOption... Options>
    auto dequeue(const Options&... options) const {
        return run(queue.template dequeue<"">(), options...);
    }

    /// Waits for `Count` elements, and stacks them.
    template <std::ptrdiff_t Count, detail::WaitOption... Options>
    auto dequeue_many(const Options&... options) const {
        return run(queue.template dequeue_many<"", Count>(), options...);
    }

    /// The same, but a closed queue gives a last, short batch.
    template <std::ptrdiff_t Count, detail::WaitOption... Options>
    auto dequeue_up_to(const Options&... options) const {
        return run(queue.template dequeue_up_to<"", Count>(), options...);
    }

    /// The same two, with a count that is known at run time.
    template <detail::WaitOption... Options>
    auto dequeue_many(std::integral auto count, const Options&... options) const {
        return take<Batching::many>(static_cast<detail::Index>(count), options...);
    }
    template <detail::WaitOption... Options>
    auto dequeue_up_to(std::integral auto count, const Options&... options) const {
        return take<Batching::up_to>(static_cast<detail::Index>(count), options...);
    }

    // The rest never wait.

    /// The state at this moment.
    [[nodiscard]] int size() const { return static_cast<int>(open().core().counts().size); }
    [[nodiscard]] bool is_closed() const { return open().core().counts().is_closed; }

    /// These three work on a closed Session too.
    void close() const noexcept { state().core().close(detail::Closing::cancel); }
    void close(Drain) const noexcept { state().core().close(detail::Closing::drain); }
    [[nodiscard]] QueueStatus status() const { return state().status(); }

    /// Overrides the declared capacity, at any time. Elements beyond a smaller one stay.
    void set_capacity(std::integral auto capacity) const {
        open().set_capacity(static_cast<detail::Index>(capacity));
    }

private:
    template <Batching How, std::size_t I>
    static constexpr auto input() noexcept {
        using Part = decltype(get<I>(Parts{}));
        constexpr detail::Dims front =
            How == Batching::single ? detail::Dims{} : detail::Dims{length};
        return detail::MakeNode<detail::EnqueuedValue<Label, I>, typename Part::Element,
                                detail::ShapeFrom<front.followed_by(Part::Shape::dims)>>{};
    }

    template <Batching How, class... Arguments>
    void put(const Arguments&... arguments) const {
        constexpr std::size_t value_count = (0 + ... + (detail::WaitOption<Arguments> ? 0 : 1));
        static_assert(detail::holds<(value_count == arity)>,
                      "weft: an enqueue takes one value for each component");
        if constexpr (value_count == arity) {
            const boost::hana::basic_tuple<const Arguments&...> all{arguments...};
            [&]<std::size_t... I, std::size_t... O>(std::index_sequence<I...>,
                                                    std::index_sequence<O...>) {
                run(detail::enqueue<Label, How, "", Base>(Parts{}, input<How, I>()...),
                    (input<How, I>() = boost::hana::at_c<I>(all))...,
                    boost::hana::at_c<arity + O>(all)...);
            }(std::make_index_sequence<arity>{},
              std::make_index_sequence<sizeof...(Arguments) - arity>{});
        }
    }

    template <Batching How>
    auto take(detail::Index count, const auto&... options) const {
        return run(detail::dequeue<Label, "", How, detail::count_of_call, length, Base>(Parts{}),
                   detail::DequeueCount{count}, options...);
    }

    auto run(const auto&... arguments) const {
        return detail::run_call<TheLayout>(*resources_, arguments...);
    }

    [[nodiscard]] detail::SessionQueue& state() const noexcept {
        constexpr std::size_t position = TheLayout::Queues::position(Base::id);
        return resources_->queue(position);
    }

    [[nodiscard]] detail::SessionQueue& open() const {
        resources_->require_open();
        return state();
    }

    detail::Resources* resources_;
};

}  // namespace weft
