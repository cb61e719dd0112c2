#pragma once

#include <span>
#include <string>
#include <string_view>

#include <weft/backend/gpu/step_writer.hpp>

// Kernels that move elements or check them, with a thread for each.

namespace weft::detail::gpu {

inline void fill_with_zeros(StepWriter& step) {
    KernelWriter k = step.kernel();
    step.for_each_result(k, "    const T value = 0;");
}

inline void iota(StepWriter& step) {
    KernelWriter k = step.kernel();
    step.for_each_result(k, "    const T value = (T)i;");
}

inline void write_size(StepWriter& step, Size size) {
    KernelWriter k = step.kernel();
    k.size("size", size);
    step.for_each_result(k, "    const T value = (T)size;");
}

/// Fails if `test` holds for an element `a` of the first operand. `b` is the second, a scalar.
inline void check_each(StepWriter& step, std::string_view test) {
    KernelWriter k = step.kernel();
    k.input("a", step.operand(0));
    if (step.operand_count() > 1) k.input("b", step.operand(1));
    step.fail_if(k, test, step.operand(0).count());
}

/// Fails if `test` holds for the `size` of an axis of the first operand. `wanted` is the second.
inline void check_size(StepWriter& step, int axis, std::string_view test) {
    KernelWriter k = step.kernel();
    k.input("wanted", step.operand(1));
    k.size("size", step.operand(0).size(axis));
    step.fail_if(k, test);
}

/// Operand 1 if operand 0 is `side`. Otherwise operand 2, or zeros.
inline void choose(StepWriter& step, bool side) {
    KernelWriter k = step.kernel();
    k.input("condition", step.operand(0));
    k.input("taken", step.operand(1));
    const bool has_other = step.operand_count() > 2;
    if (has_other) k.input("other", step.operand(2));
    step.for_each_result(k, str_cat({"    const T value = ", side ? "" : "!",
                                     "*condition ? taken[i] : ", has_other ? "other[i];" : "0;"}));
}

/// Axis `n` of the result is axis `order[n]` of the operand.
inline void transpose(StepWriter& step, std::span<const int> order) {
    const Array in = step.operand(0);
    const Array out = step.result();
    KernelWriter k = step.kernel();
    k.input("in", in);
    std::string position = "0";
    int axis = 0;
    for (const int source : order) {
        position += " + i / " + k.text_of(out.count(axis + 1));
        if (axis > 0) position += " % " + k.text_of(out.size(axis));
        position += " * " + k.text_of(in.count(source + 1));
        ++axis;
    }
    step.for_each_result(k, str_cat({"    const T value = in[", position, "];"}));
}

/// Declares where `part` lies in each row of `whole`. Operand 1 has its offset along `axis`.
inline KernelWriter window_kernel(StepWriter& step, const Array& part, const Array& whole, int axis,
                                  bool is_checked) {
    if (is_checked) {
        KernelWriter k = step.kernel();
        k.input("offset", step.operand(1));
        k.size("part", part.size(axis));
        k.size("whole", whole.size(axis));
        step.fail_if(k, "*offset + part > whole");
    }
    KernelWriter k = step.kernel();
    k.input("in", step.operand(0));
    k.input("offset", step.operand(1));
    k.size("part", part.count(axis));
    k.size("whole", whole.count(axis));
    k.declare({"const Int start = (Int)*offset * ", k.text_of(whole.count(axis + 1)), ";"});
    return k;
}

inline void slice(StepWriter& step, int axis, bool is_checked) {
    KernelWriter k = window_kernel(step, step.result(), step.operand(0), axis, is_checked);
    step.for_each_result(k, "    const T value = in[i / part * whole + start + i % part];");
}

inline void unslice(StepWriter& step, int axis, bool is_checked) {
    KernelWriter k = window_kernel(step, step.operand(0), step.result(), axis, is_checked);
    step.for_each_result(k, R"(
    const Int j = i % whole - start;
    const T value = j >= 0 && j < part ? in[i / whole * part + j] : 0;)");
}

/// Starts an update of a part of operand 0, which may be the result itself.
inline void keep_the_rest(StepWriter& step) {
    if (step.operand(0).address == step.result().address) return;
    KernelWriter k = step.kernel();
    k.input("latest", step.operand(0));
    step.for_each_result(k, "    const T value = latest[i];");
}

inline void update_slice(StepWriter& step, int axis) {
    keep_the_rest(step);
    KernelWriter k = window_kernel(step, step.operand(2), step.result(), axis, false);
    k.input("update", step.operand(2));
    k.output("out", step.result());
    step.for_each(k, step.operand(2).count(),
                  "    out[i / part * whole + start + i % part] = update[i];");
}

/// Fails unless operand 1's number of positions, from operand 0 on, lie within operand 2.
inline void check_start(StepWriter& step) {
    KernelWriter k = step.kernel();
    k.input("start", step.operand(0));
    k.input("part", step.operand(1));
    k.input("whole", step.operand(2));
    step.fail_if(k, "*start < 0 || *start > *whole - *part");
}

inline void concat(StepWriter& step, int axis) {
    Index start = 0;
    for (int position = 0; position < step.operand_count(); ++position) {
        const Array in = step.operand(position);
        KernelWriter k = step.kernel();
        k.input("in", in);
        k.output("out", step.result());
        k.size("part", in.count(axis));
        k.size("whole", step.result().count(axis));
        k.size("start", run_time(start));
        step.for_each(k, in.count(), "    out[i / part * whole + start + i % part] = in[i];");
        start += in.count(axis).value;
    }
}

}  // namespace weft::detail::gpu
