#pragma once

#include <string>
#include <vector>

namespace weft {

/// Loads the file's entry `from` into the variable `to`: `{"fc1.weight", "hidden/kernel", {1, 0}}`.
struct EntryRename {
    std::string from{};
    std::string to{};

    /// Axis `i` of the variable is axis `axes[i]` of the entry, as in `numpy.transpose`. By
    /// default the order stays, but a square ".weight" must state it.
    std::vector<int> axes{};
};

/// Loads a module of a PyTorch `state_dict` into a layer: `{"fc1", "hidden"}`. Their parts are
/// matched by name, and "" is the whole model. A recurrent module with several layers
/// is listed once for each, in order.
struct ModulePair {
    std::string module{};
    std::string layer{};
};

/// How `Frozen::load` matches a file's entries to the variables. `RestoreOptions` describes each.
struct LoadOptions {
    bool allow_extra = false;
    std::vector<EntryRename> rename{};
    std::vector<ModulePair> pytorch{};
};

}  // namespace weft
