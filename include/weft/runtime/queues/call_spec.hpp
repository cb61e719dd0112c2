#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/queues/stages.hpp>

// A call's events and stages as plain tables, so that one driver serves every call.

namespace weft::detail {

struct EventSpec : Event {
    std::size_t queue = 0;  ///< Among the Session's.
    QueueAccess access;
};

struct ValueSpec {
    int event = none;
    int stage = none;
    std::size_t component = 0;  ///< Of a dequeue.
    Index element_bytes = 0;
    Index static_bytes = 0;
    Mask content = 0;  ///< The dequeues whose elements it depends on.
};

struct CallSpec {
    std::span<const EventSpec> events;
    std::span<const Stage> stages;
    std::span<const ValueSpec> values;
    std::span<const std::size_t> sections;  ///< Among the Session's, in the order of locking.
    Mask dequeues = 0;
};

template <class TheLayout, class Stages>
class SpecOfCall {
    static constexpr const auto& graph = Stages::graph;
    static constexpr const auto& staging = Stages::staging;

    template <int Pos>
    static constexpr QueueAccess access_of() noexcept {
        if constexpr (graph.role(Pos) > Role::request && graph.role(Pos) != Role::enter) {
            return OpOf<graph.entries[Pos].node->id>::access;
        } else {
            return {};
        }
    }

    template <int Position>
    static constexpr EventSpec event() noexcept {
        constexpr const Event& planned = staging.events.at[Position];
        EventSpec bound{planned, TheLayout::Queues::position(planned.resource),
                        access_of<planned.instr>()};
        if constexpr (planned.role == Role::dequeue) {
            bound.access = OpOf<graph.entries[planned.instr].node->subject()->id>::access;
        }
        return bound;
    }

    template <int Position>
    static constexpr ValueSpec value() noexcept {
        constexpr const Passed& passed = staging.values.at[Position];
        return {passed.event,
                passed.stage,
                static_cast<std::size_t>(access_of<passed.instr>().component),
                graph.entries[passed.instr].node->value->element_bytes,
                graph.entries[passed.instr].node->value->static_bytes,
                staging.instructions[passed.instr].content};
    }

    static constexpr auto events = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<EventSpec, sizeof...(I)>{event<I>()...};
    }(std::make_integer_sequence<int, staging.events.size>{});

    static constexpr auto stages = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array{staging.stages.at[I]...};
    }(std::make_integer_sequence<int, staging.stages.size>{});

    static constexpr auto values = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<ValueSpec, sizeof...(I)>{value<I>()...};
    }(std::make_integer_sequence<int, staging.values.size>{});

    static constexpr auto sections = [] {
        Selection<TheLayout::Sections::count> entered;
        for (std::size_t s = 0; s < TheLayout::Sections::count; ++s) {
            if (reaches(graph, TheLayout::Sections::record(s)->id)) entered.add(s);
        }
        return entered;
    }();

public:
    static constexpr CallSpec spec{
        events, stages, values, {sections.at, sections.count}, staging.dequeues};
};

}  // namespace weft::detail
