#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <weft/plan/table.hpp>

// A call that uses queues or critical sections is a set of events and stages. An event is one op
// on a queue, or the entry to a section with such an op inside. A stage is one atomic step with a
// plan of its own. Most calls have one stage; an enqueue gets another only if it must not wait for
// some dequeue, or something must wait for it.

namespace weft::detail {

/// A set of a call's events, or of its stages.
using Mask = std::uint64_t;

inline constexpr int mask_bits = 64;

constexpr Mask bit(int index) noexcept { return Mask{1} << static_cast<unsigned>(index); }
constexpr bool contains(Mask set, Mask part) noexcept { return (set & part) == part; }

/// The members of a set, lowest first: `for (const int event : members(set))`.
class Members {
public:
    constexpr explicit Members(Mask set) noexcept : rest_(set) {}

    [[nodiscard]] constexpr Members begin() const noexcept { return *this; }
    [[nodiscard]] static constexpr Members end() noexcept { return Members(0); }
    constexpr int operator*() const noexcept { return std::countr_zero(rest_); }
    constexpr void operator++() noexcept { rest_ &= rest_ - 1; }
    constexpr bool operator==(const Members&) const = default;

private:
    Mask rest_;
};

constexpr Members members(Mask set) noexcept { return Members(set); }

/// The set of the first `count`.
constexpr Mask every(int count) noexcept { return count == mask_bits ? ~Mask{0} : bit(count) - 1; }

/// What must have happened before an event or a stage can start.
struct Prerequisites {
    Mask events = 0;
    Mask stages = 0;
};

struct Event {
    Role role = Role::dequeue;
    int instr = none;
    Hash resource = 0;
    Prerequisites needs{};

    int stage = none;        ///< The stage that publishes an enqueue or a close.
    int first_value = none;  ///< An enqueue's components, or what an `observe` gives.
    int condition = none;    ///< The value that says whether it happens, if it is in a branch.
    int room = none;         ///< The enqueue whose room this one uses, or this dequeue adds to.
    Mask earlier = 0;        ///< The enqueues that land before a close.
    Prerequisites inside{};  ///< What keeps an entered section held.
};

constexpr bool is_published(Role role) noexcept {
    return role == Role::enqueue || role == Role::close;
}

struct Stage {
    Prerequisites needs{};
    Mask publishes = 0;
    Mask followers = 0;  ///< The dequeues that wait for what it publishes.
    bool has_work = false;
    bool has_effects = false;
    bool uses_variables = false;
    bool enters_sections = false;
};

/// A value that passes between stages: a feed, a queue's element, or a stage's result.
struct Passed {
    int instr = none;
    int event = none;  ///< The event that gives or takes it, if any.
    int stage = none;  ///< The stage that computes it, if any.
};

struct StagedInstruction {
    Mask waits = 0;    ///< The events upstream of it, and its own.
    Mask content = 0;  ///< The dequeues whose elements its value depends on.
    int event = none;
    int stage = none;  ///< Of a variable: the stage that saves its old value, if one must.
    int value = none;
    Mask stale_in = 0;  ///< Of a variable: the stages that take its saved value.
};

/// The stage that gives the call's results, and follows all others.
inline constexpr int final_stage = 0;

template <std::size_t Size, std::size_t Values>
struct Staging {
    StagedInstruction instructions[Size + 1];
    StaticVector<Event, mask_bits> events;
    StaticVector<Stage, mask_bits> stages;
    StaticVector<Passed, Values + 1> values;
    Mask dequeues = 0;
    Problem problem;

    constexpr Staging() noexcept { reset_in_order(instructions); }

    constexpr void report(Problem::Kind kind, Hash node) noexcept {
        if (problem.kind == Problem::Kind::nothing) problem = {kind, node};
    }
};

template <class Graph>
using StagingFor = Staging<static_cast<std::size_t>(Graph::size),
                           static_cast<std::size_t>(Graph::size + Graph::input_count)>;

/// Whether each stage can have its own copy of an instruction.
constexpr bool is_leaf(Role role) noexcept {
    return role == Role::placeholder || role == Role::variable || role == Role::table ||
           role == Role::fed || role == Role::constant || is_object(role) || is_declaration(role);
}

}  // namespace weft::detail
