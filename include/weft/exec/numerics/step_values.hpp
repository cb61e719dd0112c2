#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/core/real.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/numerics/plan_view.hpp>

namespace weft::detail::numerics {

/// Elements in memory, of a type that is known at run time.
struct Array {
    std::byte* data = nullptr;
    const ValueInfo* type = nullptr;
    AxisSizes sizes{};
    Index count = 1;

    [[nodiscard]] std::span<std::byte> bytes() const noexcept {
        return {data, data + count * type->element_bytes};
    }
};

/// Reads what one step of a running call takes and gives.
template <class = OnDemand>
class StepValues {
public:
    StepValues(const PlanView& plan, const FrameView& frame, int step) noexcept
        : plan_(plan), frame_(frame), key_(plan.steps[step]) {}

    [[nodiscard]] const PlanView& plan() const noexcept { return plan_; }

    [[nodiscard]] const Instruction& at(int index) const noexcept {
        return plan_.instructions[static_cast<std::size_t>(index)];
    }

    [[nodiscard]] const Kind& kind_of(const Instruction& instr) const noexcept {
        return plan_.kinds[instr.kind];
    }

    [[nodiscard]] std::string_view label_of(const Instruction& instr) const noexcept {
        return instr.role == Role::variable ? variable_name(instr.slot) : kind_of(instr).label;
    }
    [[nodiscard]] std::string_view variable_name(int variable) const noexcept {
        return plan_.variables[static_cast<std::size_t>(variable)];
    }

    /// The step's first instruction, from which `next` leads to the others.
    [[nodiscard]] const Instruction* first() const noexcept { return &at(at(key_).first_member); }
    [[nodiscard]] const Instruction* next(const Instruction* member) const noexcept {
        return member->next_member == none ? nullptr : &at(member->next_member);
    }

    [[nodiscard]] std::span<const Edge> edges_of(const Instruction& instr) const noexcept {
        return {plan_.edges + instr.first_edge, plan_.edges + instr.end_edge};
    }

    /// Whether an operand is computed within the step, and so may be in no memory.
    [[nodiscard]] bool is_inside(const Edge& edge) const noexcept {
        return at(edge.instr).step == key_;
    }

    /// A step of a branch that is not taken leaves its results as they were.
    [[nodiscard, gnu::cold]] bool is_taken() const noexcept {
        for (const Edge& edge : edges_of(at(key_))) {
            if (edge.guard == Guard::absent) continue;
            if ((read(operand(edge), 0) != 0) != (edge.guard == Guard::if_true)) return false;
        }
        return true;
    }

    [[nodiscard, gnu::cold]] bool has_empty_batch() const noexcept {
        for (std::size_t i = 0; i != plan_.sizes.size(); ++i) {
            if (*plan_.sizes[i] == dynamic) return frame_.sizes[i] == 0;
        }
        return false;
    }

    /// Where the variable lies that an instruction gives its new value.
    [[nodiscard]] Array variable_of(const Instruction& write) const noexcept {
        return array(Place::variable, write.commits, *kind_of(write).value);
    }

    [[nodiscard]] Array result(const Instruction& instr) const noexcept {
        return array(at(instr.holder).place, at(instr.holder).slot, *kind_of(instr).value);
    }
    [[nodiscard]] Array operand(const Edge& edge) const noexcept {
        const Instruction& holder = at(at(edge.instr).holder);
        return array(holder.place, holder.slot, *plan_.kinds[edge.kind].value);
    }

    [[nodiscard]] double immediate(const Edge& edge) const noexcept {
        const Kind& node = kind_of(at(edge.instr));
        return node.value->is_floating ? from_bits<double>(node.bits)
                                       : static_cast<double>(from_bits<std::int64_t>(node.bits));
    }

    [[gnu::noinline]] static double read(const Array& array, Index i) noexcept {
        const auto as = [&]<class T>(const T*) {
            const void* const element = array.data + i * array.type->element_bytes;
            return static_cast<double>(
                kernels::load_computed<1>(static_cast<const T*>(element), Fixed<1>{})[0]);
        };
        const char family = array.type->element[0];
        switch (array.type->element_bytes) {
            case 8:
                return family == 'd' ? as(null<double>) : as(null<std::int64_t>);
            case 4:
                return family == 'f' ? as(null<float>) : as(null<int>);
            case 2:
                return family == 'f' ? as(null<float16>) : as(null<bfloat16>);
            default:
                return family == 'i' ? as(null<std::int8_t>) : as(null<std::uint8_t>);
        }
    }

    /// The position of the first NaN, or else of the first infinity, or `none`.
    [[gnu::noinline]] static Index find_not_finite(const Array& array) noexcept {
        Index found = none;
        for (Index i = 0; array.type->is_floating && i < array.count; ++i) {
            const double value = read(array, i);
            if (is_nan(value)) return i;
            if (found == none && is_infinite(value)) found = i;
        }
        return found;
    }

private:
    template <class T>
    static constexpr const T* null = nullptr;

    [[nodiscard, gnu::cold, gnu::noinline]] Array array(Place place, int slot,
                                                        const ValueInfo& type) const noexcept {
        Array all{.type = &type};
        if (place != Place::nowhere) {
            const int first = plan_.first_addresses[static_cast<std::size_t>(place)];
            all.data = static_cast<std::byte*>(frame_.addresses[first + slot]);
        }
        for (int axis = 0; axis < type.dims->rank; ++axis) {
            const Dim& size = (*type.dims)[axis];
            std::size_t position = 0;
            while (!size.is_static() && *plan_.sizes[position] != size) ++position;
            const Index extent = size.is_static() ? size.size() : frame_.sizes[position];
            all.sizes[static_cast<std::size_t>(axis)] = extent;
            all.count *= extent;
        }
        return all;
    }

    const PlanView& plan_;
    const FrameView& frame_;
    int key_;
};

}  // namespace weft::detail::numerics
