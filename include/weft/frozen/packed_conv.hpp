#pragma once

#include <algorithm>
#include <string_view>

#include <weft/ops/conv.hpp>

// Many convolutions rearrange or transform their weights in each call. These two ops do that once.

namespace weft::detail::frozen {

template <class Code>
struct PackConv : OpBase {
    static constexpr std::string_view name = "pack_conv";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto weights) noexcept {
        std::fill(out.begin(), out.end(), typename decltype(out)::Element{});  // It has gaps.
        Code::pack(weights.data, out.data);
    }
};

template <class Plain, class A, class S>
using PlainKernel =
    typename Plain::template Kernel<A, false, View<const typename A::Element, S>, false>;

/// Operand 1 comes from `PackConv`, of a kernel of shape `S`.
template <class Sliding, Index Groups, Direction D, class S>
struct PackedConv : OpBase {
    using Plain = Conv<Sliding, Groups, D>;

    static constexpr std::string_view name = Plain::name;
    static constexpr Role role = Role::gemm;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class Packed, bool>
    struct Kernel {
        using T = typename A::Element;
        using Code = typename PlainKernel<Plain, A, S>::Code;
        static constexpr Index scratch_bytes = Index{sizeof(T)} * Code::scratch_size(true);

        static constexpr kernels::Cycles cycles(const auto& out, const A& a,
                                                const Packed&) noexcept {
            return PlainKernel<Plain, A, S>::cycles(out, a, {});
        }

        static void run(const auto& out, const A& a, const Packed& w, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            Code::run(Sliding::template toward<D>(a, out), a.data, w.data, true,
                      static_cast<T*>(scratch), epilogue, part);
        }
    };
};

}  // namespace weft::detail::frozen
