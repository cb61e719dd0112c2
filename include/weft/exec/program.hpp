#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/exec/recipe.hpp>

// A deep model has hundreds of steps but few kinds of them. Only the first step of each kind is
// turned into code; the others call that code with their own addresses.

namespace weft::detail {

/// Steps are handled in batches: Clang limits both the length of a fold and the work in one
/// constant evaluation.
inline constexpr int steps_per_batch = 64;

template <class Plan, int Batch>
struct StepBatch {
    static constexpr int first = Batch * steps_per_batch;
    static constexpr int count = std::min(steps_per_batch, Plan::table.steps.size - first);

    struct Summary {
        Hash codes[steps_per_batch]{};
        int first_port[steps_per_batch]{};
        Bounded<int, static_cast<std::size_t>(count) * Recipe::capacity> ports;
    };

    static constexpr Summary summary = [] {
        Summary all;
        for (int i = 0; i < count; ++i) {
            const RecipeWriter writer(Plan::table, Plan::table.steps.at[first + i].row);
            all.codes[i] = writer.recipe.code;
            all.first_port[i] = all.ports.size;
            for (int p = 0; p < writer.recipe.ports.size; ++p)
                all.ports.push(writer.recipe.ports.at[p]);
        }
        return all;
    }();

    /// The only part that reaches the binary.
    static constexpr auto ports = [] {
        std::array<int, summary.ports.size> used{};
        std::copy_n(summary.ports.at, used.size(), used.begin());
        return used;
    }();
};

template <class Plan>
struct Program {
    static constexpr int step_count = Plan::table.steps.size;
    static constexpr int batch_count = (step_count + steps_per_batch - 1) / steps_per_batch;

    /// For each step, the last row of the first step with the same code.
    static constexpr auto exemplars = []<int... Batch>(std::integer_sequence<int, Batch...>) {
        const Hash* const codes[] = {StepBatch<Plan, Batch>::summary.codes..., nullptr};
        std::array<int, step_count> rows{};
        HashMap first_with;
        int step = 0;
        for (int& row : rows) {
            const Hash code = codes[step / steps_per_batch][step % steps_per_batch];
            if (first_with.find(code) == none) first_with.set(code, Plan::table.steps.at[step].row);
            row = first_with.find(code);
            ++step;
        }
        return rows;
    }(std::make_integer_sequence<int, batch_count>{});
};

}  // namespace weft::detail
