#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>

namespace weft::detail::cli {

/// A mistake in the command line itself.
class UsageError : public InvalidArgumentError {
public:
    explicit UsageError(const std::string& cause) : InvalidArgumentError("weft: " + cause) {}

    UsageError(const UsageError& error, const std::string& usage)
        : InvalidArgumentError(error.what() + ("\n" + usage)) {}
};

struct Arguments {
    std::vector<std::filesystem::path> files;
    std::filesystem::path output_directory;
    bool asks_for_help = false;
};

/// `words` leaves out the program's name.
inline Arguments parse_arguments(std::span<const char* const> words) {
    Arguments found;
    for (auto next = words.begin(); next != words.end(); ++next) {
        const std::string_view word = *next;
        if (word == "-h" || word == "--help") {
            found.asks_for_help = true;
            return found;
        }
        if (word == "-o") {
            if (!found.output_directory.empty()) throw UsageError("-o is given twice");
            if (++next == words.end()) throw UsageError("-o needs a directory");
            found.output_directory = *next;
        } else if (word.starts_with('-')) {
            throw UsageError("there is no option " + std::string(word));
        } else {
            found.files.emplace_back(word);
        }
    }
    if (found.output_directory.empty()) throw UsageError("-o OUT_DIR is missing");
    return found;
}

}  // namespace weft::detail::cli
