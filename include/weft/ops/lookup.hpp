#pragma once

#include <string_view>

#include <weft/ops/gather.hpp>

// A lookup is a gather whose gradient an optimizer can recognise, and then need not compute.

namespace weft {
namespace detail {

struct LookupGradient : ScatterAdd<0> {
    static constexpr std::string_view name = "embedding_gradient";
};

struct Lookup : Gather<0> {
    static constexpr std::string_view name = "embedding_lookup";

    template <int, class Table>
    static constexpr auto gradient(auto dy, auto, Table, auto indices) noexcept {
        return make_node<LookupGradient, typename Table::Element, typename Table::Shape>(dy,
                                                                                         indices);
    }
};

/// Names the layer in its message, with the scopes around it.
template <Name Layer>
struct CheckLookup : CheckIndices<Layer + ": index"> {
    template <Name Prefix>
    using Prefixed = CheckLookup<Prefix + Layer>;
};

template <Name Layer, class Table, class Indices>
constexpr auto lookup(Table table, Indices indices) noexcept {
    using In = decltype(operand(table));
    using At = decltype(index_operand(indices));
    constexpr bool valid = In::rank > 0 && In::rank - 1 + At::rank <= max_rank;
    static_assert(detail::holds<(valid || is_poisoned<In> || is_poisoned<At>)>,
                  "weft: an embedding needs a table with rows, and gives at most 6 axes");

    if constexpr (valid) {
        constexpr const Dims& dims = In::Shape::dims;
        using S = ShapeFrom<At::Shape::dims.followed_by(dims.between(1, In::rank))>;
        using Checked = MakeNode<CheckLookup<Layer>, typename At::Element, typename At::Shape, At,
                                 decltype(size_node<std::int64_t, dims[0]>())>;
        return make_node<Lookup, typename In::Element, S>(In{}, Checked{});
    } else {
        return Poison<typename In::Element, typename At::Shape>{};
    }
}

}  // namespace detail

/// The rows of `table` at some indices, like `gather`. If the table is a variable that is used in
/// no other way, an optimizer can update only those rows: see its `lazy_rows`.
template <class Table, class Indices>
constexpr auto embedding_lookup(Table table, Indices indices) noexcept {
    return detail::lookup<"embedding_lookup">(table, indices);
}

}  // namespace weft
