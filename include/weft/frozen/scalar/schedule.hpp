#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/frozen/scalar/program.hpp>
#include <weft/graph/containers.hpp>

namespace weft::detail::frozen::scalar {

/// Consecutive elements of one of the outputs, in consecutive lanes.
struct Result {
    int value;
    int count;
    std::uint64_t address;

    /// Takes in the next element, if one store can write both from a register of so many lanes.
    constexpr bool extend(int symbol, std::uint64_t next, int lanes) noexcept {
        const bool is_from_front = value < 2 * lane_step;
        const int wanted = value < lane_step ? value : value + count * lane_step;
        if (!is_from_front || symbol != wanted || count == lanes ||
            next != address + static_cast<std::uint64_t>(count))
            return false;
        ++count;
        return true;
    }
};

/// The instructions that some results need, and their stores. Depth first, few values are alive at
/// once. The results go in the order in which they were made, which for a Jacobian finishes one
/// direction before the next.
template <std::size_t Capacity>
struct Schedule {
    Instruction at[Capacity]{};
    int size = 0;

    constexpr Schedule(const Instruction* given, int count, std::span<Result> results) {
        std::sort(results.begin(), results.end(), [](const Result& a, const Result& b) {
            return a.value % lane_step < b.value % lane_step;
        });
        ConstexprVector<int> moved(count, none);
        ConstexprVector<int> path(count);
        int* const to = moved.at;
        at[to[0] = size++] = given[0];
        for (const Result& result : results) {
            const int value = result.value % lane_step;
            path.at[0] = value;
            for (int top = to[value] == none ? 0 : -1; top >= 0;) {
                const Instruction& own = given[path.at[top]];
                if (const int missing = first_missing(own, to); missing != none) {
                    path.at[++top] = missing;
                } else {
                    at[size] = {own.code,  to[own.a], to[own.b], to[own.c],
                                to[own.d], own.lanes, own.bits};
                    to[path.at[top--]] = size++;
                }
            }
            const auto lane = static_cast<std::uint64_t>(std::max(result.value / lane_step - 1, 0));
            at[size++] = {
                store, to[value], 0, 0, 0, result.count, result.address | lane << lane_shift};
        }
    }

private:
    static constexpr int first_missing(const Instruction& own, const int* moved) noexcept {
        if (moved[own.a] == none) return own.a;
        if (moved[own.b] == none) return own.b;
        if (moved[own.c] == none) return own.c;
        return moved[own.d] == none ? own.d : none;
    }
};

}  // namespace weft::detail::frozen::scalar
