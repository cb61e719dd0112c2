#pragma once

#include <weft/core/name.hpp>
#include <weft/graph/definition.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// `Nodes` are there to be read: the compiler prints them beside the message.
template <Problem::Kind Kind, Name Culprit, class... Nodes>
constexpr auto explain() noexcept {
    using enum Problem::Kind;
    static_assert(detail::holds<(Kind != name_declared_twice), Culprit>,
                  "weft: one name is declared in two ways; make the declarations equal, or rename "
                  "one");
    static_assert(detail::holds<(Kind != fed_twice), Culprit>,
                  "weft: this node is fed twice in one call");
    static_assert(detail::holds<(Kind != unordered_assign), Culprit>,
                  "weft: an assign would overwrite another write to this variable; order the two "
                  "with weft::after");
    static_assert(detail::holds<(Kind != write_placed_twice), Culprit>,
                  "weft: one write to this variable or queue is placed after two different nodes; "
                  "use one after(group(a, b), write), or name the second write");
    static_assert(
        detail::holds<(Kind != write_straddles), Culprit>,
        "weft: one write to this variable or queue is both inside and outside a branch or a "
        "critical section; use the result of that, or name the second write");
    static_assert(detail::holds<(Kind != effect_in_two_branches), Culprit>,
                  "weft: this effect is in branches of two different conditions; use it outside "
                  "them too, or join the conditions with ||");
    static_assert(detail::holds<(Kind != branches_too_deep)>,
                  "weft: a cond lies within at most 15 others");
    static_assert(detail::holds<(Kind != dequeue_in_loop), Culprit>,
                  "weft: a dequeue from this queue cannot be repeated inside a loop; pass it to "
                  "the loop as a further argument, or loop around session.run");
    static_assert(detail::holds<(Kind != dequeue_in_branches), Culprit>,
                  "weft: a dequeue from this queue is in several branches, or in one and has a "
                  "run-time size; use it outside them too, or give each branch its own");
    static_assert(detail::holds<(Kind != declaration_fetched), Culprit>,
                  "weft: a queue, runner, critical section or named op is a root of the Session, "
                  "and nothing to run; run one of its nodes, such as q.dequeue<\"name\">()");
    static_assert(detail::holds<(Kind != too_many_events)>,
                  "weft: one call has at most 64 ops on queues, in at most 64 steps");
    static_assert(detail::holds<(Kind != fed_initial_value), Culprit>,
                  "weft: an initial value cannot depend on this placeholder; declare the variable "
                  "without one, and assign it");
    static_assert(detail::holds<(Kind != unassigned_initial_value), Culprit>,
                  "weft: an initial value is computed from this variable, which has none itself");
    static_assert(detail::holds<(Kind != missing_feed), Culprit>,
                  "weft: missing feed; pass this placeholder to the call as `placeholder = value`");
    static_assert(detail::holds<(Kind != unknown_size), Culprit>,
                  "weft: no feed gives a run-time size of this node; feed a node that has it");
}

template <Problem::Kind Kind, Hash Id, Hash Other>
constexpr auto diagnose() noexcept {
    if constexpr (Other != 0) {
        explain<Kind, title_of<Id>, NodeOf<Id>, NodeOf<Other>>();
    } else if constexpr (Kind != Problem::Kind::nothing) {
        explain<Kind, title_of<Id>, NodeOf<Id>>();
    }
}

}  // namespace weft::detail
