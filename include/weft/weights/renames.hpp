#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/weights/names.hpp>
#include <weft/weights/options.hpp>

// Mistakes in a program's renames and pairs, which no partial restore should hide.

namespace weft::detail::weights {

/// The first, or null.
inline const EntryRename* rename_to(std::span<const EntryRename> renames,
                                    std::string_view variable) noexcept {
    for (const EntryRename& rename : renames) {
        if (rename.to == variable) return &rename;
    }
    return nullptr;
}

inline bool is_renamed(std::span<const EntryRename> renames, std::string_view entry) noexcept {
    for (const EntryRename& rename : renames) {
        if (rename.from == entry) return true;
    }
    return false;
}

/// Axes that are not as many as the shape's leave it as it is, of the wrong rank.
inline safetensors::Sizes permuted(const safetensors::Sizes& shape, std::span<const int> axes) {
    if (axes.size() != shape.size()) return shape;
    safetensors::Sizes sizes;
    for (const int axis : axes) sizes.push_back(shape[static_cast<std::size_t>(axis)]);
    return sizes;
}

inline bool is_permutation(std::span<const int> axes) noexcept {
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
        if (std::find(axes.begin(), axes.end(), axis) == axes.end()) return false;
    }
    return true;
}

inline bool has_layer(std::span<const SavedVariable> variables, std::string_view layer) noexcept {
    for (const SavedVariable& variable : variables) {
        if (is_under(variable.name, layer)) return true;
    }
    return false;
}

/// Why a rename from PyTorch could load without an error and still be wrong. Empty if it cannot.
template <class = OnDemand>
std::string ambiguity_of(const EntryRename& rename, const safetensors::Sizes& shape) {
    const std::string_view from = rename.from;
    const std::string_view leaf = leaf_of(from, '.');
    const std::string_view module =
        from.substr(0, from.size() - std::min(from.size(), leaf.size() + 1));
    const std::string remedy = "pair the module with its layer, as in .pytorch = {{" +
                               files::json_string(module) + ", " +
                               files::json_string(parent_of(rename.to)) + "}}";

    for (const std::string_view gated : {"weight_ih", "weight_hh", "bias_ih", "bias_hh"}) {
        if (leaf.starts_with(gated))
            return "takes a recurrent tensor, whose gates and biases need converting; " + remedy;
    }
    if (!rename.axes.empty() || shape.size() < 2 || leaf_of(rename.to) == "embeddings" ||
        (leaf != "weight" && !leaf.ends_with("_proj_weight")))
        return {};

    safetensors::Sizes unchanged;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) unchanged.push_back(axis);
    std::vector<int> kernel_order(unchanged.begin() + 2, unchanged.end());
    kernel_order.insert(kernel_order.end(), {1, 0});
    if (permuted(shape, kernel_order) != shape || shape == safetensors::Sizes(shape.size(), 1))
        return {};

    const auto braced = [](const safetensors::Sizes& axes) {
        const std::string text = safetensors::shape_text(axes);
        return '{' + text.substr(1, text.size() - 2) + '}';
    };
    return "fits with and without transposing; " + remedy +
           ", or give the axes: " + braced({kernel_order.begin(), kernel_order.end()}) +
           " for PyTorch's layout, or " + braced(unchanged) + " to keep the order";
}

/// Empty if it has none.
template <class = OnDemand>
std::string mistake_in(const EntryRename& rename, std::span<const SavedVariable> variables,
                       const safetensors::Contents& contents) {
    const SavedVariable* variable = find_variable(variables, rename.to);
    if (variable == nullptr) {
        if (!has_layer(variables, rename.to)) return "names no saved variable";
        return "names a layer; to load a module into it, list the pair in .pytorch";
    }
    const int rank = variable->dims->rank;
    if (!rename.axes.empty() && (std::ssize(rename.axes) != rank || !is_permutation(rename.axes)))
        return "must list each of its " + std::to_string(rank) + " axes once, from 0";
    return contents.entries.contains(rename.from) ? ambiguity_of(rename, variable->shape()) : "";
}

template <class = OnDemand>
std::vector<std::string> mistakes_in(std::span<const EntryRename> renames,
                                     std::span<const ModulePair> modules,
                                     std::span<const SavedVariable> variables,
                                     const safetensors::Contents& contents) {
    std::vector<std::string> mistakes;
    const auto note = [&](std::string subject, std::string_view name, std::string_view mistake) {
        if (mistake.empty()) return;
        mistakes.push_back(subject.append(files::json_string(name)).append(" ").append(mistake));
    };
    for (const EntryRename& rename : renames) {
        note("the rename to ", rename.to,
             rename_to(renames, rename.to) == &rename ? mistake_in(rename, variables, contents)
                                                      : "is given twice");
    }
    for (const ModulePair& pair : modules) {
        const auto is_same = [&](const ModulePair& other) { return other.layer == pair.layer; };
        if (std::any_of(modules.data(), &pair, is_same)) {
            note("the layer ", pair.layer, "is paired twice");
        } else if (!has_layer(variables, pair.layer)) {
            note("the layer ", pair.layer, "is paired with a module, but has no saved variable");
        }
    }
    return mistakes;
}

}  // namespace weft::detail::weights
