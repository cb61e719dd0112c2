#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/backend/gpu/kernels/attention.hpp>
#include <weft/backend/gpu/kernels/basic.hpp>
#include <weft/backend/gpu/kernels/conv.hpp>
#include <weft/backend/gpu/kernels/gemm.hpp>
#include <weft/backend/gpu/kernels/indexing.hpp>
#include <weft/backend/gpu/kernels/pool.hpp>
#include <weft/backend/gpu/kernels/random.hpp>
#include <weft/backend/gpu/kernels/reduce.hpp>
#include <weft/flow/cond.hpp>
#include <weft/nn/dropout.hpp>
#include <weft/nn/optimizer_rows.hpp>
#include <weft/ops/argmax.hpp>
#include <weft/ops/attention.hpp>
#include <weft/ops/conv_ops.hpp>
#include <weft/ops/cross_entropy.hpp>
#include <weft/ops/dynamic_slice.hpp>
#include <weft/ops/ensure.hpp>
#include <weft/ops/history.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/moments.hpp>
#include <weft/ops/on_host.hpp>
#include <weft/ops/pool.hpp>
#include <weft/ops/scatter.hpp>

// Which generator writes each op's kernel. An op is matched by its exact type, never by its name or
// its base, and one that is missing here runs on the CPU. An elementwise op has its `device_code`.

namespace weft::detail::gpu {

template <class Op>
struct Is {};

template <class Op>
concept HasGenerator = requires(StepWriter& step) { generate(Is<Op>{}, step); };

// Products, convolutions, pools and attention.

template <class Sliding>
constexpr Windows windows_of(Direction direction = Direction::forward) noexcept {
    const auto axis = [](const auto& of) {
        return WindowAxis{of.window, of.stride, of.dilation, of.before};
    };
    return {axis(Sliding::down), axis(Sliding::across), direction == Direction::forward};
}

inline void generate(Is<MatMul>, StepWriter& step) { matmul(step); }

template <class Sliding, Index Groups, Direction D>
void generate(Is<Conv<Sliding, Groups, D>>, StepWriter& step) {
    convolve(step, windows_of<Sliding>(D), Groups);
}

template <class Sliding, Index Groups>
void generate(Is<ConvKernelGradient<Sliding, Groups>>, StepWriter& step) {
    correlate(step, windows_of<Sliding>(), Groups);
}

/// A GEMM cuts its own slices, so the first of these gets the whole sum.
template <class Sliding, Index Groups>
void generate(Is<ConvKernelSlices<Sliding, Groups>>, StepWriter& step) {
    fill_with_zeros(step);
    correlate(step, windows_of<Sliding>(), Groups);
}

template <class Sliding, Index Groups>
void generate(Is<ConvKernelTotal<Sliding, Groups>>, StepWriter& step) {
    const Array slices = step.operand(0);
    const Array out = step.operand(1);
    const Index used = kernels::conv::count_slices(
        out.size(0).value, out.count(0, out.rank() - 1).value, slices.size(0).value);
    add_slices(step, slices, used, slices.count(1));
}

template <class Sliding, Direction D>
void generate(Is<SumPool<Sliding, D>>, StepWriter& step) {
    sum_pool(step, windows_of<Sliding>(D));
}

template <class Sliding>
void generate(Is<MaxPool<Sliding>>, StepWriter& step) {
    max_pool(step, windows_of<Sliding>());
}

template <class Sliding>
void generate(Is<PoolWinners<Sliding>>, StepWriter& step) {
    find_winners(step, windows_of<Sliding>(), step.result());
}

template <class Sliding, Direction D>
void generate(Is<ThroughPoolWinners<Sliding, D>>, StepWriter& step) {
    through_winners(step, windows_of<Sliding>(D), step.operand(0));
}

template <class Sliding>
void generate(Is<MaxUnpool<Sliding>>, StepWriter& step) {
    max_unpool(step, windows_of<Sliding>());
}

template <bool IsCausal>
void generate(Is<Attention<IsCausal>>, StepWriter& step) {
    attention(step, IsCausal);
}

template <bool IsCausal>
void generate(Is<AttentionGradient<IsCausal>>, StepWriter& step) {
    attention_gradient(step, IsCausal);
}

// Reductions.

template <int Begin, int End>
void generate(Is<Sum<Begin, End>>, StepWriter& step) {
    reduce(step, Begin, End, {"0", Add::device_code});
}

template <int Begin, int End>
void generate(Is<Product<Begin, End>>, StepWriter& step) {
    reduce(step, Begin, End, {"1", Multiply::device_code});
}

template <Name Label, Reduction R, int Begin, int End>
void generate(Is<Extremum<Label, R, Begin, End>>, StepWriter& step) {
    const ElementType& type = *step.result().type;
    reduce(step, Begin, End,
           R == Reduction::maximum ? Fold{type.lowest, Maximum::device_code}
                                   : Fold{type.highest, Minimum::device_code});
}

template <int Begin, int End>
void generate(Is<PeakOf<Begin, End>>, StepWriter& step) {
    reduce(step, Begin, End, {"0", Farther::device_code});
}

template <int Begin, int End>
void generate(Is<SumOfOffsets<Begin, End>>, StepWriter& step) {
    reduce(step, Begin, End, {"0", "a + b", "fma(in[i], unit[line], -pivot[line])"});
}

template <int Begin, int End>
void generate(Is<SumOfSquares<Begin, End>>, StepWriter& step) {
    reduce(step, Begin, End,
           {"0", "a + b", "SQUARE(fma(in[i], unit[line], -pivot[line]) - offset[line])"});
}

template <bool Largest, int Axis, bool MayNotFit>
void generate(Is<ArgReduce<Largest, Axis, MayNotFit>>, StepWriter& step) {
    const Index length = step.operand(0).size(Axis).value;
    if (length == 0 || length - 1 > largest_index<int>) return step.fail();
    arg_reduce(step, Axis, Largest);
}

inline void generate(Is<Softmax>, StepWriter& step) { softmax(step, "exp(in[i] - shift) / total"); }
inline void generate(Is<LogSoftmax>, StepWriter& step) {
    softmax(step, "in[i] - shift - log(total)");
}
inline void generate(Is<MaskedSoftmax>, StepWriter& step) {
    softmax(step, "isinf(shift) && shift < 0 ? 0 : exp(in[i] - shift) / total");
}
inline void generate(Is<SparseCrossEntropy>, StepWriter& step) { sparse_cross_entropy(step); }

// Sizes, positions and checks.

/// Whether a size or a position is too large for the elements of the step's result.
inline bool overflows(const StepWriter& step, Index index) noexcept {
    const std::string_view type = step.result().type->name;
    return (type == "int" && index > largest_index<int>) ||
           (type == "schar" && index > largest_index<std::int8_t>) ||
           (type == "uchar" && index > largest_index<std::uint8_t>);
}

template <int Begin, int End, bool MayNotFit>
void generate(Is<Extent<Begin, End, MayNotFit>>, StepWriter& step) {
    const Size size = step.operand(0).count(Begin, End);
    overflows(step, size.value) ? step.fail() : write_size(step, size);
}

template <bool MayNotFit>
void generate(Is<Iota<MayNotFit>>, StepWriter& step) {
    overflows(step, step.result().elements - 1) ? step.fail() : iota(step);
}

template <Name Subject>
void generate(Is<CheckIndices<Subject>>, StepWriter& step) {
    check_each(step, "a[i] < 0 || a[i] >= *b");
}

template <Name Layer>
void generate(Is<CheckLookup<Layer>>, StepWriter& step) {
    generate(Is<CheckIndices<"">>{}, step);
}

template <int Axis, bool IsExact>
void generate(Is<CheckSize<Axis, IsExact>>, StepWriter& step) {
    check_size(step, Axis, IsExact ? "size != *wanted" : "size < *wanted");
}

template <Name Subject, Status::Code IfBeyond>
void generate(Is<CheckStart<Subject, IfBeyond>>, StepWriter& step) {
    check_start(step);
}

inline void generate(Is<CheckDivisor>, StepWriter& step) { check_each(step, "a[i] == 0"); }
inline void generate(Is<CheckRate>, StepWriter& step) { check_each(step, "!(*a >= 0 && *a < 1)"); }

// Moving elements.

template <int... Axes>
void generate(Is<Transpose<Axes...>>, StepWriter& step) {
    transpose(step, std::array{Axes...});
}

template <int Axis, bool Checked>
void generate(Is<Slice<Axis, Checked>>, StepWriter& step) {
    slice(step, Axis, Checked);
}

template <int Axis, bool Checked>
void generate(Is<Unslice<Axis, Checked>>, StepWriter& step) {
    unslice(step, Axis, Checked);
}

template <int Axis>
void generate(Is<DynamicSlice<Axis>>, StepWriter& step) {
    slice(step, Axis, false);
}

template <int Axis>
void generate(Is<UpdateSlice<Axis>>, StepWriter& step) {
    update_slice(step, Axis);
}

inline void generate(Is<Scatter>, StepWriter& step) { scatter(step); }

template <int Axis>
void generate(Is<Concat<Axis>>, StepWriter& step) {
    concat(step, Axis);
}

template <Index Dilation>
void generate(Is<WithHistory<Dilation>>, StepWriter& step) {
    concat(step, 1);
}

template <bool Side>
void generate(Is<Choose<Side>>, StepWriter& step) {
    choose(step, Side);
}

template <int Axis>
void generate(Is<Gather<Axis>>, StepWriter& step) {
    gather(step, Axis);
}

template <int Axis>
void generate(Is<ScatterAdd<Axis>>, StepWriter& step) {
    scatter_add(step, Axis);
}

inline void generate(Is<Lookup>, StepWriter& step) { gather(step, 0); }
inline void generate(Is<LookupGradient>, StepWriter& step) { scatter_add(step, 0); }

/// These two always run on one side, so their table need not be the CPU's.
inline void generate(Is<HashPositions>, StepWriter& step) {
    sort_positions(step, step.operand(0), step.result());
}
inline void generate(Is<FirstPositions>, StepWriter& step) { first_positions(step); }

// Writes of rows.

inline void generate(Is<AssignRows>, StepWriter& step) { write_rows(step, Assign::device_code); }
inline void generate(Is<AddToRows>, StepWriter& step) { write_rows(step, AssignAdd::device_code); }
inline void generate(Is<SubtractFromRows>, StepWriter& step) {
    write_rows(step, AssignSub::device_code);
}

template <HasGenerator Op, Name Tag>
void generate(Is<Tagged<Op, Tag>>, StepWriter& step) {
    generate(Is<Op>{}, step);
}

template <HasGenerator Op>
void generate(Is<Conditional<Op>>, StepWriter& step) {
    generate(Is<Op>{}, step);
}

// Random draws.

inline void generate(Is<RandomUniform>, StepWriter& step) { random_uniform(step); }
inline void generate(Is<RandomIntegers>, StepWriter& step) { random_integers(step); }
inline void generate(Is<RandomNormal>, StepWriter& step) { random_normal(step, false); }
inline void generate(Is<TruncatedNormal>, StepWriter& step) { random_normal(step, true); }

template <class Op>
void generate_for(StepWriter& step) {
    generate(Is<Op>{}, step);
}

template <class Op>
inline constexpr DeviceOp device_op = [] {
    DeviceOp op{type_hash<Op>};
    if constexpr (requires { Op::device_code; }) op.formula = {Op::device_code, Op::device_code};
    if constexpr (requires { Op::integer_device_code; })
        op.formula.for_integers = Op::integer_device_code;
    if constexpr (HasGenerator<Op>) op.generate = &generate_for<Op>;
    return op;
}();

/// All that the device's side of a call needs to know of its plan.
template <class Plan>
PlanIr read_plan() {
    static constexpr auto ops = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<const DeviceOp*, sizeof...(I)>{
            &device_op<OpOf<Plan::table.instructions.at[I].node->id>>...};
    }(std::make_index_sequence<Plan::table.first_fetch>{});
    return PlanReader(Plan::table, ops, type_hash<OnHost>).plan;
}

}  // namespace weft::detail::gpu
