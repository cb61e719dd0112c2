#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/gemm/gemv.hpp>
#include <weft/core/compiler.hpp>
#include <weft/ops/matmul.hpp>

// A product of one row, or of so few that each may go alone, on weights that are packed for it.

namespace weft::detail::frozen {

/// Lays a matrix out as `Method` reads it, with zeros in the gaps.
template <class Method>
struct PackForGemv : OpBase {
    static constexpr std::string_view name = "pack_for_row";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    template <class Out>
    static void run(Out out, auto in) noexcept {
        const Index depth = in.template extent<0>();
        const Index columns = in.template extent<1>();
        std::fill_n(out.data, Method::size, typename Out::Element{});
        for (Index k = 0; k < depth; ++k) {
            for (Index column = 0; column < columns; ++column)
                out.data[Method::position(k, column)] = in.data[k * columns + column];
        }
    }
};

template <class Method, class A, class Packed>
struct GemvKernel {
    using T = typename A::Element;
    static constexpr Index scratch_bytes = 0;

    static constexpr Index rows(const A& a) noexcept {
        return a.template count<0, A::Shape::rank - 1>();
    }

    static constexpr kernels::Cycles cycles(const auto&, const A& a, const Packed&) noexcept {
        return rows(a) * kernels::registers_for(Method::size, sizeof(T));
    }

    [[gnu::always_inline]] static void run(const auto&, const A& a, const Packed& b, void*,
                                           const auto& shared, auto share) noexcept {
        const auto epilogue = shared;  // The copy lets its addresses stay in registers.
        const Index depth = a.template extent<A::Shape::rank - 1>();
        const kernels::Range own = kernels::Part(share).of(rows(a));
        for (Index row = own.first; row < own.end(); ++row) {
            Method::multiply(a.data + row * depth, b.data,
                             [&](Index column, auto sums, auto count)
                                 WEFT_INLINE { epilogue(row, column, sums, count); });
        }
    }
};

/// A product whose operand 1 comes from `PackForGemv`.
template <class Method>
struct GemvMatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::gemm;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class Packed, bool>
    using Kernel = GemvKernel<Method, A, Packed>;
};

}  // namespace weft::detail::frozen
