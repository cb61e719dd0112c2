#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/on_demand.hpp>
#include <weft/weights/names.hpp>
#include <weft/weights/options.hpp>

namespace weft::detail::weights {

/// Where a PyTorch `state_dict` keeps one of a layer's variables.
struct PyTorchSource {
    enum class Layout : std::uint8_t {
        as_is,      ///< An embedding, or a vector.
        kernel,     ///< Of a linear layer or a convolution.
        gates,      ///< A recurrent layer's kernel.
        gate_bias,  ///< Its bias, which has a second entry.
    };

    Layout layout = Layout::as_is;
    std::string entry{};
    std::string second_entry{};
    std::string unneeded_entry{};  ///< One that weft has no variable for.

    /// The entry is so many blocks of rows: an attention's projections, or a cell's gates.
    std::uint64_t blocks = 1;
    std::uint64_t block = 0;  ///< Which of the projections it is.
};

/// Names the entries for the variables of paired layers.
template <class = OnDemand>
class PyTorchNames {
public:
    PyTorchNames(std::span<const ModulePair> pairs, std::span<const SavedVariable> variables,
                 const safetensors::Contents& contents) noexcept
        : pairs_(pairs), variables_(variables), contents_(contents) {}

    /// Nothing for a variable that is no paired layer's.
    [[nodiscard]] std::optional<PyTorchSource> source_of(const SavedVariable& variable) const {
        const ModulePair* pair = closest_pair(variable.name);
        if (pair == nullptr) return std::nullopt;
        const std::string_view leaf = leaf_of(variable.name);
        const std::string_view inner =
            parent_of(variable.name.substr(pair->layer.empty() ? 0 : pair->layer.size() + 1));

        if (leaf == "kernel" || leaf == "recurrent_kernel" || leaf == "bias") {
            const SavedVariable* cell = sibling(variable, "recurrent_kernel");
            if (cell != nullptr) return recurrent(*pair, inner, leaf, cell->shape());
            const std::string attention = prefix(*pair, parent_of(inner));
            if (is_projection(leaf_of(inner)) && has(attention + "out_proj.weight"))
                return projection(attention, leaf_of(inner), leaf == "kernel");
        }
        return plain(prefix(*pair, inner), leaf);
    }

    /// The names of a `multi_head_attention`'s parts, in PyTorch's order.
    static constexpr std::array<std::string_view, 4> projections{"query", "key", "value",
                                                                 "attention_output"};

    static bool is_projection(std::string_view part) noexcept {
        return std::find(projections.begin(), projections.end(), part) != projections.end();
    }

private:
    using Layout = PyTorchSource::Layout;

    [[nodiscard]] bool has(const std::string& entry) const {
        return contents_.entries.contains(entry);
    }

    [[nodiscard]] const SavedVariable* sibling(const SavedVariable& variable,
                                               std::string_view leaf) const {
        const std::size_t shared = variable.name.size() - leaf_of(variable.name).size();
        return find_variable(variables_, std::string(variable.name.substr(0, shared)).append(leaf));
    }

    [[nodiscard]] const ModulePair* closest_pair(std::string_view variable) const noexcept {
        const ModulePair* closest = nullptr;
        for (const ModulePair& pair : pairs_) {
            if (is_under(variable, pair.layer) &&
                (closest == nullptr || pair.layer.size() > closest->layer.size()))
                closest = &pair;
        }
        return closest;
    }

    /// How the entries of the module at `inner`, inside a paired one, begin.
    static std::string prefix(const ModulePair& pair, std::string_view inner) {
        std::string path(inner);
        std::replace(path.begin(), path.end(), '/', '.');
        return (pair.module.empty() ? "" : pair.module + '.') + (path.empty() ? "" : path + '.');
    }

    static std::optional<PyTorchSource> plain(const std::string& module, std::string_view leaf) {
        if (leaf == "kernel") return PyTorchSource{Layout::kernel, module + "weight"};
        if (leaf == "embeddings" || leaf == "gamma")
            return PyTorchSource{.entry = module + "weight"};
        if (leaf == "bias" || leaf == "beta") return PyTorchSource{.entry = module + "bias"};
        if (leaf == "moving_variance") return PyTorchSource{.entry = module + "running_var"};
        if (leaf != "moving_mean") return std::nullopt;
        return PyTorchSource{.entry = module + "running_mean",
                             .unneeded_entry = module + "num_batches_tracked"};
    }

    [[nodiscard]] PyTorchSource projection(const std::string& module, std::string_view part,
                                           bool is_kernel) const {
        const Layout layout = is_kernel ? Layout::kernel : Layout::as_is;
        const std::string leaf = is_kernel ? "weight" : "bias";
        if (part == projections.back()) return {layout, module + "out_proj." + leaf};
        // The three are apart if the keys or the values have another width than the queries.
        if (const std::string own = module + part[0] + "_proj_" + leaf; has(own))
            return {layout, own};
        const auto block =
            std::find(projections.begin(), projections.end(), part) - projections.begin();
        return {.layout = layout,
                .entry = module + "in_proj_" + leaf,
                .blocks = 3,
                .block = static_cast<std::uint64_t>(block)};
    }

    [[nodiscard]] PyTorchSource recurrent(const ModulePair& pair, std::string_view inner,
                                          std::string_view leaf,
                                          const safetensors::Sizes& cell) const {
        const std::string_view direction = leaf_of(inner);
        if (direction == "forward" || direction == "backward") inner = parent_of(inner);
        const std::string module = prefix(pair, inner);

        const auto is_same = [&](const ModulePair& other) { return other.module == pair.module; };
        const auto depth = inner.empty() ? std::count_if(pairs_.data(), &pair, is_same) : 0;
        // An LSTMCell or a GRUCell does not number its weights.
        std::string suffix = has(module + "weight_hh") ? "" : "_l" + std::to_string(depth);
        if (direction == "backward") suffix += "_reverse";

        const bool has_gates = cell.size() == 2 && cell[0] > 0 && cell[1] >= cell[0];
        const std::uint64_t gates = has_gates ? cell[1] / cell[0] : 1;
        if (leaf == "bias") {
            return {.layout = Layout::gate_bias,
                    .entry = module + "bias_ih" + suffix,
                    .second_entry = module + "bias_hh" + suffix,
                    .blocks = gates};
        }
        return {.layout = Layout::gates,
                .entry = module + (leaf == "kernel" ? "weight_ih" : "weight_hh") + suffix,
                .blocks = gates};
    }

    std::span<const ModulePair> pairs_;
    std::span<const SavedVariable> variables_;
    const safetensors::Contents& contents_;
};

}  // namespace weft::detail::weights
