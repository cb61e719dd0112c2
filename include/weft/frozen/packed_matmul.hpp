#pragma once

#include <string_view>

#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/gemm/packed.hpp>
#include <weft/graph/record.hpp>

// A product copies a wide matrix into panels in each call. These two ops do that once.

namespace weft::detail::frozen {

template <class Code>
struct PackPanels : OpBase {
    static constexpr std::string_view name = "pack_panels";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto in) noexcept { Code::pack(in.data, out.data); }
};

/// Operand 1 comes from `PackPanels`. All axes of operand 0 but the last are its rows.
template <class Code>
struct PackedMatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::gemm;
    static constexpr bool is_differentiable = false;

    template <class A, bool, class B, bool>
    struct Kernel {
        static constexpr Index scratch_bytes = 0;
        static constexpr int last = A::Shape::rank - 1;

        static constexpr kernels::Cycles cycles(const auto& out, const A& a, const B&) noexcept {
            return kernels::gemm_cost<typename A::Element>(a.template count<0, last>(),
                                                           out.template extent<last>(),
                                                           a.template extent<last>());
        }

        static void run(const auto&, const A& a, const B& b, void*, const auto& epilogue,
                        kernels::Part part) noexcept {
            Code::run(a.data, a.template count<0, last>(), b.data, epilogue, part);
        }
    };
};

}  // namespace weft::detail::frozen
