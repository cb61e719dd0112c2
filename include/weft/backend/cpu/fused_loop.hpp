#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/broadcast.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/view.hpp>

// A chain of elementwise ops as one loop. The chain is a list of operations, each of which gives
// one register of values and refers to earlier ones by position. Its type names ops and a shape
// but no node, so all the blocks of a model share one copy of its code.

namespace weft::detail::inline WEFT_TARGET::kernels {

/// What an operation may know: where the loop is, and the values so far.
template <class S, int Split, int N, class Count, class Sums>
struct Cursor {
    static constexpr int lanes = N;
    static constexpr Axes column_axes = axes_between(Split, S::rank);

    const Extents<S>& extents;
    void* const* ports;
    Index row;
    Index column;
    Count count;
    Sums sums;

    template <Axes Varying>
    [[nodiscard, gnu::always_inline]] Index offset() const noexcept {
        const Index outer = broadcast_index<Varying, Split>(extents, row);
        if constexpr ((Varying & column_axes) == 0) return outer;
        return outer * extents.template count<Split>() + column;
    }
};

/// The value of the operation at `Position`.
template <int Position, class L>
struct LoopValue {
    L lanes;
};

/// All of a loop's values. An operation takes no more of this type than it needs, and
/// `lanes_at` none, so that different loops share their instantiations.
struct AnyLoopValues {};
template <class... Each>
struct LoopValues : AnyLoopValues, Each... {};

template <int Position, class L>
[[gnu::always_inline]] inline L lanes_at(const LoopValue<Position, L>& value) noexcept {
    return value.lanes;
}

template <class T>
struct Operation {
    using Element = Computed<T>;
    static constexpr Axes varying = 0;
    static constexpr Cycles cost = 0;

    template <Axes All>
    static void fetch_early(void* const*, Index) noexcept {}
};

template <class T, int Port, Axes Varying>
struct Load : Operation<T> {
    static constexpr Axes varying = Varying;
    static constexpr Cycles cost = Varying == 0 ? 0 : access_cost;

    /// An operand that is broadcast is reused, and so in cache already.
    template <Axes All>
    [[gnu::always_inline]] static void fetch_early([[maybe_unused]] void* const* ports,
                                                   [[maybe_unused]] Index position) noexcept {
        if constexpr (Varying == All) prefetch(static_cast<const T*>(ports[Port]) + position);
    }

    template <class At>
    [[gnu::always_inline]] static auto run(const At& at, const AnyLoopValues&) noexcept {
        const T* source = static_cast<const T*>(at.ports[Port]) + at.template offset<Varying>();
        if constexpr ((Varying & At::column_axes) == 0) {
            return Lanes<Computed<T>, At::lanes>(static_cast<Computed<T>>(*source));
        } else {
            return load_computed<At::lanes>(source, at.count);
        }
    }
};

/// `Number::value` in every lane.
template <class T, class Number>
struct Splat : Operation<T> {
    template <class At>
    [[gnu::always_inline]] static auto run(const At&, const AnyLoopValues&) noexcept {
        return Lanes<T, At::lanes>(Number::value);
    }
};

/// The finished sums of the product whose epilogue this loop is.
template <class T>
struct GemmSums : Operation<T> {
    [[gnu::always_inline]] static auto run(const auto& at, const AnyLoopValues&) noexcept {
        return at.sums;
    }
};

template <class T, class Op, int... Arguments>
struct Apply : Operation<T> {
    static constexpr Cycles cost = cost_of<Op>;

    [[gnu::always_inline]] static auto run([[maybe_unused]] const auto& at,
                                           const auto& values) noexcept {
        if constexpr (requires { Op::skips_empty_lanes; }) {
            return Op::apply_to_first(at.count, lanes_at<Arguments>(values)...);
        } else if constexpr (Half<T>) {
            return round_to<T>(Op::apply(lanes_at<Arguments>(values)...));
        } else {
            return Op::apply(lanes_at<Arguments>(values)...);
        }
    }
};

template <class T, int Port, int Argument>
struct Store : Operation<T> {
    static constexpr Cycles cost = access_cost;

    template <class At, class L>
    [[gnu::always_inline]] static L run(const At& at,
                                        const LoopValue<Argument, L>& stored) noexcept {
        const L value = stored.lanes;
        store_computed(value, static_cast<T*>(at.ports[Port]) + at.template offset<~Axes{0}>(),
                       at.count);
        return value;
    }
};

/// Runs over shape `S` as rows of columns, which are the axes from `Split` on. A load must vary
/// along all of those or none.
template <class S, int Split, std::size_t PortCount, class... Operations>
struct FusedLoop {
    using Shape = S;
    using Ports = std::make_index_sequence<PortCount>;

    Extents<S> extents;
    std::array<void*, PortCount> ports;

    /// One register's worth. This is also the epilogue that a product calls.
    template <class Sums, class Count>
    [[gnu::always_inline, gnu::flatten]] void operator()(Index row, Index column, Sums sums,
                                                         Count count) const noexcept {
        const Cursor<S, Split, Sums::size, Count, Sums> at{extents, ports.data(), row,
                                                           column,  count,        sums};
        execute<Sums::size>(at, std::index_sequence_for<Operations...>{});
    }

    /// Whether some operand is as large as the loop, and so is read only once.
    static constexpr bool reads_large_arrays =
        ((Operations::varying == varying_axes(S::dims, S::dims)) || ...);

    /// Whether no operand is a row or a column, so that row 0 may run on over all the others.
    static constexpr bool is_flat =
        ((Operations::varying == 0 || Operations::varying == varying_axes(S::dims, S::dims)) &&
         ...);

    /// A product calls this ahead of a position. Its tiles walk memory in an order that the
    /// hardware does not foresee.
    [[gnu::always_inline]] void prefetch(Index row, Index column) const noexcept {
        const Index position = row * extents.template count<Split>() + column;
        constexpr Axes all = varying_axes(S::dims, S::dims);
        (Operations::template fetch_early<all>(ports.data(), position), ...);
    }

    static constexpr Cycles cycles(const Extents<S>& sizes) noexcept {
        // Instructions of different kinds overlap, about two at a time.
        constexpr Cycles each = ((Operations::cost + ...) + 1) / 2;
        return sizes.template count<0, Split>() *
               registers_for(sizes.template count<Split>(), widest) * each;
    }

    /// The loop, or a part of it, where there is no product. The copy lets the ports stay in
    /// registers. Passing it by value would stall a short loop, on its way through the stack.
    template <class Share>
    friend void run_loop(const FusedLoop& shared, Share share) noexcept {
        const FusedLoop loop = shared;
        constexpr bool is_scalar = std::is_same_v<Columns, Fixed<1>>;
        constexpr int lanes = is_scalar ? 1 : register_bytes / widest;
        const auto columns = loop.extents.template count<Split>();
        const auto rows = loop.extents.template count<0, Split>();
        Index row = 0;
        const auto visit = [&](Index column, auto count) {
            loop(row, column, Lanes<bool, lanes>{}, count);
        };
        if constexpr (std::is_same_v<Share, Part> && may_have_long_rows) {
            const bool by_rows = rows >= 8 * share.count;
            const Range own_rows = (by_rows ? share : Part{}).of(rows);
            const Range own_columns = (by_rows ? Part{} : share).of(columns, Index{alignment});
            for (row = own_rows.first; row < own_rows.end(); ++row) {
                for_each_vector<lanes>(columns, own_columns, visit);
            }
        } else {
            const auto own = share.of(rows);
            for (row = own.first; row < own.first + own.size; ++row)
                for_each_vector<lanes>(columns, visit);
        }
    }

private:
    using Columns = decltype(Extents<S>{}.template count<Split>());

    static constexpr int widest = std::max({int{sizeof(typename Operations::Element)}...});

    /// Short rows are never cut, so their loops keep a fixed length.
    static constexpr bool may_have_long_rows = [] {
        if constexpr (is_fixed<Columns>) return Columns::value >= 1024;
        return true;
    }();

    template <int N, std::size_t... I>
    [[gnu::always_inline]] static void execute(const auto& at, std::index_sequence<I...>) noexcept {
        LoopValues<LoopValue<I, Lanes<typename Operations::Element, N>>...> values;
        ((static_cast<LoopValue<I, Lanes<typename Operations::Element, N>>&>(values).lanes =
              Operations::run(at, values)),
         ...);
    }
};

/// The first axis of the longest run at the end of `S` that can be walked as one.
template <class S, class... Operations>
constexpr int widest_split() noexcept {
    const Axes all = varying_axes(S::dims, S::dims);
    for (int split = 0; split < S::rank; ++split) {
        const Axes columns = all & axes_between(split, S::rank);
        bool uniform = true;
        for (const Axes varying : {Operations::varying...}) {
            uniform = uniform && ((varying & columns) == 0 || (varying & columns) == columns);
        }
        if (uniform) return split;
    }
    return 0;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
