#pragma once

#include <charconv>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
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
    int threads = 1;
    int repeats = 0;
    bool asks_for_help = false;
};

inline int parse_count(std::string_view option, std::string_view word) {
    int count = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), count);
    if (error != std::errc{} || end != word.data() + word.size() || count < 1)
        throw UsageError(std::string(option) + " needs a positive number");
    return count;
}

/// The value of the option at `word`: what follows its `=`, or else the next word, if there is one.
std::string_view take_value(auto& word, auto end) {
    const std::string_view text = *word;
    if (const auto sign = text.find('='); sign != std::string_view::npos)
        return text.substr(sign + 1);
    return word + 1 == end ? "" : *++word;
}

/// `words` leaves out the program's name.
inline Arguments parse_arguments(std::span<const char* const> words) {
    Arguments found;
    for (auto next = words.begin(); next != words.end(); ++next) {
        const std::string_view word = *next;
        const std::string_view option = word.substr(0, word.find('='));
        if (word == "-h" || word == "--help") {
            found.asks_for_help = true;
            return found;
        }
        if (word == "-o") {
            if (!found.output_directory.empty()) throw UsageError("-o is given twice");
            if (++next == words.end()) throw UsageError("-o needs a directory");
            found.output_directory = *next;
        } else if (option == "--threads" || option == "--repeat") {
            auto& count = option == "--threads" ? found.threads : found.repeats;
            count = parse_count(option, take_value(next, words.end()));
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
