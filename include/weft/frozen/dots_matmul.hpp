#pragma once

#include <functional>
#include <string_view>

#include <weft/ops/matmul.hpp>

// A small product with few columns leaves most lanes idle. Once its weights are transposed, each
// column is a dot product over whole registers.

namespace weft::detail::frozen {

/// `Stored` is [columns, depth], with at most a register of columns.
template <class A, class Stored>
struct DotsKernel {
    using T = typename A::Element;
    static constexpr Index columns = Stored::Shape::dims[0].size();
    static constexpr Index depth = Stored::Shape::dims[1].size();
    static constexpr Index scratch_bytes = 0;

    static constexpr kernels::Cycles cycles(const auto&, const A& a, const Stored&) noexcept {
        return kernels::registers_for(a.count(), sizeof(T)) * columns;
    }

    static void run(const auto&, const A& a, const Stored& b, void*, const auto& epilogue,
                    kernels::Part part) noexcept {
        const kernels::Range rows = part.of(a.template count<0, A::Shape::rank - 1>());
        for (Index row = rows.first; row < rows.end(); ++row) {
            kernels::Square<T, kernels::lanes_of<T>> sums;
            kernels::product::partial_dots<columns>(a.data + row * depth, b.data, depth, depth,
                                                    sums.data());
            epilogue(row, 0, kernels::fold_rows(sums, std::plus{}), Fixed<columns>{});
        }
    }
};

/// A product whose operand 1 is transposed.
struct DotsMatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::product;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class Stored, bool>
    using Kernel = DotsKernel<A, Stored>;
};

}  // namespace weft::detail::frozen
