#pragma once

#include <string_view>
#include <utility>

#include <weft/backend/gpu/kernels/basic.hpp>

// Kernels that take indices, which have been checked. Repeated ones are brought together by
// sorting, and not by atomic additions, whose order would change the result from run to run.

namespace weft::detail::gpu {

inline void gather(StepWriter& step, int axis) {
    const Array in = step.operand(0);
    KernelWriter k = step.kernel();
    k.input("in", in);
    k.input("indices", step.operand(1));
    k.size("count", step.operand(1).count());
    k.size("rows", in.size(axis));
    k.size("width", in.count(axis + 1));
    step.for_each_result(k, R"(
    const Int row = (Int)indices[i / width % count];
    const T value = in[(i / width / count * rows + row) * width + i % width];)");
}

/// Writes to `sorted` the positions of `indices`, ordered by index and then by position. It is a
/// merge sort, in which each element finds its own place by a binary search in each sibling run.
inline void sort_positions(StepWriter& step, const Span& indices, const Span& sorted) {
    constexpr Index ways = 32;
    int passes = 1;
    for (Index run = ways; run < indices.elements; run *= ways) ++passes;
    Span from = step.scratch(*sorted.type, indices.elements);
    Span to = sorted;
    if (passes % 2 == 0) std::swap(from, to);

    for (Index run = 1; passes-- > 0; run *= ways, std::swap(from, to)) {
        KernelWriter k = step.kernel();
        k.input("indices", indices);
        k.input("from", from);
        k.output("to", to);
        k.size("count", run_time(indices.elements));
        k.size("run", run_time(run));
        k.size("merged", run_time(run * ways));
        step.for_each(k, {indices.elements}, R"(
    const Int own = run == 1 ? i : (Int)from[i];
    const Int first = i - i % merged;
    Int place = first;
    for (Int begin = first; begin < first + merged && begin < count; begin += run) {
        Int low = begin;
        for (Int high = min(begin + run, count); low < high;) {
            const Int middle = low + (high - low) / 2;
            const Int other = run == 1 ? middle : (Int)from[middle];
            if (indices[other] < indices[own] || (indices[other] == indices[own] && other < own))
                low = middle + 1;
            else
                high = middle;
        }
        place += low - begin;
    }
    to[place] = own;)");
    }
}

/// For each of operand 0's indices, its first position. Operand 1 has the sorted positions.
inline void first_positions(StepWriter& step) {
    KernelWriter k = step.kernel();
    k.input("indices", step.operand(0));
    k.input("sorted", step.operand(1));
    k.size("count", run_time(step.operand(0).elements));
    step.for_each_result(k, R"(
    Int low = 0;
    for (Int high = count; low < high;) {
        const Int middle = low + (high - low) / 2;
        if (indices[sorted[middle]] < indices[i]) low = middle + 1; else high = middle;
    }
    const T value = sorted[low];)");
}

/// The gradient of `gather`. The first thread of each run of equal indices adds them all.
inline void scatter_add(StepWriter& step, int axis) {
    const Array out = step.result();
    const Array indices = step.operand(1);
    const Span sorted = step.scratch(element_type("int64"), indices.elements);
    sort_positions(step, indices, sorted);
    fill_with_zeros(step);

    KernelWriter k = step.kernel();
    k.input("in", step.operand(0));
    k.input("indices", indices);
    k.input("sorted", sorted);
    k.output("out", out);
    k.size("count", indices.count());
    k.size("rows", out.size(axis));
    k.size("width", out.count(axis + 1));
    step.for_each(k, step.operand(0).count(), R"(
    const Int outer = i / width / count;
    Int j = i / width % count;
    const Int row = (Int)indices[sorted[j]];
    if (j > 0 && indices[sorted[j - 1]] == row) return;
    U total = 0;
    for (; j < count && indices[sorted[j]] == row; ++j)
        total += (U)in[(outer * count + (Int)sorted[j]) * width + i % width];
    out[(outer * rows + row) * width + i % width] = (T)total;)");
}

/// Of each run of equal indices, only the last writes its row.
inline void scatter(StepWriter& step) {
    const Array indices = step.operand(1);
    const Span sorted = step.scratch(element_type("int64"), indices.elements);
    sort_positions(step, indices, sorted);
    keep_the_rest(step);

    KernelWriter k = step.kernel();
    k.input("indices", indices);
    k.input("sorted", sorted);
    k.input("rows", step.operand(2));
    k.output("out", step.result());
    k.size("count", indices.count());
    k.size("width", step.result().count(1));
    step.for_each(k, step.operand(2).count(), R"(
    const Int j = i / width, own = (Int)sorted[j];
    if (j + 1 < count && indices[sorted[j + 1]] == indices[own]) return;
    out[(Int)indices[own] * width + i % width] = rows[own * width + i % width];)");
}

/// Combines some distinct rows `a` of a variable with values `b`. A negative row is skipped, and a
/// fourth operand may turn the whole write off.
inline void write_rows(StepWriter& step, std::string_view combined) {
    const Array out = step.result();
    keep_the_rest(step);
    KernelWriter k = step.kernel();
    if (step.operand_count() > 3) {
        k.input("enabled", step.operand(3));
        k.declare({"if (!*enabled) return;"});
    }
    k.input("rows", step.operand(1));
    k.input("values", step.operand(2));
    k.output("out", out);
    k.size("width", out.count(1));
    step.for_each(k, step.operand(2).count(),
                  str_cat({R"(
    if (rows[i / width] < 0) return;
    const Int cell = (Int)rows[i / width] * width + i % width;
    const T a = out[cell], b = values[i];
    out[cell] = (T)()",
                           combined, ");"}));
}

}  // namespace weft::detail::gpu
