#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/distinct.hpp>
#include <weft/graph/after.hpp>
#include <weft/graph/variable.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/row_writes.hpp>

// Narrows an optimizer's work on a table to the rows that were looked up. Its rule is then given
// those rows in place of the variable, and their gradients in place of the table's.
//
// How many distinct rows there are is not known before a call runs, so each index keeps a place.
// The first use of a row gets the sum of its gradients. A repeat gets zeros, which change no norm,
// and is not written back.

namespace weft::detail {

struct HashPositions : OpBase {
    static constexpr std::string_view name = "hash_positions";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto indices) noexcept {
        kernels::PositionTable{out.data, Index{out.count()}, indices.data}.fill(indices.count());
    }
};

struct FirstPositions : OpBase {
    static constexpr std::string_view name = "first_positions";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto indices, auto hashed) noexcept {
        const kernels::PositionTable table{hashed.data, Index{hashed.count()}, indices.data};
        for (Index i = 0; i < out.count(); ++i) out.data[i] = table.find(indices.data[i]);
    }
};

/// For each of a vector of indices, the position at which it first occurs.
template <class Indices>
constexpr auto first_positions(Indices indices) noexcept {
    using S = typename Indices::Shape;
    const auto hashed = make_node<HashPositions, std::int64_t, ShapeOf<S::dims[0] * 2>>(indices);
    return make_node<FirstPositions, std::int64_t, S>(indices, hashed);
}

/// Whether a node is the gradient of a lookup, or a sum of nothing but such gradients.
template <class G, class Op = OpOf<G::id>, class Terms = typename DefinitionOf<G::id>::Operands>
inline constexpr bool is_sparse = std::same_as<Op, LookupGradient>;
template <class G, class A, class B>
    requires std::same_as<typename A::Shape, typename B::Shape>
inline constexpr bool is_sparse<G, Add, List<A, B>> = is_sparse<A> && is_sparse<B>;

/// The terms of a sparse gradient.
template <class G>
constexpr auto lookup_gradients(G) noexcept {
    if constexpr (std::same_as<OpOf<G::id>, Add>) {
        const typename DefinitionOf<G::id>::Operands terms;
        return join(lookup_gradients(get<0>(terms)), lookup_gradients(get<1>(terms)));
    } else {
        return List<G>{};
    }
}

/// The shape of a table's rows at a vector of indices.
template <class Table, class Indices>
using RowsShape = ShapeFrom<Table::Shape::dims.with(0, Indices::Shape::dims[0])>;

/// The operands of a lookup's gradient, with the axes of the indices merged.
template <class G>
struct LookedUp {
    static constexpr typename DefinitionOf<G::id>::Operands operands{};
    using Indices = decltype(reshape<-1>(cast<std::int64_t>(get<1>(operands))));
    using Values = decltype(reshape_to<RowsShape<G, Indices>>(get<0>(operands)));
};

template <class First, class... Rest>
constexpr auto end_to_end(First first, Rest... rest) noexcept {
    if constexpr (sizeof...(Rest) == 0) {
        return first;
    } else {
        return concat<0>(first, rest...);
    }
}

template <class V, class Indices>
using Gathered = MakeNode<Gather<0>, typename V::Element, RowsShape<V, Indices>, V, Indices>;

/// The rows of variable `V` at `Indices`, with a variable's members. Writes go to `Written`, which
/// is `Indices` with -1 for each repeat.
template <class V, class Indices, class Written>
struct RowsOf : Gathered<V, Indices> {
    static constexpr Name name = V::name;

    using Whole = V;

    /// The same rows of another variable.
    template <class Other>
    static constexpr auto of(Other) noexcept {
        return RowsOf<Other, Indices, Written>{};
    }

    /// Yields the new rows.
    template <class Value>
    constexpr auto assign(Value) const noexcept {
        return WithEffects<Value, Update<AssignRows, Value>>{};
    }

    template <class Value>
    constexpr auto assign_add(Value) const noexcept {
        return Update<AddToRows, Value>{};
    }

    template <Name Tag = "", class Value>
    constexpr auto assign_sub(Value) const noexcept {
        return Update<Tagged<SubtractFromRows, Tag>, Value>{};
    }

private:
    template <class Op, class Value>
    using Update = MakeNode<Op, typename V::Element, typename V::Shape, V, Written, Value>;
};

/// A sparse gradient as a vector of indices, and a row for each.
template <class G>
class SparseRows {
    template <class... Term>
    static auto merge(List<Term...>)
        -> List<decltype(end_to_end(typename LookedUp<Term>::Indices{}...)),
                decltype(end_to_end(typename LookedUp<Term>::Values{}...))>;

    static constexpr decltype(merge(lookup_gradients(G{}))) merged{};
    using Values = decltype(get<1>(merged));

public:
    using Indices = decltype(get<0>(merged));

private:
    using First = decltype(first_positions(Indices{}));
    using Own = decltype(iota<Indices::Shape::dims[0], std::int64_t>());

public:
    using Distinct = decltype(where(First{} == Own{}, Indices{}, -1_w));  ///< -1 for a repeat.
    using Sums =
        MakeNode<ScatterAdd<0>, typename G::Element, typename Values::Shape, Values, First>;
};

/// What an optimizer's rule takes for variable `V` with gradient `G`.
template <class V, class G, bool ToRows>
struct Narrowed {
    using Target = V;
    using Gradient = G;
};

template <class V, class G>
struct Narrowed<V, G, true> {
    using Target = RowsOf<V, typename SparseRows<G>::Indices, typename SparseRows<G>::Distinct>;
    using Gradient = typename SparseRows<G>::Sums;
};

}  // namespace weft::detail
