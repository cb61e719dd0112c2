#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/graph/variable.hpp>

namespace weft {
namespace detail {

template <class Format>
concept WeightFormat =
    Half<Format> || std::same_as<Format, std::int8_t> || std::same_as<Format, int4>;

template <class Format>
constexpr auto check_weight_format() noexcept {
    static_assert(detail::holds<WeightFormat<Format>>,
                  "weft: weights are narrowed to bfloat16, float16, std::int8_t or weft::int4");
    static_assert(
        detail::holds<(!WeightFormat<Format> || std::endian::native == std::endian::little)>,
        "weft: narrow weights need a little-endian processor");
}

/// Such as "#int4.v1.576x1536". Without it, a file's bytes could pass for another matrix's.
template <class Format, Index Depth, Index Columns, bool IsTransposed>
constexpr auto narrow_suffix() noexcept {
    constexpr std::string_view format =
        std::same_as<Format, int4> ? "int4" : element_name<Format>();
    constexpr std::string_view order = IsTransposed ? ".t" : "";
    return Name("#") + name_from<format.size()>(format) + ".v" +
           numeral<kernels::narrow::version>() + "." + numeral<Depth>() + "x" + numeral<Columns>() +
           name_from<order.size()>(order);
}

/// The variable that holds a narrow matrix. It may stand for the variable `Original`, which is then
/// the matrix in any shape, or its transpose.
template <Name Label, class TheFormat, Index Depth, Index Columns, bool IsTransposed = false,
          Hash Original = 0>
struct NarrowVariableOp
    : VariableOp<Label + narrow_suffix<TheFormat, Depth, Columns, IsTransposed>(), false, true> {
    using Format = TheFormat;

    static constexpr Name original_name = Label;
    static constexpr Hash original = Original;
    static constexpr Index depth = Depth;
    static constexpr Index columns = Columns;
    static constexpr bool is_transposed = IsTransposed;
    static constexpr Hash identity = mix(hash_of(NarrowVariableOp::label), Original);

    template <Name Prefix>
    using Prefixed = NarrowVariableOp<Prefix + Label, Format, Depth, Columns>;
};

template <class Op>
inline constexpr kernels::narrow::Layout<typename Op::Format> narrow_layout{Op::depth, Op::columns};

template <class Op>
using NarrowVariable =
    MakeNode<Op, std::uint8_t, Shape<narrow_layout<Op>.panels(), narrow_layout<Op>.panel_bytes()>>;

template <class Format>
struct Unpack : OpBase {
    static constexpr std::string_view name = "narrow_matrix";
    static constexpr Role role = Role::kernel;
    static constexpr Shortcut shortcut = Shortcut::unpacking;

    static void run(auto out, auto packed) noexcept {
        const kernels::narrow::Layout<Format> layout{out.template extent<0>(),
                                                     out.template extent<1>()};
        for (Index column = 0; column < layout.columns; ++column)
            layout.unpack(packed.data, column, out.data + column, layout.columns);
    }
};

}  // namespace detail

/// A `float` matrix whose variable holds it as `Format`: `bfloat16`, `float16`, `std::int8_t` or
/// `weft::int4`. It is loaded, and never trained. A frozen model multiplies by it, and looks up
/// rows of its transpose, as it lies. A `Session` unpacks it in each call.
template <Name Label, class Format, detail::Index Rows, detail::Index Columns>
constexpr auto narrow_matrix() noexcept {
    using S = Shape<(Rows > 0 ? Rows : 1), (Columns > 0 ? Columns : 1)>;
    detail::check_weight_format<Format>();
    static_assert(detail::holds<(Rows > 0 && Columns > 0)>,
                  "weft: narrow_matrix needs at least one row and column");
    if constexpr (detail::WeightFormat<Format> && Rows > 0 && Columns > 0) {
        return detail::make_node<detail::Unpack<Format>, float, S>(
            detail::NarrowVariable<detail::NarrowVariableOp<Label, Format, Rows, Columns>>{});
    } else {
        return detail::Poison<float, S>{};
    }
}

}  // namespace weft
