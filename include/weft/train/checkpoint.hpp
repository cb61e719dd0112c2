#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/shape.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/io/safetensors_elements.hpp>
#include <weft/runtime/session.hpp>

// What saving and restoring share. Only the table of variables depends on the graph.

namespace weft {

/// Text of the caller's own, kept with a checkpoint.
using CheckpointMetadata = std::map<std::string, std::string, std::less<>>;

namespace detail::checkpoint {

inline constexpr std::string_view draws_prefix = "weft.draws.";

/// What messages call a checkpoint.
inline constexpr std::string_view title_in_memory = "the checkpoint in memory";
inline std::string title_of(const std::filesystem::path& path) { return '"' + path.string() + '"'; }

struct SavedVariable {
    std::size_t position = 0;  ///< Among the Session's variables.
    std::string_view name{};
    std::string_view dtype{};
    const Dims* dims = nullptr;
    std::size_t bytes = 0;

    [[nodiscard]] safetensors::Sizes shape() const {
        safetensors::Sizes sizes;
        for (int axis = 0; axis < dims->rank; ++axis) {
            sizes.push_back(static_cast<std::uint64_t>((*dims)[axis].size()));
        }
        return sizes;
    }
};

template <class TheLayout>
class SavedVariables {
    using Variables = typename TheLayout::Variables;

    template <std::size_t... V>
    static constexpr auto select(std::index_sequence<V...>) noexcept {
        const std::array<bool, sizeof...(V)> is_saved{OpOf<Variables::record(V)->id>::is_saved...};
        const std::array<std::string_view, sizeof...(V)> dtypes{
            safetensors::dtype_of<typename NodeOf<Variables::record(V)->id>::Element>...};

        std::array<SavedVariable, sizeof...(V)> table{};
        std::size_t count = 0;
        for (std::size_t v = 0; v != table.size(); ++v) {
            if (!is_saved[v]) continue;
            const Record& record = *Variables::record(v);
            table[count++] = {v, record.label, dtypes[v], record.value->dims,
                              static_cast<std::size_t>(record.value->static_bytes)};
        }
        return std::pair(table, count);
    }

    static constexpr auto selected = select(std::make_index_sequence<Variables::count>{});

public:
    static constexpr std::span<const SavedVariable> all{selected.first.data(), selected.second};
};

/// A Session as checkpoints see it.
struct Subject {
    template <auto... Roots>
    explicit Subject(const Session<Roots...>& session) noexcept
        : resources(SessionAccess::resources(session)),
          variables(SavedVariables<LayoutOf<Session<Roots...>>>::all) {}

    Resources& resources;
    std::span<const SavedVariable> variables;  ///< In the order of locking.
};

}  // namespace detail::checkpoint
}  // namespace weft
