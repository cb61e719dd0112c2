#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/copy.hpp>
#include <weft/ops/matmul.hpp>

// A product copies a wide matrix into panels in each call, since it is slow to walk down. Weights
// are cut once into strips of columns, each narrow enough to be read where it lies.

namespace weft::detail::frozen {

/// As many columns as one row's sums have registers for, which is also whole panels.
template <class T>
inline constexpr Index strip_width = kernels::gemm::row_vectors * kernels::lanes_of<T>;

/// Lays a matrix out as one row-major strip after another.
struct PackStrips : OpBase {
    static constexpr std::string_view name = "pack_strips";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    template <class Out>
    static void run(Out out, auto in) noexcept {
        constexpr Index width = strip_width<typename Out::Element>;
        const Index depth = in.template extent<0>();
        const Index columns = in.template extent<1>();
        for (Index first = 0; first < columns; first += width) {
            const Index own = std::min(width, columns - first);
            kernels::copy_rows(in.data + first, columns, out.data + first * depth, own, depth, own);
        }
    }
};

/// An epilogue over a whole product, as one strip of it sees it.
template <class Epilogue>
struct FromColumn {
    Epilogue epilogue;
    Index first_column;

    [[gnu::always_inline]] void operator()(Index row, Index column, auto sums,
                                           auto count) const noexcept {
        epilogue(row, first_column + column, sums, count);
    }

    [[gnu::always_inline]] void prefetch(Index row, Index column) const noexcept {
        epilogue.prefetch(row, first_column + column);
    }
};

template <class A, bool TransposeA, class B>
class StripsKernel {
    using T = typename A::Element;
    static constexpr Index depth = B::Shape::dims[0].size();
    static constexpr Index columns = B::Shape::dims[1].size();
    static constexpr Index width = strip_width<T>;
    static constexpr Index last_width = (columns - 1) % width + 1;

    template <Index Width>
    using Strip = View<const T, Shape<depth, Width>>;
    template <Index Width>
    using Product = MatMulKernel<A, TransposeA, Strip<Width>, false>;

public:
    static constexpr Index scratch_bytes =
        std::max(Product<width>::scratch_bytes, Product<last_width>::scratch_bytes);

    static constexpr kernels::Cycles cycles(const auto& out, const A& a, const B& b) noexcept {
        return MatMulKernel<A, TransposeA, B, false>::cycles(out, a, b);
    }

    template <class Epilogue>
    static void run(const auto& out, const A& a, const B& b, void* scratch,
                    const Epilogue& epilogue, kernels::Part part) noexcept {
        const auto multiply = [&]<Index Width>(Index first, Fixed<Width>) {
            Product<Width>::run(out, a, Strip<Width>{{}, b.data + first * depth}, scratch,
                                FromColumn<Epilogue>{epilogue, first}, part);
        };
        for (Index first = 0; first + width <= columns; first += width)
            multiply(first, Fixed<width>{});
        if constexpr (last_width != width) multiply(columns - last_width, Fixed<last_width>{});
    }
};

/// A product whose operand 1 comes from `PackStrips`.
struct StripsMatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::gemm;
    static constexpr Shortcut shortcut = Shortcut::reads_transposed;
    static constexpr bool is_differentiable = false;

    template <class A, bool TransposeA, class B, bool>
    using Kernel = StripsKernel<A, TransposeA, B>;
};

}  // namespace weft::detail::frozen
