#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/backend/cpu/row_lanes.hpp>
#include <weft/core/status.hpp>
#include <weft/frozen/scalar/program.hpp>
#include <weft/graph/tuple.hpp>

// The op that runs a scalar program. A `bool` is a real there, 0 or 1.

namespace weft::detail::frozen::scalar {

/// The op of node `Id`, on the first of four values.
template <Hash Id, class Operands = typename DefinitionOf<Id>::Operands,
          class = std::make_index_sequence<Operands::size()>>
struct Apply;

template <Hash Id, class... Operand, std::size_t... I>
struct Apply<Id, List<Operand...>, std::index_sequence<I...>> {
    template <class V>
    [[gnu::always_inline]] static V run(V a, V b, V c, V d) noexcept {
        const V given[] = {a, b, c, d};
        using T = typename V::Element;
        if constexpr (requires { OpOf<Id>::skips_empty_lanes; }) {
            return kernels::convert<T>(OpOf<Id>::apply_to_first(
                Fixed<V::size>{}, kernels::convert<typename Operand::Element>(given[I])...));
        } else {
            return kernels::convert<T>(
                OpOf<Id>::apply(kernels::convert<typename Operand::Element>(given[I])...));
        }
    }
};

/// Equal codes share one instantiation, so an instruction costs a compiler only a call.
template <class Source, class V, int TheCode, int Lanes, class Raw = typename V::Raw>
[[gnu::always_inline]] inline Raw execute([[maybe_unused]] typename V::Element* const* views,
                                          [[maybe_unused]] Index offset,
                                          [[maybe_unused]] std::uint64_t bits, Raw a, Raw b,
                                          [[maybe_unused]] Raw c, [[maybe_unused]] Raw d) noexcept {
    using T = typename V::Element;
    if constexpr (TheCode == constant) {
        return V(from_bits<T>(bits)).raw;
    } else if constexpr (TheCode == unit) {
        T numbers[std::size_t{V::size}]{};
        numbers[bits] = 1;
        return V::load(numbers, Fixed<V::size>{}).raw;
    } else if constexpr (TheCode == spread) {
        return V(V::from_raw(a)[static_cast<int>(bits)]).raw;
    } else if constexpr (TheCode == load || TheCode == store) {
        constexpr Fixed<Source::is_one_row ? 1 : V::size> width;
        T* const place = views[static_cast<std::uint16_t>(bits >> 32U)] + offset +
                         width * static_cast<std::uint32_t>(bits);
        if constexpr (TheCode == load) {
            return (width == 1 ? V(*place) : V::load(place, width)).raw;
        } else if constexpr (width * Lanes == 1) {
            *place = V::from_raw(a)[static_cast<int>(bits >> lane_shift)];
        } else {
            V::from_raw(a).store(place, Fixed<width * Lanes>{});
        }
        return a;
    } else if constexpr (TheCode == add) {
        return (V::from_raw(a) + V::from_raw(b)).raw;
    } else if constexpr (TheCode == multiply) {
        return (V::from_raw(a) * V::from_raw(b)).raw;
    } else if constexpr (Source::is_one_row && Lanes == 0) {
        // An op such as `pow` costs as much again for each lane.
        using One = kernels::Single<T>;
        const auto first = [](Raw all) WEFT_INLINE { return One(V::from_raw(all)[0]); };
        return V(Apply<Source::graph.entries[TheCode].node->id>::run(first(a), first(b), first(c),
                                                                     first(d))[0])
            .raw;
    } else {
        return Apply<Source::graph.entries[TheCode].node->id>::run(V::from_raw(a), V::from_raw(b),
                                                                   V::from_raw(c), V::from_raw(d))
            .raw;
    }
}

/// `Source` has the `graph`, its `region` and the `code`. The results come before the operands.
template <class Source>
struct ScalarCode : OpBase {
    static constexpr std::string_view name = "scalar_code";
    static constexpr Role role = Role::tuple;

    template <std::size_t... Used, class First, class... View>
    static Status run(std::index_sequence<Used...>, First first, View... others) noexcept {
        using T = typename First::Element;
        T* const given[] = {first.data, const_cast<T*>(others.data)...};
        // A plan leaves out a result of which it needs only the sizes.
        std::array<T*, outputs + region.inputs.count> data{};
        T* const* next = given;
        ((data[Used] = *next++), ...);
        std::copy_n(next, region.inputs.count, data.data() + outputs);

        if constexpr (Source::is_one_row) {
            if (region.is_batched && first.count() == 0) return {};
            T unused[sizeof...(Used) < outputs ? region.most_elements : 1];
            if (sizeof...(Used) < outputs)
                std::replace(data.begin(), data.end(), static_cast<T*>(nullptr), +unused);
            compute<kernels::Lanes<T, Source::lanes>>(data, Positions{});
        } else {
            run_in_lanes(data.data(), first.template extent<0>(),
                         std::make_index_sequence<outputs + region.inputs.count>{});
        }
        return {};
    }

private:
    static constexpr const auto& region = Source::region;
    static constexpr const auto& code = Source::code;

    /// Short code waits on its own chains of instructions, so two registers of rows take turns.
    static constexpr int groups = !Source::is_one_row && code.size <= 512 ? 2 : 1;

    using Positions = std::make_integer_sequence<int, code.size * groups>;
    static constexpr std::size_t outputs = region.outputs.count;

    static constexpr const auto& info(std::size_t view) noexcept {
        if (view < outputs) return region.at[region.outputs.at[view]];
        return region.at[region.inputs.at[view - outputs]];
    }

    static constexpr Index elements_before(std::size_t view) noexcept {
        Index total = 0;
        for (std::size_t v = 0; v != view; ++v) total += info(v).count;
        return total;
    }

    template <class T, std::size_t... V>
    static void run_in_lanes(T* const* data, Index rows, std::index_sequence<V...>) noexcept {
        constexpr Index side = kernels::lanes_of<T>;
        constexpr Index group_size = elements_before(sizeof...(V)) * side;
        alignas(alignment) T memory[std::size_t{group_size * groups}];
        const std::array lanes{memory + Fixed<elements_before(V) * side>{}...};
        for (Index row = 0; row < rows; row += side * groups) {
            for (Index g = 0; g < groups; ++g) {
                // A group beyond the end repeats the last row.
                const Index first = std::min(row + g * side, rows - 1);
                (take<V>(data[V], first, std::min(side, rows - first), row == 0,
                         lanes[V] + g * group_size),
                 ...);
            }
            compute<kernels::Register<T>, group_size>(lanes, Positions{});
            for (Index g = 0, first = row; g < groups && first < rows; ++g, first += side)
                (give<V>(lanes[V] + g * group_size, first, std::min(side, rows - first), data[V]),
                 ...);
        }
    }

    template <std::size_t V, class T>
    static void take([[maybe_unused]] const T* rows, [[maybe_unused]] Index first,
                     [[maybe_unused]] Index count, [[maybe_unused]] bool is_start,
                     [[maybe_unused]] T* lanes) noexcept {
        if constexpr (V >= outputs) {
            constexpr Index stride = info(V).has_rows ? info(V).count : 0;
            if (stride > 0 || is_start)
                kernels::rows_to_lanes<info(V).count>(rows + first * stride, stride, count, lanes);
        }
    }

    template <std::size_t V, class T>
    static void give([[maybe_unused]] const T* lanes, [[maybe_unused]] Index first,
                     [[maybe_unused]] Index count, [[maybe_unused]] T* rows) noexcept {
        if constexpr (V < outputs) {
            constexpr Index width = info(V).count;
            if (rows != nullptr) kernels::lanes_to_rows<width>(lanes, count, rows + first * width);
        }
    }

    /// Every index is a constant, so a compiler keeps `values` in registers as far as they go.
    template <class V, Index GroupSize = 0, std::size_t Views, int... I>
    [[gnu::noinline]] static void compute(const std::array<typename V::Element*, Views> views,
                                          std::integer_sequence<int, I...>) noexcept {
        typename V::Raw values[sizeof...(I)];
        std::fill_n(values, groups, V{}.raw);
        [[maybe_unused]] const bool in_order[] = {
            (values[I] = execute<Source, V, code.at[I / groups].code, code.at[I / groups].lanes>(
                 views.data(), I % groups * GroupSize, code.at[I / groups].bits,
                 values[code.at[I / groups].a * groups + I % groups],
                 values[code.at[I / groups].b * groups + I % groups],
                 values[code.at[I / groups].c * groups + I % groups],
                 values[code.at[I / groups].d * groups + I % groups]),
             true)...};
    }
};

}  // namespace weft::detail::frozen::scalar
