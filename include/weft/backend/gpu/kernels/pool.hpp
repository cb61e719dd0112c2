#pragma once

#include <string>
#include <string_view>

#include <weft/backend/gpu/kernels/windows.hpp>
#include <weft/backend/gpu/step_writer.hpp>

// Pooling and its gradients, with a thread for each element of the target.

namespace weft::detail::gpu {

/// Statements that start `value` as `initial`, and run `fold` for each `tap` that has a `cell` of
/// the source, `in`.
inline std::string fold_window(KernelWriter& k, const Windows& windows, const Array& source,
                               const Array& target, std::string_view initial,
                               std::string_view fold) {
    k.input("in", source);
    k.size("channels", source.size(-1));
    return str_cat({"\n    T value = ", initial, ";\n    const Int pixel = i / channels;",
                    "\n    for (int tap = 0; tap < ", windows.taps(), "; ++tap) {\n        ",
                    windows.locate(k, source, target), R"(if (!is_inside) continue;
        const Int cell = source * channels + i % channels;
        )",
                    fold, "\n    }"});
}

inline void sum_pool(StepWriter& step, const Windows& windows) {
    KernelWriter k = step.kernel();
    step.for_each_result(
        k, fold_window(k, windows, step.operand(0), step.result(), "0", "value += in[cell];"));
}

/// A NaN passes through.
inline void max_pool(StepWriter& step, const Windows& windows) {
    const Array in = step.operand(0);
    KernelWriter k = step.kernel();
    step.for_each_result(k,
                         fold_window(k, windows, in, step.result(), in.type->lowest,
                                     "if (isnan(in[cell]) || in[cell] > value) value = in[cell];"));
}

/// Writes the number of the first tap that has the largest value, or a NaN.
inline void find_winners(StepWriter& step, const Windows& forward, const Array& winners) {
    KernelWriter k = step.kernel();
    k.output("winners", winners);
    step.for_each(k, winners.count(),
                  str_cat({"    T best = 0;",
                           fold_window(k, forward, step.operand(0), winners, "-1",
                                       "if (value < 0 || !(in[cell] <= best || isnan(best))) "
                                       "{ best = in[cell]; value = (T)tap; }"),
                           "\n    winners[i] = value;"}));
}

/// Passes operand 1 only between an output and the input that won it.
inline void through_winners(StepWriter& step, const Windows& windows, const Span& winners) {
    KernelWriter k = step.kernel();
    k.input("winners", winners);
    step.for_each_result(k, fold_window(k, windows, step.operand(1), step.result(), "0",
                                        str_cat({"if (winners[", windows.is_forward ? "i" : "cell",
                                                 "] == (T)tap) value += in[cell];"})));
}

/// The gradient of a max pool, from its input and the gradient for its output.
inline void max_unpool(StepWriter& step, const Windows& forward) {
    Array winners = step.operand(1);
    winners.address = step.scratch(*winners.type, winners.elements).address;
    find_winners(step, forward, winners);
    through_winners(step, {forward.down, forward.across, false}, winners);
}

}  // namespace weft::detail::gpu
