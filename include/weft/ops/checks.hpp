#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/core/status.hpp>
#include <weft/ops/extent.hpp>

// Nodes that pass a value on unchanged, or fail the call. Keeping the checks apart leaves the
// kernels free to fuse, and lets the scheduler run every check before the first write.

namespace weft::detail {

struct Check : OpBase {
    static constexpr Role role = Role::inspect;
    static constexpr bool can_fail = true;
};

struct CheckDivisor : Check {
    static constexpr std::string_view name = "check_divisor";
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    static Status run(auto divisor) noexcept {
        const auto* const end = divisor.data + Index{divisor.count()};
        if (std::find(divisor.data, end, 0) == end) return {};
        return {Status::Code::division_by_zero, "divide"};
    }
};

/// `Subject` starts the message, as in "gather: index".
template <Name Subject>
struct CheckIndices : Check {
    static constexpr std::string_view name = "check_indices";
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;

    static Status run(auto indices, auto limit) noexcept {
        for (Index i = 0; i < indices.count(); ++i) {
            const std::int64_t index = indices.data[i];
            if (index < 0 || index >= *limit.data) {
                return {Status::Code::out_of_range, Subject.view(), index, *limit.data};
            }
        }
        return {};
    }
};

template <class A>
constexpr auto checked_divisor(A divisor) noexcept {
    // A literal needs no check. Any other constant does, since a feed could replace it.
    constexpr std::uint64_t bits = record_of<A>.uniform.bits;
    if constexpr (bits != 0 && std::is_same_v<OpOf<A::id>, Constant<bits>>) {
        return divisor;
    } else {
        return make_node<CheckDivisor, typename A::Element, typename A::Shape>(divisor);
    }
}

template <Name Subject, Dim Limit, class A>
constexpr auto checked_indices(A indices) noexcept {
    return make_node<CheckIndices<Subject>, typename A::Element, typename A::Shape>(
        indices, size_node<std::int64_t, Limit>());
}

}  // namespace weft::detail
