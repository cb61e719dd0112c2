#pragma once

#include <string>

#include <weft/backend/gpu/kernels/gemm.hpp>
#include <weft/backend/gpu/kernels/windows.hpp>

// Convolutions as implicit GEMMs, as in Chetlur et al., "cuDNN: Efficient Primitives for Deep
// Learning" (2014): the matrix of patches is never stored. Each group is one product of a batch.

namespace weft::detail::gpu {

/// Statements that set `a` to one cell of the patch of a target's pixel.
inline std::string load_patch(KernelWriter& k, const Windows& windows, const Array& source,
                              const Array& target, Index groups, std::string_view pixel,
                              std::string_view cell) {
    k.input("sources", source);
    k.size("channels", {source.size(-1).value / groups});
    return str_cat({"const Int pixel = ", pixel, ", tap = ", cell, " / channels;\n        ",
                    windows.locate(k, source, target),
                    "if (is_inside) a = sources[(source * batches + z) * channels + ", cell,
                    " % channels];"});
}

/// From the source and the weights, which are [taps, input channels of a group, output channels].
inline void convolve(StepWriter& step, const Windows& windows, Index groups) {
    const Array source = step.operand(0);
    const Array target = step.result();
    const auto loads = [&](KernelWriter& k) {
        k.input("weights", step.operand(1));
        return Loads{load_patch(k, windows, source, target, groups, "m", "k"),
                     windows.is_forward ? "b = weights[(k * batches + z) * columns + n];"
                                        : "b = weights[((k / channels * columns + n) * batches + "
                                          "z) * channels + k % channels];"};
    };
    multiply(step, {.batches = {groups},
                    .rows = target.count(0, target.rank() - 1),
                    .columns = {target.size(-1).value / groups},
                    .depth = {windows.taps() * source.size(-1).value / groups},
                    .is_interleaved = true,
                    .loads = loads,
                    .b_runs_along_depth = !windows.is_forward});
}

/// The weights' gradient, from the forward windows' input and the gradient for their output.
inline void correlate(StepWriter& step, const Windows& windows, Index groups) {
    const Array in = step.operand(0);
    const Array out = step.operand(1);
    const auto loads = [&](KernelWriter& k) {
        k.input("outputs", out);
        return Loads{load_patch(k, windows, in, out, groups, "k", "m"),
                     "b = outputs[(k * batches + z) * columns + n];"};
    };
    multiply(step, {.batches = {groups},
                    .rows = {windows.taps() * in.size(-1).value / groups},
                    .columns = {out.size(-1).value / groups},
                    .depth = out.count(0, out.rank() - 1),
                    .is_interleaved = true,
                    .loads = loads,
                    .a_runs_along_depth = false});
}

}  // namespace weft::detail::gpu
