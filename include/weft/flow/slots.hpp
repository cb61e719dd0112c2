#pragma once

#include <cstdint>
#include <string_view>

#include <weft/core/hash.hpp>
#include <weft/graph/after.hpp>
#include <weft/graph/declaration.hpp>

// The leaves of a loop's body, which is a graph apart from the one around it, and the nodes through
// which values enter it.

namespace weft::detail {

template <int Number>
struct SlotOp : OpBase {
    static constexpr std::string_view name = "loop_input";
    static constexpr Role role = Role::placeholder;
};

/// A value like `A` that the loop gives its body.
template <int Number, class A>
using Slot = MakeNode<SlotOp<Number>, typename A::Element, typename A::Shape>;

/// The position in a scan's sequences, or the number of a `while_loop`'s iteration.
using Iteration = MakeNode<SlotOp<-1>, std::int64_t, Shape<>>;

/// The loop's working copy of a variable, so that a failure leaves the real one as it was.
template <int Number, Name Label>
struct WorkingCopyOp : Declared<Label, Role::variable> {
    static constexpr std::string_view name = "variable";
};

template <int Number, Name Label, class A>
using WorkingCopy = MakeNode<WorkingCopyOp<Number, Label>, typename A::Element, typename A::Shape>;

/// Marks a value that is computed once for a loop, though it comes from a dequeue.
struct Captured : PassesGradient {
    static constexpr std::string_view name = "captured";
    static constexpr Role role = Role::view;
    static constexpr Control control = Control::captured;
};

/// The plan replaces this with operand 2 if the call draws from stream 0 outside any loop too, and
/// otherwise with operand 1.
struct FreshnessOp : OpBase {
    static constexpr std::string_view name = "is_fresh";
    static constexpr Role role = Role::kernel;
    static constexpr Control control = Control::freshness;
};

template <class Stream>
using Freshness = MakeNode<FreshnessOp, bool, Shape<>, Stream, MakeNode<Constant<1>, bool, Shape<>>,
                           MakeNode<Constant<0>, bool, Shape<>>>;

/// The position from which a loop draws. Each loop takes a draw of its own, as two loops would
/// otherwise get equal numbers in equal iterations. The common origin keeps it one declaration.
template <class Stream, class Loop>
using StreamFor = MakeNode<
    FreshnessOp, std::int64_t, typename Stream::Shape, Stream,
    Defined<Definition<typename OpOf<Stream::id>::template Forked<type_hash<Loop>>, std::int64_t,
                       typename Stream::Shape, List<>, List<>, record_of<Stream>.origin>>,
    Stream>;

/// A stream's position within one iteration.
struct StreamInLoop : OpBase {
    static constexpr std::string_view name = "stream";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto stream, auto is_fresh, auto iteration) noexcept {
        const auto key = static_cast<Hash>(stream.data[0]);
        const Hash own = mix(mix(0, key), static_cast<Hash>(*iteration.data));
        out.data[0] = static_cast<std::int64_t>(*is_fresh.data ? own : key);
        out.data[1] = stream.data[1];
    }
};

}  // namespace weft::detail
