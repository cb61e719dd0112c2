#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/graph/definition.hpp>
#include <weft/graph/size_names.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/io/safetensors_elements.hpp>

namespace weft::detail::weights {

template <class Op>
concept Trainable = Op::is_trainable;

/// A variable as a file sees it.
struct SavedVariable {
    Hash id = 0;
    std::size_t position = 0;  ///< Among the variables of its Session or frozen model.
    std::string_view name{};
    std::string_view dtype{};
    const Dims* dims = nullptr;  ///< As declared.
    AxisSizes sizes{};           ///< These two are wrong until any named sizes are settled.
    std::size_t bytes = 0;
    bool is_trainable = false;

    template <Hash Id>
    static constexpr SavedVariable of(std::size_t position) noexcept {
        constexpr const Record& node = DefinitionOf<Id>::record;
        return {Id,
                position,
                node.label,
                safetensors::dtype_of<typename NodeOf<Id>::Element>,
                node.value->dims,
                SettledSizes<>{}.of(*node.value->dims),
                static_cast<std::size_t>(node.value->static_bytes),
                Trainable<OpOf<Id>>};
    }

    [[nodiscard]] safetensors::Sizes shape() const {
        return {sizes.begin(), sizes.begin() + dims->rank};
    }
};

/// Elements on their way into one variable.
struct Transfer {
    std::size_t position = 0;
    safetensors::Entry entry{};
    const safetensors::Conversion* conversion = nullptr;
    std::vector<int> axes{};

    /// Whether the entry's bytes can be used as they are. A truth may be stored as any byte.
    [[nodiscard]] bool is_plain_copy() const noexcept {
        const auto address = reinterpret_cast<std::uintptr_t>(entry.data.data());
        return std::endian::native == std::endian::little && axes.empty() &&
               conversion->from == conversion->to && conversion->to != "BOOL" &&
               address % safetensors::element_bytes(conversion->to) == 0;
    }

    void write_to(void* address) const noexcept {
        safetensors::load(entry, *conversion, axes, address);
    }
};

/// Why a variable cannot be loaded.
struct Mismatch {
    bool is_missing = false;  ///< Otherwise an entry has another shape or type.
    std::string text{};

    /// `entry` is named if it differs from the variable.
    static Mismatch missing(const SavedVariable& variable, std::string_view entry) {
        return {true, "variable " + files::json_string(variable.name) + " has no entry" +
                          (entry == variable.name ? "" : " " + files::json_string(entry))};
    }

    static Mismatch mismatched(const SavedVariable& variable, std::string_view name,
                               const safetensors::Entry& entry, const std::string& remark) {
        using files::json_string;
        const bool is_known = safetensors::element_bytes(entry.dtype) != 0;
        std::string text = "variable " + json_string(variable.name) + " is ";
        text += std::string(variable.dtype) + " " + safetensors::shape_text(variable.shape());
        text += ", but entry " + json_string(name) + " is ";
        text += is_known ? entry.dtype : json_string(entry.dtype);
        return {false, text + " " + safetensors::shape_text(entry.shape) + remark};
    }
};

}  // namespace weft::detail::weights
