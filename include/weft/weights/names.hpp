#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <weft/weights/saved_variable.hpp>

// What the names of variables and entries say. A name is a path, whose last part is its leaf.

namespace weft::detail::weights {

constexpr std::string_view leaf_of(std::string_view path, char separator = '/') noexcept {
    return path.substr(path.rfind(separator) + 1);
}

constexpr std::string_view parent_of(std::string_view path) noexcept {
    const std::size_t end = path.rfind('/');
    return path.substr(0, end == std::string_view::npos ? 0 : end);
}

/// Everything lies under "".
constexpr bool is_under(std::string_view path, std::string_view parent) noexcept {
    return parent.empty() || (path.starts_with(parent) && path.substr(parent.size(), 1) == "/");
}

constexpr const SavedVariable* find_variable(std::span<const SavedVariable> variables,
                                             std::string_view name) noexcept {
    for (const SavedVariable& variable : variables) {
        if (variable.name == name) return &variable;
    }
    return nullptr;
}

/// Whether `name` is "optimizer/variable/part", for a variable among `variables`.
constexpr bool is_optimizer_slot(std::string_view name,
                                 std::span<const SavedVariable> variables) noexcept {
    constexpr std::array<std::string_view, 7> parts{"m",           "v",    "step",       "momentum",
                                                    "mean_square", "mean", "accumulator"};
    if (std::find(parts.begin(), parts.end(), leaf_of(name)) == parts.end()) return false;
    for (std::string_view rest = parent_of(name); rest.find('/') != std::string_view::npos;) {
        rest.remove_prefix(rest.find('/') + 1);
        if (find_variable(variables, rest) != nullptr) return true;
    }
    return false;
}

/// The name of a narrow matrix is that of its original, this, and its format.
inline constexpr char narrow_mark = '#';

/// The name of an entry that holds `original` in any narrow format, or null.
inline const std::string* find_narrow_entry(const safetensors::Contents& contents,
                                            std::string_view original) {
    const std::string start = std::string(original) + narrow_mark;
    for (auto at = contents.entries.lower_bound(start);
         at != contents.entries.end() && at->first.starts_with(start); ++at) {
        if (at->second.dtype == "U8" && at->first.find(".v", start.size()) != std::string::npos)
            return &at->first;
    }
    return nullptr;
}

/// Starts the names of the entries in which `fit` keeps the state of streams, one for each rank.
inline constexpr std::string_view stream_state_prefix = "weft.state.";

}  // namespace weft::detail::weights
