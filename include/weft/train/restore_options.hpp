#pragma once

#include <string>
#include <vector>

#include <weft/train/checkpoint.hpp>

namespace weft {

/// Loads the file's entry `from` into the variable `to`: `{"fc1.weight", "hidden/kernel", {1, 0}}`.
struct EntryRename {
    std::string from{};
    std::string to{};

    /// Axis `i` of the variable is axis `axes[i]` of the entry, as in `numpy.transpose`. By
    /// default the order stays.
    std::vector<int> axes{};
};

/// How `restore` matches a file's entries to the variables.
struct RestoreOptions {
    /// Restores what matches and reports the rest, in place of an error.
    bool partial = false;

    /// Lets the file hold more than the Session, such as an optimizer's state beside the weights.
    /// Every variable must still be found.
    bool allow_extra = false;

    /// False leaves the Session its own seed and its place in each random stream.
    bool random_streams = true;

    /// For entries under another name or in another layout. The others load by their own names.
    std::vector<EntryRename> rename{};
};

/// What a restore found, and what it left out. Each list is sorted.
struct RestoreReport {
    /// What `save` was given, or all the metadata of another program's file.
    CheckpointMetadata metadata{};

    std::vector<std::string> missing{};     ///< Variables without an entry.
    std::vector<std::string> mismatched{};  ///< Variables whose entry has another shape or type.
    std::vector<std::string> extra{};       ///< Entries without a variable.
};

}  // namespace weft
