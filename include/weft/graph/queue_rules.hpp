#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>

#include <weft/graph/operand.hpp>
#include <weft/graph/queue_ops.hpp>

// The shape rules of enqueues and dequeues. `Queue` spells out the queue's name for diagnostics.

namespace weft::detail {

/// Whether batches of these shapes can be equally long.
constexpr bool may_be_equally_long(std::initializer_list<Dims> batches) noexcept {
    Dim length = dynamic;
    for (const Dims& batch : batches) {
        if (!batch[0].is_static()) continue;
        if (length.is_static() && length != batch[0]) return false;
        length = batch[0];
    }
    return true;
}

template <Batching How, class C>
inline constexpr Dims enqueued_dims =
    How == Batching::single ? C::Shape::dims : Dims{dynamic}.followed_by(C::Shape::dims);

template <Name Queue, Batching How, Name Tag, class Base, class... C, class... Values>
constexpr auto enqueue(List<C...>, Values...) noexcept {
    if constexpr (is_poisoned<Base>) {
        return PoisonEffect{};
    } else if constexpr (sizeof...(C) != sizeof...(Values)) {
        static_assert(detail::holds<never<Values...>>,
                      "weft: an enqueue takes one value for each component");
        return PoisonEffect{};
    } else if constexpr (!(operands_fit<typename C::Element, Values> && ...)) {
        constexpr Selection<sizeof...(C)> mismatches{!operands_fit<typename C::Element, Values>...};
        check_operands<typename TypeAt<mismatches.at[0], C...>::Element,
                       TypeAt<mismatches.at[0], Values...>>();
        return PoisonEffect{};
    } else if constexpr ((is_poisoned<AsNode<typename C::Element, Values>> || ...)) {
        return PoisonEffect{};
    } else {
        constexpr bool shapes_fit = (may_equal(enqueued_dims<How, C>, dims_of<Values>) && ...);
        constexpr bool lengths_fit =
            How == Batching::single || may_be_equally_long({dims_of<Values>...});
        static_assert(shapes_fit,
                      "weft: enqueue takes values of the components' shapes, and enqueue_many "
                      "takes them with one more axis in front");
        static_assert(!shapes_fit || lengths_fit,
                      "weft: enqueue_many needs as many rows of each component");
        if constexpr (shapes_fit && lengths_fit) {
            return ActingOn<Enqueue<How, Tag>, void, Shape<>, Base,
                            AsNode<typename C::Element, Values>...>{};
        } else {
            return PoisonEffect{};
        }
    }
}

/// The name of a batch's run-time length: `dynamic`, unless the elements use that themselves.
template <class... C>
inline constexpr Dim default_batch_size = [] {
    for (const Dims& dims : {C::Shape::dims...}) {
        for (int axis = 0; axis < dims.rank; ++axis) {
            if (dims[axis] == dynamic) return dim<"elements">;
        }
    }
    return dynamic;
}();

/// `Length` is the first axis of a batch. One component gives a node, and several a list.
template <Name Queue, Name Label, Batching How, Index Count, Dim Length, class Base, class... C>
constexpr auto dequeue(List<C...>) noexcept {
    constexpr Dims front = How == Batching::single ? Dims{} : Dims{Length};
    constexpr bool ranks_fit = ((front.rank + C::Shape::rank <= max_rank) && ...);
    constexpr bool can_stack = [] {
        if constexpr (is_poisoned<Base> || How == Batching::single) {
            return true;
        } else {
            return OpOf<Base::id>::spec.kind == QueueKind::padding ||
                   (is_static_shape<typename C::Shape> && ...);
        }
    }();
    static_assert(ranks_fit, "weft: a batch of these elements would have more than 6 axes");
    static_assert(!ranks_fit || can_stack,
                  "weft: elements of run-time sizes make no batch; use weft::padding_fifo_queue");

    using Source = ActingOn<Request<Queue + ":" + Label, How, Count>, void, Shape<>, Base>;
    const auto component = []<int I, class Part>(std::integral_constant<int, I>, Part) {
        constexpr Dims head = How == Batching::single ? Dims{} : Dims{Length};
        using S = ShapeFrom<head.followed_by(Part::Shape::dims)>;
        if constexpr (ranks_fit && can_stack && !is_poisoned<Base>) {
            return ActingOn<Dequeue<I>, typename Part::Element, S, Source>{};
        } else {
            return Poison<typename Part::Element, S>{};
        }
    };
    return [=]<int... I>(std::integer_sequence<int, I...>) {
        if constexpr (sizeof...(C) == 1) {
            return component(std::integral_constant<int, 0>{}, C{}...);
        } else {
            return list(component(std::integral_constant<int, I>{}, C{})...);
        }
    }(std::make_integer_sequence<int, sizeof...(C)>{});
}

}  // namespace weft::detail
