#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/graph/size_names.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/variable_store.hpp>

// Gives a Session's variables their sizes, when it opens.

namespace weft::detail {

struct SettledVariables {
    std::vector<Index> sizes;  ///< Of each name.
    std::vector<VariableSlot> slots;
};

[[noreturn, gnu::cold]] inline void refuse_unknown_size(std::string_view name,
                                                        std::span<const std::string_view> names) {
    std::string known;
    for (const std::string_view each : names)
        known += str_cat({known.empty() ? "; they have '" : ", '", each, "'"});
    raise<InvalidArgumentError>(
        {"weft: no variable of this Session has the size '", name, "'", known});
}

/// Throws unless each name is given once, as a positive number, and no other is.
template <class = OnDemand>
[[gnu::cold]] std::vector<Index> sizes_in_order(std::span<const std::string_view> names,
                                                std::span<const NamedSize> given) {
    std::vector<Index> sizes(names.size());
    for (const auto& [name, number] : given) {
        const auto found = std::find(names.begin(), names.end(), name);
        if (found == names.end()) refuse_unknown_size(name, names);
        Index& size = sizes[static_cast<std::size_t>(found - names.begin())];
        const std::int64_t value = number;
        if (size != 0) raise<InvalidArgumentError>({"weft: the size '", name, "' is given twice"});
        if (value < 1 || value > PTRDIFF_MAX / 2) {
            raise<InvalidArgumentError>({"weft: the size '", name, "' cannot be ", value});
        }
        size = static_cast<Index>(value);
    }
    for (std::size_t i = 0; i != names.size(); ++i) {
        if (sizes[i] != 0) continue;
        raise<InvalidArgumentError>({"weft: the size '", names[i],
                                     "' is missing; open the Session with .sizes = {{\"", names[i],
                                     "\", ...}}"});
    }
    return sizes;
}

/// Empty if the layout's own slots are right.
template <class TheLayout>
[[gnu::cold]] SettledVariables settle(std::span<const NamedSize> given) {
    using Names = typename TheLayout::SizeNames;
    if constexpr (Names::names.empty()) {
        if (!given.empty()) refuse_unknown_size(given.front().name, {});
        return {};
    } else {
        static constexpr auto values = [] {
            std::array<const ValueInfo*, TheLayout::count> all{};
            for (std::size_t v = 0; v != all.size(); ++v)
                all[v] = TheLayout::Variables::record(v)->value;
            return all;
        }();
        SettledVariables settled{sizes_in_order(Names::names, given),
                                 {TheLayout::slots.begin(), TheLayout::slots.end()}};
        for (std::size_t v = 0; v != values.size(); ++v) {
            VariableSlot& slot = settled.slots[v];
            const Dims& dims = *values[v]->dims;
            slot.sizes = SettledSizes<Names>{settled.sizes.data()}.of(dims);
            if (std::ranges::min(slot.sizes) < 0) {
                raise<InvalidArgumentError>({"weft: these sizes make the shape ", to_string(dims),
                                             " of variable '", slot.name, "' negative"});
            }
            slot.bytes = checked_bytes(values[v]->element_bytes, slot.sizes, dims.rank);
        }
        return settled;
    }
}

}  // namespace weft::detail
