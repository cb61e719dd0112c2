#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/str_cat.hpp>
#include <weft/exec/numerics/step_values.hpp>
#include <weft/plan/fuse.hpp>

// Says which op of a step made a bad element. A fused loop stores none of its inner values, so this
// computes that one element again, op by op.

namespace weft::detail::numerics {

template <class = OnDemand>
class Explanation : StepValues<> {
public:
    /// Element `position` of what `made` stores is `value`. The step's operands are as before it.
    [[gnu::cold]] Explanation(const StepValues& step, const Instruction& made, Index position,
                              double value)
        : StepValues(step), culprit_(&made) {
        const Array stored = result(made);
        std::string place;
        for (int axis = stored.type->dims->rank - 1, back = 0; axis >= 0; --axis, ++back) {
            const Index size = stored.sizes[static_cast<std::size_t>(axis)];
            from_back_[back] = position % size;
            place =
                str_cat({axis > 0 ? ", " : " at [", position % size, back > 0 ? "" : "]", place});
            position /= size;
        }

        // Rounding may differ from the step's, and not every product can be computed again.
        const bool is_traced = is_elementwise(made.role) && recompute() && !is_finite(of(made));
        if (is_traced) {
            while (const Instruction* earlier = bad_source_of(*culprit_)) culprit_ = earlier;
            value = of(*culprit_);
        } else {
            culprit_ = leader();
        }
        text =
            str_cat({kind_of(*culprit_).op, is_traced ? "" : fused_ops(), " gave ", number(value),
                     place, ", from ", operands(is_traced && is_elementwise(culprit_->role))});
    }

    std::string text;

    /// The layer of the variable that the step writes, or else of the nearest one upstream.
    [[nodiscard, gnu::cold]] static std::string_view layer_of(const StepValues& step) {
        const PlanView& plan = step.plan();
        ConstexprVector<bool> seen(static_cast<int>(plan.instructions.size()));
        ConstexprVector<const Instruction*> queue;
        for (const Instruction* member = step.first(); member; member = step.next(member)) {
            if (member->commits != none)
                return layer_named(plan, step.variable_name(member->commits));
            queue.push(member);
        }
        for (int i = 0; i < queue.size; ++i) {
            const Instruction& instr = *queue.at[i];
            if (instr.role == Role::variable) return layer_named(plan, step.label_of(instr));
            for (const Edge& edge : step.edges_of(instr)) {
                if (is_argument(edge) && !std::exchange(seen.at[edge.instr], true))
                    queue.push(&step.at(edge.instr));
            }
        }
        return {};
    }

private:
    /// An optimizer's state, "adam/hidden/kernel/m", belongs to the layer "hidden".
    [[gnu::cold]] static std::string_view layer_named(const PlanView& plan,
                                                      std::string_view variable) {
        for (const std::string_view trained : plan.variables) {
            if (variable.find(str_cat({"/", trained, "/"})) != std::string_view::npos)
                variable = trained;
        }
        return variable.substr(0, variable.rfind('/'));
    }

    [[gnu::cold]] static std::string number(double value) {
        if (is_nan(value)) return "NaN";
        std::array<char, 32> digits{};
        std::snprintf(digits.data(), digits.size(), "%g", value);
        return digits.data();
    }

    /// Its kernel, if it has one.
    [[nodiscard]] const Instruction* leader() const noexcept {
        for (const Instruction* member = first(); member; member = next(member)) {
            if (!is_elementwise(member->role)) return member;
        }
        return first();
    }

    [[nodiscard, gnu::cold]] std::string fused_ops() const {
        std::string ops;
        for (const Instruction* member = first(); member; member = next(member)) {
            if (member != culprit_ && member->role == Role::elementwise)
                ops += str_cat(
                    {ops.empty() ? " or an op fused with it (" : ", ", kind_of(*member).op});
        }
        return ops.empty() ? ops : ops + ')';
    }

    /// The value of a member of the step.
    [[nodiscard]] double of(const Instruction& wanted) const noexcept {
        int position = 0;
        for (const Instruction* member = first(); member != &wanted; member = next(member))
            ++position;
        return values_[position];
    }

    /// The element of an operand that is broadcast to the bad one. A transposed operand has its
    /// last two axes swapped.
    [[nodiscard, gnu::cold]] double element(const Edge& edge, Index row, Index column) const {
        if (edge.use == Use::immediate) return immediate(edge);
        if (is_inside(edge)) return of(at(edge.instr));
        const Array array = operand(edge);
        const int rank = array.type->dims->rank;
        Index offset = 0;
        Index stride = 1;
        for (int turn = 0; turn < rank; ++turn) {
            const int back = edge.transposed && turn < 2 ? 1 - turn : turn;
            const Index size = array.sizes[static_cast<std::size_t>(rank - 1 - back)];
            const Index index = back == 0 ? column : back == 1 ? row : from_back_[back];
            offset += size == 1 ? 0 : index * stride;
            stride *= size;
        }
        return read(array, offset);
    }

    [[nodiscard]] double element(const Edge& edge) const {
        return element(edge, from_back_[1], from_back_[0]);
    }

    [[nodiscard, gnu::cold]] double dot_product(const Instruction& matmul) const {
        const Edge* const sides = edges_of(matmul).data();
        const Array left = operand(sides[0]);
        double sum = 0;
        for (Index k = 0; k < left.sizes[static_cast<std::size_t>(left.type->dims->rank - 1)]; ++k)
            sum += element(sides[0], from_back_[1], k) * element(sides[1], k, from_back_[0]);
        return left.type->element_bytes == sizeof(float) ? static_cast<float>(sum) : sum;
    }

    /// False if the step has a kernel that is no matrix product.
    [[gnu::cold]] bool recompute() {
        double* value = values_;
        for (const Instruction* member = first(); member; member = next(member), ++value) {
            if (kind_of(*member).shortcut == Shortcut::reads_transposed) {
                *value = dot_product(*member);
                continue;
            }
            if (!is_elementwise(member->role)) return false;
            double arguments[max_elementwise_operands]{};
            double* argument = arguments;
            for (const Edge& edge : edges_of(*member)) {
                if (is_argument(edge)) *argument++ = element(edge);
            }
            *value = member->role == Role::elementwise
                         ? plan().functions[member->function](arguments)
                         : arguments[0];
        }
        return true;
    }

    [[nodiscard, gnu::cold]] const Instruction* bad_source_of(const Instruction& member) const {
        for (const Edge& edge : edges_of(member)) {
            if (edge.use == Use::value && is_inside(edge) && !is_finite(element(edge)))
                return &at(edge.instr);
        }
        return nullptr;
    }

    /// Such as "variable 'w' = 0.5", or else "relu [32, 8] within 0 to 2".
    [[nodiscard, gnu::cold]] std::string operands(bool as_elements) const {
        std::string all;
        for (const Edge& edge : edges_of(*culprit_)) {
            if (!is_argument(edge) || (!as_elements && is_inside(edge))) continue;
            const std::string_view label = label_of(at(edge.instr));
            all += str_cat({all.empty() ? "" : " and ", kind_of(at(edge.instr)).op,
                            label.empty() ? "" : " '", label, label.empty() ? "" : "'"});
            all += as_elements || edge.use == Use::immediate ? " = " + number(element(edge))
                                                             : summary(operand(edge));
        }
        return all;
    }

    [[gnu::cold]] static std::string summary(const Array& array) {
        if (!array.type->is_floating) return {};
        Dims dims;
        for (int axis = 0; axis < array.type->dims->rank; ++axis)
            dims.push(array.sizes[static_cast<std::size_t>(axis)]);
        const Index bad = find_not_finite(array);
        if (bad != none) return str_cat({" ", to_string(dims), " with ", number(read(array, bad))});
        double least = array.count > 0 ? read(array, 0) : 0;
        double most = least;
        for (Index i = 0; i < array.count; ++i) {
            const double value = read(array, i);
            least = std::min(least, value);
            most = std::max(most, value);
        }
        return str_cat({" ", to_string(dims), " within ", number(least), " to ", number(most)});
    }

    const Instruction* culprit_;
    Index from_back_[max_rank]{};  ///< The bad element's indices, from the last.
    double values_[max_fused_instructions]{};
};

}  // namespace weft::detail::numerics
