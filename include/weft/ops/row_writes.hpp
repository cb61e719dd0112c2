#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/graph/write.hpp>

// Writes to some rows of a variable, at a cost that does not depend on how many it has. The
// operands are the variable, a vector of row numbers and a row of values for each. A negative
// number is skipped, and the others must have been checked.

namespace weft::detail {

template <Role TheRole, class Combine>
struct RowWrite : Write<TheRole> {
    template <class Values>
    static constexpr kernels::Cycles cycles(auto, auto, auto, Values values, auto...) noexcept {
        return kernels::registers_for(values.count(), sizeof(typename Values::Element)) * 3 *
               kernels::access_cost;
    }

    /// A further operand, a bool scalar, turns the write off where it is false.
    template <class Out>
    static void run(Out out, auto latest, auto rows, auto values, auto... enabled) noexcept {
        using Vector = kernels::Register<typename Out::Element>;
        // The two differ only if the plan had to stage this write, or chain it to another.
        if (out.data != latest.data) std::copy_n(latest.data, Index{out.count()}, out.data);
        if (!(*enabled.data && ...)) return;

        const auto width = out.template count<1>();
        for (Index i = 0; i < rows.count(); ++i) {
            if (rows.data[i] < 0) continue;
            auto* const to = out.data + rows.data[i] * width;
            const auto* const from = values.data + i * width;
            kernels::for_each_vector<Vector::size>(width, [&](Index at, auto count) {
                Combine::apply(Vector::load(to + at, count), Vector::load(from + at, count))
                    .store(to + at, count);
            });
        }
    }
};

struct Replace {
    static constexpr auto apply(auto, auto value) noexcept { return value; }
};

struct AssignRows : RowWrite<Role::assign_rows, Replace> {
    static constexpr std::string_view name = "assign_rows";
};

struct AddToRows : RowWrite<Role::accumulate_rows, AssignAdd> {
    static constexpr std::string_view name = "assign_add_rows";
};

struct SubtractFromRows : RowWrite<Role::accumulate_rows, AssignSub> {
    static constexpr std::string_view name = "assign_sub_rows";
};

}  // namespace weft::detail
