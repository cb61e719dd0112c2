#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/integer_conv.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/ops/conv.hpp>
#include <weft/ops/pad.hpp>

// Arithmetic on quantized values. A byte `q` stands for `(q - zero_point) * scale`.

namespace weft {
namespace detail {

template <class T>
concept Byte = Integer<T> && sizeof(T) == 1;

/// Adding this rounds a small float to an integer, which it leaves in the low bits.
inline constexpr float rounder = kernels::exponential::Constants<float>::rounder;

/// `rounder` more than the whole steps from a zero point, which stop at the ends of `T`.
template <class T, class L>
[[gnu::always_inline]] inline L rounded_steps(L steps, L zero_point) noexcept {
    using Limits = std::numeric_limits<T>;
    const L low = kernels::hidden(L(Limits::min()) - zero_point);
    const L high = kernels::hidden(L(Limits::max()) - zero_point);
    return kernels::first_if_beyond<false>(kernels::first_if_beyond<true>(steps, low), high) +
           L(rounder);
}

/// Rounds `a`, adds the zero point `b`, and cuts the sum off at the ends of `T`.
template <class T>
struct Saturate : WithoutGradient<"quantize", Domain::reals> {
    static constexpr int cost = 6;
    static constexpr std::string_view device_code = std::is_signed_v<T>
                                                        ? "fmin(fmax(rint(a) + b, -128.f), 127.f)"
                                                        : "fmin(fmax(rint(a) + b, 0.f), 255.f)";

    template <int N>
    static auto apply(kernels::Lanes<float, N> a, kernels::Lanes<float, N> zero_point) noexcept {
        const auto bits = kernels::to_bits(rounded_steps<T>(a, zero_point));
        return kernels::convert<T>(kernels::Lanes<int, N>::from_raw(bits) +
                                   kernels::convert_unchecked<int>(zero_point));
    }
};

/// The same less the zero point, and still a float.
template <class T>
struct SaturateSteps : WithoutGradient<"quantize", Domain::reals> {
    static constexpr int cost = 4;
    static constexpr std::string_view device_code =
        std::is_signed_v<T> ? "fmin(fmax(rint(a) + b, -128.f), 127.f) - b"
                            : "fmin(fmax(rint(a) + b, 0.f), 255.f) - b";

    template <class L>
    static L apply(L a, L zero_point) noexcept {
        return rounded_steps<T>(a, zero_point) - L(rounder);
    }
};

template <template <class> class Op, class T, class Steps>
constexpr auto saturated(Steps steps, auto zero_point) noexcept {
    constexpr bool valid = Byte<T> && std::same_as<typename Steps::Element, float>;
    static_assert(detail::holds<(valid || is_poisoned<Steps>)>,
                  "weft: quantize converts float to int8_t or uint8_t");
    if constexpr (valid) {
        return elementwise<Op<T>>(steps, cast<float>(zero_point));
    } else {
        return Poison<float, typename Steps::Shape>{};
    }
}

/// The sum of each column of [..., columns], less its zero points.
struct ColumnSums : OpBase {
    static constexpr std::string_view name = "column_sums";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto weights, auto zero_points) noexcept {
        std::fill(out.begin(), out.end(), 0);
        for (Index at = 0; at < weights.count(); at += out.count()) {
            for (Index j = 0; j < out.count(); ++j) out[j] += weights[at + j] - zero_points[j];
        }
    }
};

/// From weights, their zero points and that of the inputs. A frozen model does it only once.
template <kernels::conv::Weights W>
struct PackBytes : OpBase {
    static constexpr std::string_view name = "pack_bytes";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto weights, auto zero_points, auto input_zero) noexcept {
        kernels::IntegerConvolution<W>::pack(weights.data, zero_points.data, *input_zero.data,
                                             out.data);
    }
};

/// Operand 1 comes from `PackBytes`.
template <class Sliding, kernels::conv::Weights W>
struct IntegerConv : OpBase {
    static constexpr std::string_view name = W.taps == 1 ? "integer_matmul" : "integer_conv";
    static constexpr Role role = Role::gemm;

    template <class A, bool, class Packed, bool>
    struct Kernel {
        using Code = kernels::IntegerConvolution<W>;
        static constexpr Index scratch_bytes = Code::scratch_bytes;
        static constexpr int last = A::Shape::rank - 1;

        static constexpr kernels::Cycles cycles(const auto& out, const A&, const Packed&) noexcept {
            return Code::cycles(out.template count<0, last>());
        }

        static void run(const auto& out, const A& a, const Packed& w, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            Code::run(windows(a, out), a.data, w.data, scratch, epilogue, part);
        }

        static kernels::sliding::Windows windows(const A& a, const auto& out) noexcept {
            if constexpr (W.taps == 1 && Sliding::down.stride * Sliding::across.stride == 1) {
                const Index rows = a.template count<0, last>();
                return {1, {}, {.inputs = rows, .outputs = rows}};
            } else {
                return Sliding::between(a, out);
            }
        }
    };
};

/// A depthwise convolution of bytes less `Zero`, with float weights.
template <class Sliding, kernels::conv::Run R, int Zero>
struct DepthwiseOfBytes : OpBase {
    static constexpr std::string_view name = "integer_conv";
    static constexpr Role role = Role::gemm;

    template <class A, bool, class W, bool>
    struct Kernel {
        static constexpr Index channels = W::Shape::dims.from_back(0).size();
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto& out, const A&, const W&) noexcept {
            return kernels::registers_for(out.count(), sizeof(float)) * Sliding::taps;
        }

        template <class Epilogue>
        static void run(const auto& out, const A& a, const W& w, void*, const Epilogue& epilogue,
                        kernels::Part part) noexcept {
            const kernels::gemm::ApplyEpilogue<float, Fixed<channels>, Epilogue> apply{
                &epilogue, out.template count<0, 3>()};
            kernels::conv::DepthwiseProduct<float, channels, R, typename A::Element, Zero>(
                Sliding::between(a, out), Direction::forward, a.data, w.data,
                kernels::gemm::Sink<float>(&apply))
                .run(part);
        }
    };
};

/// Converts floats that are known to be whole and to fit.
struct WholeToInt : WithoutGradient<"cast", Domain::reals> {
    static constexpr std::string_view device_code = "a";

    static constexpr auto apply(auto a) noexcept { return kernels::convert_unchecked<int>(a); }
};

/// Reports the first mistake in some quantized operands. The result's type says whether they fit.
template <class A, class B, class AZero, class BZero>
constexpr auto check_quantized() noexcept {
    constexpr bool is_known =
        !is_poisoned<A> && !is_poisoned<B> && !is_poisoned<AZero> && !is_poisoned<BZero>;
    constexpr bool are_bytes = Byte<typename A::Element> && Byte<typename B::Element> &&
                               std::same_as<typename A::Element, typename AZero::Element> &&
                               std::same_as<typename B::Element, typename BZero::Element>;
    static_assert(
        detail::holds<(!is_known || are_bytes)>,
        "weft: an integer product takes int8_t or uint8_t, each with a zero point of its type");
    constexpr bool fit =
        AZero::rank == 0 && broadcasts_to(dims_of<BZero>, {dims_of<B>.from_back(0)});
    static_assert(
        detail::holds<(!is_known || !are_bytes || fit), shape_text<typename AZero::Shape>,
                      shape_text<typename BZero::Shape>>,
        "weft: an integer product takes one zero point for its input, and for its weights "
        "one, or one for each column");
    return std::bool_constant<(is_known && are_bytes && fit)>{};
}

/// A zero point as a node. A literal takes the type of its operand.
template <class A, class Zero>
using ZeroPoint =
    AsNode<std::conditional_t<Adaptable<Zero>, typename A::Element, CommonElement<Zero>>, Zero>;

template <class Sliding, Index Groups, class S, class A, class B, class AZero>
constexpr auto integer_sums(A a, B b, AZero a_zero, auto b_zero) noexcept {
    constexpr auto sizes = conv_weights<typename B::Shape, Groups>;
    using Columns = Shape<Groups * sizes.outputs>;
    const auto b_zeros = stretch_to<Columns>(b_zero);
    if constexpr (record_of<AZero>.uniform.known) {
        using Bytes = Shape<kernels::IntegerConvolution<sizes>::packed_bytes>;
        return make_node<IntegerConv<Sliding, sizes>, int, S>(
            a, make_node<PackBytes<sizes>, std::uint8_t, Bytes>(b, b_zeros, a_zero));
    } else {
        // It may change from call to call, so it stays out of the packed weights.
        return integer_sums<Sliding, Groups, S>(a, b, ZerosLike<AZero>{}, b_zero) -
               cast<int>(a_zero) * make_node<ColumnSums, int, Columns>(b, b_zeros);
    }
}

}  // namespace detail

/// `a / scale`, rounded with halves going to the even neighbour, plus `zero_point`, and cut off at
/// the ends of `T`, which is `int8_t` or `uint8_t`. A NaN gives the lowest value. `a` and `scale`
/// are `float`, and all three broadcast.
template <class T, class A, class Scale, class Zero>
constexpr auto quantize(A a, Scale scale, Zero zero_point) noexcept {
    return detail::saturated<detail::Saturate, T>(detail::operand(a) / scale, zero_point);
}

/// The `float` that `quantize`'s byte stands for. It has no gradient.
template <class T, class A, class Scale, class Zero>
constexpr auto fake_quantize(A a, Scale scale, Zero zero_point) noexcept {
    return detail::saturated<detail::SaturateSteps, T>(detail::operand(a) / scale, zero_point) *
           scale;
}

/// `matmul(a - a_zero, b - b_zero)` of bytes, as `int`s. No sum saturates. It wraps where it does
/// not fit, which takes over 33,000 terms. `b` is a matrix of static size, `a_zero` a scalar, and
/// `b_zero` a scalar or one for each column.
template <class A, class B, class AZero = detail::ZeroFill, class BZero = detail::ZeroFill>
constexpr auto integer_matmul(A a, B b, AZero = {}, BZero = {}) noexcept {
    using In = decltype(detail::operand(a));
    using W = decltype(detail::operand(b));
    using InZero = detail::ZeroPoint<In, AZero>;
    using WZero = detail::ZeroPoint<W, BZero>;
    constexpr const detail::Dims& dims = W::Shape::dims;
    constexpr bool sound = decltype(detail::check_quantized<In, W, InZero, WZero>())::value;
    constexpr bool fits = In::rank > 0 && W::rank == 2 && dims.dynamic_count() == 0 &&
                          dims.static_size() > 0 && In::Shape::dims.from_back(0) == dims[0];
    static_assert(detail::holds<(!sound || fits), detail::shape_text<typename In::Shape>,
                                detail::shape_text<typename W::Shape>>,
                  "weft: integer_matmul needs a static matrix on the right, with as many rows as "
                  "the left has columns");
    if constexpr (sound && fits) {
        using Tap = typename detail::SlidesOf<detail::WindowAxis{}, detail::WindowAxis{}>::Type;
        using S = detail::ShapeFrom<In::Shape::dims.with(In::rank - 1, dims[1])>;
        return detail::integer_sums<Tap, 1, S>(In{}, W{}, InZero{}, WZero{});
    } else {
        return detail::Poison<int, typename In::Shape>{};
    }
}

/// The same for `conv2d`, with its options. Padding stands for a real zero.
template <class A, class Kernel, class AZero, class KernelZero, class... Options>
constexpr auto integer_conv2d(A a, Kernel kernel, AZero, KernelZero, Options... options) noexcept {
    using namespace detail;
    using In = decltype(operand(a));
    using W = decltype(operand(kernel));
    constexpr ZeroPoint<In, AZero> in_zero;
    constexpr ZeroPoint<W, KernelZero> w_zero;
    constexpr bool sound =
        decltype(check_quantized<In, W, ZeroPoint<In, AZero>, ZeroPoint<W, KernelZero>>())::value;
    constexpr WindowRule rule =
        conv_rule<ConvKind::plain, 2, typename In::Shape, typename W::Shape, Options...>;
    check_windows<sound ? rule.problem : WindowProblem::fits, typename In::Shape,
                  typename W::Shape>();

    constexpr bool is_static = is_static_shape<typename W::Shape>;
    static_assert(
        detail::holds<(!sound || !rule.fits() || is_static), shape_text<typename W::Shape>>,
        "weft: integer_conv2d needs a kernel of static sizes");

    if constexpr (!sound || !rule.fits() || !is_static) {
        return Poison<int, ShapeFrom<rule.result>>{};
    } else if constexpr (constexpr auto sizes = conv_weights<typename W::Shape, rule.groups>;
                         rule.groups > 1 && sizes.inputs == 1 && sizes.taps <= 256) {
        // A depthwise sum has no terms to group. It is below 2^24, so a float holds it exactly.
        const auto weights = cast<float>(W{}) - cast<float>(w_zero);
        using Sliding = typename SlidesOf<rule.down(), rule.across()>::Type;
        constexpr auto run = kernels::conv::run_for(
            likely_windows<Sliding, Direction::forward, typename In::Shape>, Direction::forward);
        using Zero = ZeroPoint<In, AZero>;
        if constexpr (run.pixels > 0 && sizes.outputs == 1 && record_of<Zero>.uniform.known) {
            using Op = DepthwiseOfBytes<Sliding, run, uniform_value<Zero>>;
            return elementwise<WholeToInt>(
                make_node<Op, float, ShapeFrom<rule.result>>(In{}, weights));
        } else {
            return elementwise<WholeToInt>(
                conv2d(cast<float>(In{}) - cast<float>(in_zero), weights, options...));
        }
    } else {
        constexpr WindowAxis down = rule.down();
        constexpr WindowAxis across = rule.across();
        const auto padded_input = pad<1, down.before, down.after>(
            pad<2, across.before, across.after>(In{}, in_zero), in_zero);
        using Sliding =
            typename SlidesOf<WindowAxis{down.window, down.stride, down.dilation},
                              WindowAxis{across.window, across.stride, across.dilation}>::Type;
        return integer_sums<Sliding, rule.groups, ShapeFrom<rule.result>>(padded_input, W{},
                                                                          in_zero, w_zero);
    }
}

}  // namespace weft
