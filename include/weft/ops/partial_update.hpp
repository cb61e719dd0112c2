#pragma once

#include <algorithm>

#include <weft/backend/cpu/cost.hpp>
#include <weft/graph/operand.hpp>

namespace weft::detail {

/// An op that gives a whole with a part of it replaced: `run(out, whole, where, part)`. A plan may
/// make `out` the whole itself. `part_of(whole, where, part)` builds what is replaced.
struct PartialUpdate : OpBase {
    static constexpr Role role = Role::kernel;
    static constexpr Shortcut shortcut = Shortcut::partial_update;
    static constexpr bool only_moves = true;

    template <class Part>
    static constexpr kernels::Cycles cycles(auto, auto, auto, Part part) noexcept {
        return kernels::registers_for(part.count(), sizeof(typename Part::Element)) * 2 *
               kernels::access_cost;
    }

    static void keep_the_rest(auto out, auto whole) noexcept {
        if (out.data != whole.data) std::copy_n(whole.data, Index{out.count()}, out.data);
    }
};

/// The replaced part is a control input, which a plan computes only if it may have to undo this.
template <class Op, class Whole, class Where, class Part>
constexpr auto updated(Whole whole, Where where, Part part) noexcept {
    return Defined<
        Definition<Op, typename Whole::Element, typename Whole::Shape,
                   List<typename Whole::Handle, typename Where::Handle, typename Part::Handle>,
                   List<decltype(Op::part_of(whole, where, part))>>>{};
}

}  // namespace weft::detail
