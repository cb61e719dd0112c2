#pragma once

#include <array>
#include <cstddef>

#include <weft/exec/execution.hpp>
#include <weft/exec/program.hpp>
#include <weft/plan/precedence.hpp>

namespace weft::detail {

/// What a pool must know of a plan. It reaches the binary only if the plan may use one.
template <class Plan>
class TaskGraphOf {
    using TheProgram = Program<Plan>;

    static constexpr auto precedences = find_precedences(Plan::table);
    static constexpr auto order = first_of<TheProgram::step_count>(precedences.steps);
    static constexpr auto followers =
        first_of<precedences.followers.size>(precedences.followers.at);
    static constexpr auto kinds = first_of<TheProgram::step_count>(step_kinds<Plan>.of_step);

public:
    static constexpr TaskGraph value{order.data(), followers.data(), kinds.data(),
                                     TheProgram::cost_models.data(), TheProgram::scratch_bytes};
};

}  // namespace weft::detail
