#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/conv/small.hpp>
#include <weft/core/compiler.hpp>
#include <weft/frozen/gemv_matmul.hpp>
#include <weft/frozen/prepared.hpp>
#include <weft/ops/conv.hpp>
#include <weft/ops/history.hpp>

// The 1-D convolutions of real-time models.

namespace weft::detail::frozen {

/// Whether a convolution from shape `In` to `Out` has few weights, and no padding but causal. A
/// whole sequence gets the same answer as its blocks, and so the same bits.
template <class Sliding, class In, class Out>
constexpr bool is_small_conv() noexcept {
    constexpr kernels::sliding::Axis time = Sliding::across;
    constexpr Index history = (time.window - 1) * time.dilation;
    constexpr Index filters = Out::dims.from_back(0).size();
    return In::rank == 3 && (time.before == 0 || time.before == history) &&
           Out::dims[1] == (In::dims[1] + (time.before - history - 1)) / time.stride + 1 &&
           time.window <= 16 && filters <= 256 &&
           time.window * In::dims.from_back(0).size() * filters <= Index{16} * 1024;
}

/// Operand 1 comes from `PackForGemv`. The input follows `Before` rows of zeros, or else those of a
/// ring buffer, which is given with its clock as operands 2 and 3.
template <class Code, Index Stride, Index Dilation, Index Before>
struct SmallConv : OpBase {
    static constexpr std::string_view name = "conv";
    static constexpr Role role = Role::gemm;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class Packed, bool>
    struct Kernel {
        using T = typename A::Element;
        static constexpr Index channels = A::Shape::dims[2].size();
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto& out, const A&, const Packed&) noexcept {
            return out.template count<0, 2>() * kernels::registers_for(Code::size, sizeof(T)) / 2;
        }

        [[gnu::always_inline]] static void run(const auto& out, const A& a, const Packed& w, void*,
                                               const auto& shared, auto share,
                                               auto... ring) noexcept {
            const auto epilogue = shared;  // The copy lets its addresses stay in registers.
            const kernels::Part part = share;
            const Index time = out.template extent<1>();
            const Index examples = a.template extent<0>();
            const bool by_examples = examples >= 4 * Index{part.count};
            const kernels::Range own = (by_examples ? part : kernels::Part{}).of(examples);
            for (Index example = own.first; example < own.end(); ++example) {
                const T* const block = a.data + example * a.template count<1>();
                const auto earlier = earlier_rows(example, ring...);
                Code::run(
                    [&](Index row, Index tap) WEFT_INLINE {
                        const Index at = row * Stride + tap * Dilation;
                        return Before > 0 && at < Before ? earlier(at)
                                                         : block + (at - Before) * channels;
                    },
                    w.data, (by_examples ? kernels::Part{} : part).of(time, Code::tile_height),
                    [&](Index row, Index column, auto sums, auto count)
                        WEFT_INLINE { epilogue(example * time + row, column, sums, count); });
            }
        }

    private:
        static constexpr T zeros[Before > 0 ? std::size_t{channels} : 1]{};

        static auto earlier_rows(Index) noexcept {
            return [](Index) -> const T* { return zeros; };
        }

        static auto earlier_rows(Index example, auto history, auto clock) noexcept {
            return [ring = ring_of(history, example, clock)](Index row) { return ring.row(row); };
        }
    };
};

template <class Sliding, class S, class A, class W>
constexpr auto small_conv(A, W) noexcept {
    using T = typename A::Element;
    constexpr kernels::sliding::Axis time = Sliding::across;
    using Code = kernels::conv::SmallConvolution<T, time.window, A::Shape::dims[2].size(),
                                                 S::dims[2].size()>;
    using Packed =
        Prepared<MakeNode<PackForGemv<Code>, T, Shape<Code::size>, decltype(as_rows(W{}))>>;
    if constexpr (std::is_same_v<OpOf<A::id>, WithRing<time.dilation>>) {
        constexpr const Record* const* inputs = record_of<A>.inputs;
        using History = NodeOf<inputs[0]->id>;
        return MakeNode<SmallConv<Code, time.stride, time.dilation, History::Shape::dims[1].size()>,
                        T, S, NodeOf<inputs[2]->id>, Packed, History, NodeOf<inputs[1]->id>>{};
    } else {
        return MakeNode<SmallConv<Code, time.stride, time.dilation, time.before>, T, S, A,
                        Packed>{};
    }
}

}  // namespace weft::detail::frozen
