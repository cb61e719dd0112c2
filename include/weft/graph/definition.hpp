#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>
#include <string_view>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/graph/identity.hpp>
#include <weft/graph/list.hpp>
#include <weft/graph/node.hpp>
#include <weft/graph/record.hpp>
#include <weft/graph/registry.hpp>

namespace weft::detail {

template <Hash Id>
using OpOf = typename DefinitionOf<Id>::Op;

template <Hash Id>
using NodeOf = typename DefinitionOf<Id>::Handle;

template <class A>
inline constexpr const Record& record_of = DefinitionOf<A::id>::record;

/// A node's declared name, or its op's, in a form that a diagnostic spells out.
template <Hash Id>
inline constexpr auto title_of =
    name_from<DefinitionOf<Id>::record.title().size()>(DefinitionOf<Id>::record.title());

template <class A>
inline constexpr auto uniform_value =
    from_bits<Computed<typename A::Element>>(record_of<A>.uniform.bits);

/// Kernels flush denormals, so folding must not keep what they would lose.
template <class T>
constexpr bool is_denormal([[maybe_unused]] T value) noexcept {
    if constexpr (std::is_floating_point_v<T>) {
        constexpr T smallest = std::numeric_limits<T>::min();
        return value != 0 && value < smallest && value > -smallest;
    }
    return false;
}

/// Whether `Op` on constants is itself a constant expression: no overflow, no call into libm.
template <class Op, class... Operands>
concept Foldable = requires {
    typename std::integral_constant<std::uint64_t, to_bits(Op::template on_scalars<Op>(
                                                       uniform_value<Operands>...))>;
};

template <class Op, class... Operands>
constexpr Uniform fold() noexcept {
    if constexpr (Op::role == Role::constant) {
        return {true, Op::bits};
    } else if constexpr (Op::role == Role::view) {
        return record_of<TypeAt<0, Operands...>>.uniform;
    } else if constexpr (Foldable<Op, Operands...>) {
        constexpr auto value = Op::template on_scalars<Op>(uniform_value<Operands>...);
        return {!is_denormal(value) && !(is_denormal(uniform_value<Operands>) || ...),
                to_bits(value)};
    } else {
        return {};
    }
}

template <bool OperandsAreUniform, class Op, class... Operands>
inline constexpr Uniform folded{};
template <class Op, class... Operands>
inline constexpr Uniform folded<true, Op, Operands...> = fold<Op, Operands...>();

/// What the records of one op, element type and shape have in common.
template <class Op, class T, class S>
inline constexpr Record common_record{
    .id = mix(type_hash<Op>, value_info<T, S>.type),
    .op_type = type_hash<Op>,
    .op = Op::name,
    .label = Op::label,
    .role = Op::role,
    .shortcut = Op::shortcut,
    .control = Op::control,
    .is_effect = Op::is_effect,
    .can_fail = Op::can_fail,
    .is_differentiable = Op::is_differentiable,
    .is_saved = Op::is_saved,
    .upstream = Op::facts | (Op::is_effect ? upstream_effect : 0U) |
                (Op::role == Role::variable ? upstream_variable : 0U),
    .value = &value_info<T, S>,
};

/// One call does all that differs between nodes, since a compiler keeps the memory of each.
constexpr Record connect(Record record, const Record* const* inputs, int operand_count,
                         int input_count, Hash origin, Uniform uniform) noexcept {
    Hash sum = origin + static_cast<Hash>(operand_count);
    for (int i = 0; i != input_count; ++i) {
        sum = sum * golden_ratio + inputs[i]->id;
        record.upstream |= inputs[i]->upstream;
    }
    record.id = mix(record.id, sum);
    record.origin = origin == 0 ? record.id : origin;
    record.uniform = uniform;
    record.inputs = inputs;
    record.operand_count = operand_count;
    record.input_count = input_count;
    return record;
}

/// `Origin` is 0 but for a node that is made from another, as `after` does.
template <class TheOp, class T, class S, class Operands, class Controls = List<>, Hash Origin = 0>
struct Definition;

template <class TheOp, class T, class S, class... Operand, class... Control, Hash Origin>
struct Definition<TheOp, T, S, List<Operand...>, List<Control...>, Origin> {
    static_assert(detail::holds<has_program_wide_identity<TheOp>>,
                  "weft: an op's type needs external linkage; move it out of the anonymous "
                  "namespace or function");

    static constexpr const Record* inputs[] = {&record_of<Operand>..., &record_of<Control>...,
                                               nullptr};
    static constexpr Record record =
        connect(common_record<TheOp, T, S>, inputs, sizeof...(Operand),
                sizeof...(Operand) + sizeof...(Control), Origin,
                folded<all_of({record_of<Operand>.uniform.known...}), TheOp, Operand...>);
    static constexpr Hash id = record.id;

    using Op = TheOp;
    using Handle = Node<id, T, S>;
    using Operands = List<Operand...>;
    using Controls = List<Control...>;

    static_assert(alignof(Registration<id, Definition>) > 0);
};

template <class D>
using Defined = typename D::Handle;

template <class Op, class T, class S, class... Operands>
using MakeNode = Defined<Definition<Op, T, S, List<typename Operands::Handle...>>>;

template <std::uint64_t Bits>
struct Constant : OpBase {
    static constexpr std::string_view name = "constant";
    static constexpr Role role = Role::constant;
    static constexpr std::uint64_t bits = Bits;
};

struct PoisonOp : Constant<0> {
    static constexpr unsigned facts = upstream_poison;
};

/// What a builder returns after a failed check. Ops on it skip their own checks, so the user sees
/// one error.
template <class T, class S>
using Poison = MakeNode<PoisonOp, std::conditional_t<Element<T>, T, float>,
                        std::conditional_t<S::dims.is_valid(), S, Shape<>>>;

using PoisonEffect = MakeNode<PoisonOp, void, Shape<>>;

template <class A>
inline constexpr bool is_poisoned = (record_of<A>.upstream & upstream_poison) != 0;

/// The same for what may be no node.
template <class A>
inline constexpr bool is_poisoned_node = false;
template <AnyNode A>
inline constexpr bool is_poisoned_node<A> = is_poisoned<A>;

}  // namespace weft::detail

namespace weft {

/// Prints a node's name or op, element type and shape: `x: float[batch, 784]`.
template <detail::Hash Id, class T, class S>
std::ostream& operator<<(std::ostream& out, Node<Id, T, S>) {
    constexpr std::string_view title = detail::DefinitionOf<Id>::record.title();
    out << title << ": " << detail::element_name<T>();
    if constexpr (!std::is_void_v<T>) out << detail::to_string(S::dims);
    return out;
}

}  // namespace weft
