#pragma once

#include <string_view>

#include <weft/ops/conv.hpp>

// A wide or transposed convolution copies its weights into panels in each call. These two ops do
// that once.

namespace weft::detail::frozen {

template <Index Groups, Direction D>
struct PackConv : OpBase {
    static constexpr std::string_view name = "pack_conv";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    template <class W>
    static void run(auto out, W weights) noexcept {
        constexpr auto form =
            kernels::convolution::form_of(conv_weights<typename W::Shape, Groups>, D);
        using T = typename W::Element;
        for (Index group = 0; group < form.groups; ++group) {
            kernels::convolution::pack_weights(
                form, D, weights.data, group, {0, form.columns},
                out.data + group * form.template packed_group_size<T>());
        }
    }
};

/// Operand 1 comes from `PackConv`, of a kernel of shape `S`.
template <class Sliding, Index Groups, Direction D, class S>
struct PackedConv : OpBase {
    using Plain = Conv<Sliding, Groups, D>;

    static constexpr std::string_view name = Plain::name;
    static constexpr Role role = Role::product;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class Packed, bool>
    struct Kernel {
        using T = typename A::Element;
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto& out, const A& a,
                                                const Packed&) noexcept {
            return Plain::template Kernel<A, false, View<const T, S>, false>::cycles(out, a, {});
        }

        static void run(const auto& out, const A& a, const Packed& w, void*, const auto& epilogue,
                        kernels::Part part) noexcept {
            kernels::convolve<conv_weights<S, Groups>, D, T>(
                Sliding::template toward<D>(a, out), a.data, w.data, nullptr, epilogue, part);
        }
    };
};

}  // namespace weft::detail::frozen
