#pragma once

#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/gemm/sinks.hpp>
#include <weft/backend/cpu/narrow_gemm.hpp>
#include <weft/ops/narrow_matrix.hpp>

// The ops that read a narrow matrix as it lies.

namespace weft::detail::frozen {

/// The rows of a left operand, as the blocks that the product takes. It is an op of its own, so
/// that the products of one input share it.
template <class Format>
struct QuantizeRows : OpBase {
    using Tile = kernels::narrow::BlockTile<Format>;

    static constexpr std::string_view name = "quantize_rows";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_divisible = true;
    static constexpr int cost = 12;

    template <class In>
    static void run(auto out, In in, kernels::Part part) noexcept {
        constexpr int last = In::Shape::rank - 1;
        const kernels::Range own = part.of(in.template count<0, last>());
        for (Index row = own.first; row < own.end(); ++row) {
            Tile::quantize(in.data + row * in.template extent<last>(), in.template extent<last>(),
                           reinterpret_cast<typename Tile::Input*>(
                               out.data + row * out.template extent<last>()));
        }
    }
};

template <class Format, Index Depth, Index Columns>
struct NarrowMatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::gemm;

    template <class A, bool, class B, bool>
    struct Kernel {
        using Code = kernels::narrow::Product<Format>;
        static constexpr Index scratch_bytes = 0;
        static constexpr int last = A::Shape::rank - 1;

        static constexpr kernels::Cycles cycles(const auto&, const A& a, const B&) noexcept {
            return Code::cycles({Depth, Columns}, a.template count<0, last>());
        }

        template <class Epilogue>
        static void run(const auto&, const A& a, const B& b, void*, const Epilogue& epilogue,
                        kernels::Part part) noexcept {
            const Index rows = a.template count<0, last>();
            const kernels::gemm::ApplyEpilogue<float, Fixed<Columns>, Epilogue> apply{&epilogue,
                                                                                      rows};
            Code::run({Depth, Columns}, reinterpret_cast<const typename Code::Input*>(a.data), rows,
                      b.data, kernels::gemm::Sink<float>(&apply), part);
        }
    };
};

/// The columns at some indices, which have been checked.
template <class Format, Index Depth, Index Columns>
struct NarrowLookup : OpBase {
    static constexpr std::string_view name = "embedding_lookup";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto packed, auto indices) noexcept {
        constexpr kernels::narrow::Layout<Format> layout{Depth, Columns};
        for (Index i = 0; i < indices.count(); ++i)
            layout.unpack(packed.data, indices.data[i], out.data + i * Depth, 1);
    }
};

/// `Matrix` is the op of a `NarrowVariable`.
template <class Matrix, class S, class A>
constexpr auto narrow_product(A) noexcept {
    using Format = typename Matrix::Format;
    using Op = NarrowMatMul<Format, Matrix::depth, Matrix::columns>;
    if constexpr (Half<Format>) {
        return MakeNode<Op, float, S, A, NarrowVariable<Matrix>>{};
    } else {
        constexpr Index bytes = narrow_layout<Matrix>.blocks() *
                                Index{sizeof(typename QuantizeRows<Format>::Tile::Input)};
        using Blocks = MakeNode<QuantizeRows<Format>, std::uint8_t,
                                ShapeFrom<A::Shape::dims.with(A::rank - 1, bytes)>, A>;
        return MakeNode<Op, float, S, Blocks, NarrowVariable<Matrix>>{};
    }
}

template <class Matrix, class T, class S, class Indices>
constexpr auto narrow_lookup(Indices) noexcept {
    using Op = NarrowLookup<typename Matrix::Format, Matrix::depth, Matrix::columns>;
    return narrowed<T>(MakeNode<Op, float, S, NarrowVariable<Matrix>, Indices>{});
}

}  // namespace weft::detail::frozen
