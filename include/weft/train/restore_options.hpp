#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <weft/train/checkpoint.hpp>
#include <weft/weights/options.hpp>

namespace weft {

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

    /// For a PyTorch `state_dict`: which module goes into which layer. Layouts are converted, and
    /// an optimizer's state needs no entry.
    std::vector<ModulePair> pytorch{};
};

/// What a restore found, and what it left out. Each list is sorted.
struct RestoreReport {
    /// What `save` was given, or all the metadata of another program's file.
    CheckpointMetadata metadata{};

    std::vector<std::string> missing{};     ///< Variables without an entry.
    std::vector<std::string> mismatched{};  ///< Variables whose entry has another shape or type.
    std::vector<std::string> extra{};       ///< Entries without a variable.

    /// The newer checkpoints that `restore_latest` passed over.
    std::vector<std::filesystem::path> damaged{};
};

}  // namespace weft
