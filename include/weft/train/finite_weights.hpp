#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/core/real.hpp>
#include <weft/train/checkpoint.hpp>

namespace weft::detail::checkpoint {

template <class T>
bool are_finite(const void* elements, std::size_t bytes) noexcept {
    const std::span all(static_cast<const T*>(elements), bytes / sizeof(T));
    return std::all_of(all.begin(), all.end(), [](const T& element) { return is_finite(element); });
}

/// The name of the first trainable variable that holds a NaN or an infinity. It locks each in turn.
template <class = OnDemand>
std::optional<std::string_view> first_not_finite(const Subject& session) {
    for (const SavedVariable& variable : session.variables) {
        const bool is_single = variable.dtype == safetensors::dtype_of<float>;
        if (!variable.is_trainable ||
            (!is_single && variable.dtype != safetensors::dtype_of<double>))
            continue;
        const VariableAccess read{.variable = variable.position, .reads = true};
        const VariableStore::Locks locked(session.resources.variables(), {&read, 1}, {});
        if (!locked.has_value(variable.position)) continue;
        const void* const elements = session.resources.variable_on_host(variable.position);
        if (!(is_single ? are_finite<float> : are_finite<double>)(elements, variable.bytes))
            return variable.name;
    }
    return std::nullopt;
}

}  // namespace weft::detail::checkpoint
