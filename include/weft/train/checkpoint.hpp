#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/io/path_text.hpp>
#include <weft/runtime/session.hpp>
#include <weft/weights/saved_variable.hpp>

// What saving and restoring share. Only the table of variables depends on the graph.

namespace weft {

/// Text of the caller's own, kept with a checkpoint.
using CheckpointMetadata = std::map<std::string, std::string, std::less<>>;

namespace detail::checkpoint {

inline constexpr std::string_view draws_prefix = "weft.draws.";

/// What messages call a checkpoint.
inline constexpr std::string_view title_in_memory = "the checkpoint in memory";
inline std::string title_of(const std::filesystem::path& path) {
    return '"' + files::text_of(path) + '"';
}

using weights::SavedVariable;

/// Those of a Session's variables for which `Wanted<id>::value` holds.
template <class TheLayout, template <Hash> class Wanted>
class SavedVariables {
    using Variables = typename TheLayout::Variables;

    static constexpr auto selected = []<std::size_t... V>(std::index_sequence<V...>) {
        return Selection<sizeof...(V)>{Wanted<Variables::record(V)->id>::value...};
    }(std::make_index_sequence<Variables::count>{});

public:
    static constexpr auto all = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<SavedVariable, sizeof...(I)>{
            SavedVariable::of<Variables::record(selected.at[I])->id>(selected.at[I])...};
    }(std::make_index_sequence<selected.count>{});
};

template <Hash Variable>
using IsSaved = std::bool_constant<OpOf<Variable>::is_saved>;

/// A Session as checkpoints see it.
struct Subject {
    template <auto... Roots>
    explicit Subject(const Session<Roots...>& session)
        : Subject(SessionAccess::resources(session),
                  SavedVariables<LayoutOf<Session<Roots...>>, IsSaved>::all) {}

    Subject(Resources& owner, std::span<const SavedVariable> declared)
        : resources(owner), variables(declared.begin(), declared.end()) {
        for (SavedVariable& variable : variables) {
            const VariableSlot& slot = owner.variables().slot(variable.position);
            variable.sizes = slot.sizes;
            variable.bytes = static_cast<std::size_t>(slot.bytes);
        }
    }

    /// The same Session, with other variables of its own.
    [[nodiscard]] Subject with(std::span<const SavedVariable> others) const {
        return {resources, others};
    }

    Resources& resources;
    std::vector<SavedVariable> variables;  ///< In the order of locking.
};

}  // namespace detail::checkpoint
}  // namespace weft
