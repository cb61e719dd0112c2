#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <weft/core/tensor.hpp>
#include <weft/graph/declaration.hpp>

// The ops behind a queue's nodes. None has code: the runtime carries them out around the steps.
// Each names what it acts on in its first control input, so gradients and `after` leave that be.

namespace weft::detail {

enum class QueueKind : std::uint8_t { fifo, padding, shuffle, priority };

struct QueueSpec {
    std::string_view name;
    QueueKind kind = QueueKind::fifo;
    Index capacity = 0;
    Index min_after_dequeue = 0;
    std::span<const ValueInfo* const> components;
};

enum class Batching : std::uint8_t { single, many, up_to };

/// In place of a dequeue's count: the call brings it.
inline constexpr Index count_of_call = -1;

/// The details of an op on a queue. Each kind of op uses some of them.
struct QueueAccess {
    Batching batching = Batching::single;
    Index count = 1;
    int component = 0;
    bool drains = false;
    bool gives_size = false;
};

template <class C>
struct Component {
    using Element = C;
    using Shape = weft::Shape<>;
};

template <class T, Dim... Sizes>
struct Component<Tensor<T, Sizes...>> {
    using Element = T;
    using Shape = ShapeOf<Sizes...>;
};

template <Name Label, QueueKind Kind, Index Capacity, Index MinAfterDequeue, class... Components>
struct QueueOp : Declared<Label, Role::queue> {
    static constexpr std::string_view name = "queue";
    static constexpr const ValueInfo* components[] = {
        &value_info<typename Components::Element, typename Components::Shape>...};
    static constexpr QueueSpec spec{Label.view(), Kind, Capacity, MinAfterDequeue, components};
};

/// One named dequeue. Its components are the nodes above it.
template <Name Label, Batching How, Index Count>
struct Request : Declared<Label, Role::request> {
    static constexpr std::string_view name = "request";
    static constexpr QueueAccess access{.batching = How, .count = Count};
};

template <Role TheRole>
struct QueueEffect : OpBase {
    static constexpr Role role = TheRole;
    static constexpr bool is_effect = true;
    static constexpr bool is_differentiable = false;
};

template <int Position>
struct Dequeue : QueueEffect<Role::dequeue> {
    static constexpr std::string_view name = "dequeue";
    static constexpr QueueAccess access{.component = Position};
};

template <Batching How, Name Tag>
struct Enqueue : QueueEffect<Role::enqueue> {
    static constexpr std::string_view name = How == Batching::single ? "enqueue" : "enqueue_many";
    static constexpr QueueAccess access{.batching = How};
};

template <bool Drains>
struct Close : QueueEffect<Role::close> {
    static constexpr std::string_view name = "close";
    static constexpr QueueAccess access{.drains = Drains};
};

template <bool GivesSize>
struct Observe : OpBase {
    static constexpr std::string_view name = GivesSize ? "size" : "is_closed";
    static constexpr Role role = Role::observe;
    static constexpr unsigned facts = upstream_queue;
    static constexpr QueueAccess access{.gives_size = GivesSize};
};

/// A node of an op that acts on `Subject`.
template <class Op, class T, class S, class Subject, class... Operands>
using ActingOn = Defined<
    Definition<Op, T, S, List<typename Operands::Handle...>, List<typename Subject::Handle>>>;

}  // namespace weft::detail
