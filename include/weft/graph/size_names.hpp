#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <weft/core/postfix.hpp>
#include <weft/graph/containers.hpp>
#include <weft/graph/record.hpp>

// The names in the shapes of a model's variables. Their values are *settled* when the variables are
// allocated, and then hold in every call.

namespace weft::detail {

struct NoSizeNames {
    static constexpr std::array<std::string_view, 0> names{};
};

/// `Variables` is a `VariablesOf`.
template <class Variables>
class SizeNames {
    static constexpr auto found = [] {
        StaticVector<std::string_view, 64> all;
        const auto add = [&](std::string_view name) {
            if (std::count(all.at, all.at + all.size, name) == 0) all.push(name);
            return true;
        };
        for (std::size_t v = 0; v != Variables::count; ++v) {
            const ValueInfo& value = *Variables::record(v)->value;
            if (value.scale != 0) all_names(*value.dims, add);
        }
        return all;
    }();

public:
    static constexpr auto names = first_of<found.size>(found.at);
};

/// All static models share one type, and so the code that depends on it.
template <class Variables>
using SizeNamesOf =
    std::conditional_t<SizeNames<Variables>::names.empty(), NoSizeNames, SizeNames<Variables>>;

/// A value for each of `Names::names`.
template <class Names = NoSizeNames>
struct SettledSizes {
    const Index* values = nullptr;

    /// `none` for a name that is not among them.
    static constexpr int position(std::string_view name) noexcept {
        const auto found = std::find(Names::names.begin(), Names::names.end(), name);
        return found == Names::names.end() ? none : static_cast<int>(found - Names::names.begin());
    }

    static constexpr bool settles(const Dim& size) noexcept {
        return !Names::names.empty() &&
               all_names(size, [](std::string_view name) { return position(name) != none; });
    }

    /// A variable's sizes, of which a formula may come out negative. Throws if one overflows.
    [[nodiscard]] constexpr AxisSizes of(const Dims& dims) const {
        AxisSizes sizes{};
        for (int axis = 0; axis < dims.rank; ++axis) {
            Index& size = sizes[static_cast<std::size_t>(axis)];
            size = dims[axis].size();
            if constexpr (!Names::names.empty()) {
                size = evaluate<OnNumbers>(Postfix(dims[axis], position).tokens(),
                                           [this](Index name) { return values[name]; });
            }
        }
        return sizes;
    }
};

/// The bytes of a value whose sizes have been settled, and are not negative. Throws on an overflow.
inline Index checked_bytes(Index element_bytes, const AxisSizes& sizes, int rank) {
    for (int axis = 0; axis < rank; ++axis)
        element_bytes = checked_product(element_bytes, sizes[static_cast<std::size_t>(axis)]);
    return element_bytes;
}

}  // namespace weft::detail
