#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/exec/guarded_step.hpp>
#include <weft/exec/recipe.hpp>
#include <weft/exec/step.hpp>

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

    struct Kinds {
        std::array<int, step_count> of_step{};
        std::array<int, step_count> exemplar{};  ///< Of each kind, the last row of its first step,
        std::array<int, step_count> uses{};      ///< and the number of its steps.
        std::size_t count = 0;
    };

    static constexpr Kinds kinds = []<int... Batch>(std::integer_sequence<int, Batch...>) {
        const Hash* const codes[] = {StepBatch<Plan, Batch>::summary.codes..., nullptr};
        Kinds all;
        HashMap known;
        int step = 0;
        for (int& kind : all.of_step) {
            const Hash code = codes[step / steps_per_batch][step % steps_per_batch];
            kind = known.find(code);
            if (kind == none) {
                kind = static_cast<int>(all.count);
                known.set(code, kind);
                all.exemplar[all.count++] = Plan::table.steps.at[step].row;
            }
            ++all.uses[static_cast<std::size_t>(kind)];
            ++step;
        }
        return all;
    }(std::make_integer_sequence<int, batch_count>{});

    template <std::size_t Kind>
    using Code = decltype(step_ending_at<Plan, kinds.exemplar[Kind]>());
};

}  // namespace weft::detail
