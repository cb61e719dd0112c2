#pragma once

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <vector>

#include <weft/ops/maths.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/trigonometry.hpp>

// Discrete Fourier transforms, on Eigen's FFT. A complex value has a last axis of 2.

// Many projects copy only the folder Eigen/, and the rest of weft needs no more.
#if __has_include(<unsupported/Eigen/FFT>)
#include <unsupported/Eigen/FFT>

namespace weft {
namespace detail {

/// Eigen's transform of any other length writes to its plan, which threads share.
constexpr bool has_only_small_factors(Index length) noexcept {
    for (const Index factor : {2, 3, 5}) {
        while (length % factor == 0) length /= factor;
    }
    return length == 1;
}

/// Makes the plan on its first call, which allocates. It is never destroyed, so that a static
/// object's destructor may still run a graph.
template <class T, Index Length>
Eigen::FFT<T>& fourier_plan() noexcept {
    static auto* const plan = [] {
        auto* const made = new Eigen::FFT<T>;  // NOLINT(bugprone-unhandled-exception-at-new)
        std::vector<std::complex<T>> zeros(2 * std::size_t{Length});
        made->fwd(zeros.data(), zeros.data() + Length, Length);
        return made;
    }();
    return *plan;
}

/// It depends on nothing, so a frozen model makes the plan before its first call.
template <class T, Index Length>
struct PlanFourier : OpBase {
    static constexpr std::string_view name = "plan_fft";
    static constexpr Role role = Role::kernel;

    static void run(auto is_made) noexcept {
        fourier_plan<T, Length>();
        *is_made.data = true;
    }
};

template <class A>
constexpr auto complex_fft(A a) noexcept;

constexpr auto conjugate(auto a) noexcept {
    using T = typename decltype(a)::Element;
    return a * (1_w - 2_w * iota<2, T>());
}

struct Fourier : OpBase {
    static constexpr std::string_view name = "fft";
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 128;
    static constexpr bool is_divisible = true;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;

    template <class Out>
    static void run(Out out, auto in, auto /*plan*/, kernels::Part part) noexcept {
        using Complex = std::complex<typename Out::Element>;
        constexpr Index length = Out::Shape::dims.from_back(1).size();
        auto& plan = fourier_plan<typename Out::Element, length>();
        const kernels::Range rows = part.of(out.template count<0, Out::Shape::rank - 2>());
        for (Index at = rows.first * length; at < rows.end() * length; at += length) {
            plan.fwd(reinterpret_cast<Complex*>(out.data) + at,
                     reinterpret_cast<const Complex*>(in.data) + at, length);
        }
    }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return conjugate(complex_fft(conjugate(dy)));
    }
};

constexpr auto complex_product(auto a, auto b) noexcept {
    const auto times_i = concat<-1>(-slice<-1, 1>(a), slice<-1, 0, 1>(a));
    return a * slice<-1, 0, 1>(b) + times_i * slice<-1, 1>(b);
}

/// A transform of any length, as a convolution: see Bluestein, "A linear filtering approach to the
/// computation of discrete Fourier transform" (1970).
template <Index Length, class A>
constexpr auto chirp_transform(A a) noexcept {
    using T = typename A::Element;
    constexpr auto padded = static_cast<Index>(std::bit_ceil(2 * std::size_t{Length} - 1));
    const auto chirp = [](auto position) {
        const auto square = position * position;
        const auto within_turn = square - square / Literal<2 * Length>{} * Literal<2 * Length>{};
        const auto angle = cast<double>(within_turn) * Literal<std::numbers::pi / double{Length}>{};
        return cast<T>(stack<1>(cos(angle), -sin(angle)));
    };
    const auto weights = chirp(iota<Length, std::int64_t>());
    const auto around = iota<padded, std::int64_t>();
    const auto filter = complex_fft(conjugate(chirp(minimum(around, Literal<padded>{} - around))));
    const auto spectrum = complex_fft(pad<-2, 0, padded - Length>(complex_product(a, weights)));
    const auto sums = conjugate(complex_fft(conjugate(complex_product(spectrum, filter))));
    return complex_product(slice<-2, 0, Length>(sums), weights / Literal<padded>{});
}

template <class A>
constexpr auto complex_fft(A a) noexcept {
    using T = typename A::Element;
    constexpr Index length = dims_of<A>.from_back(1).size();
    if constexpr (length == 1) {
        return a;
    } else if constexpr (has_only_small_factors(length)) {
        return make_node<Fourier, T, typename A::Shape>(
            a, MakeNode<PlanFourier<Computed<T>, length>, bool, Shape<>>{});
    } else {
        return chirp_transform<length>(a);
    }
}

/// The operand of a transform, or a poison value after a failed check.
template <bool IsComplex, class A>
constexpr auto signal_operand(A a) noexcept {
    using In = decltype(operand_in<Domain::reals>(a));
    constexpr const Dims& dims = In::Shape::dims;
    constexpr bool valid =
        IsComplex ? In::rank >= 2 && dims.from_back(0) == 2 && dims.from_back(1).size() > 0
                  : In::rank >= 1 && In::rank < max_rank && dims.from_back(0).size() > 0;
    static_assert(
        detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
        "weft: a Fourier transform needs a static length on the last axis, or for complex "
        "values before a last axis of 2");
    if constexpr (valid) {
        return In{};
    } else {
        return Poison<typename In::Element,
                      std::conditional_t<IsComplex, ShapeOf<1, 2>, ShapeOf<1>>>{};
    }
}

}  // namespace detail

/// The discrete Fourier transform of complex values [..., length, 2], without scaling.
constexpr auto fft(auto a) noexcept { return detail::complex_fft(detail::signal_operand<true>(a)); }

/// The inverse of `fft`.
constexpr auto ifft(auto a) noexcept {
    using In = decltype(detail::signal_operand<true>(a));
    return detail::conjugate(fft(detail::conjugate(In{}))) /
           Literal<In::Shape::dims.from_back(1).size()>{};
}

/// The transform of real values [..., length], as [..., length / 2 + 1, 2]. The other frequencies
/// are the conjugates of these.
constexpr auto rfft(auto a) noexcept {
    using In = decltype(detail::signal_operand<false>(a));
    return slice<-2, 0, In::Shape::dims.from_back(0) / 2 + 1>(
        fft(pad<-1, 0, 1>(expand_dims<-1>(In{}))));
}

/// The inverse of `rfft`, which gives [..., Length].
template <detail::Index Length>
constexpr auto irfft(auto a) noexcept {
    using In = decltype(detail::signal_operand<true>(a));
    constexpr detail::Index kept = Length / 2 + 1;
    constexpr bool valid = Length > 0 && In::Shape::dims.from_back(1) == kept;
    static_assert(
        detail::holds<(valid || detail::is_poisoned<In>), detail::shape_text<typename In::Shape>>,
        "weft: irfft<n> takes n / 2 + 1 frequencies");
    if constexpr (valid) {
        // Each frequency that has a twin among the others counts twice.
        const auto at = iota<kept>();
        const auto twins = where(at == 0_w || 2_w * at == Literal<Length>{}, 1_w, 2_w);
        const auto weighted = In{} * expand_dims<1>(cast<typename In::Element>(twins));
        return squeeze<-1>(slice<-1, 0, 1>(ifft(pad<-2, 0, Length - kept>(weighted))));
    } else {
        return detail::Poison<typename In::Element, detail::ShapeOf<1>>{};
    }
}

}  // namespace weft

#endif
