#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/data/sources/range.hpp>
#include <weft/io/path_text.hpp>

namespace weft::detail::pipeline {

/// `*` stands for any run of characters, and `?` for one character of UTF-8.
constexpr bool matches_wildcards(std::string_view pattern, std::string_view name) noexcept {
    const auto drop_character = [](std::string_view& text) {
        do {
            text.remove_prefix(1);
        } while (!text.empty() && (static_cast<unsigned char>(text[0]) & 0xc0U) == 0x80U);
    };
    // On a mismatch, the last star takes one more character. Earlier ones never need to.
    std::optional<std::pair<std::string_view, std::string_view>> after_star;
    while (!name.empty()) {
        if (pattern.starts_with('*')) {
            pattern.remove_prefix(1);
            after_star = {pattern, name};
        } else if (pattern.starts_with('?')) {
            pattern.remove_prefix(1);
            drop_character(name);
        } else if (pattern.starts_with(name[0])) {
            pattern.remove_prefix(1);
            name.remove_prefix(1);
        } else if (after_star) {
            drop_character(after_star->second);
            std::tie(pattern, name) = *after_star;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*') == std::string_view::npos;
}

/// Adds the files that `parts`, the rest of a pattern, lead to from `place`.
template <class = OnDemand>
void find_files(const std::filesystem::path& place, std::span<const std::filesystem::path> parts,
                std::vector<std::filesystem::path>& found) {
    namespace fs = std::filesystem;
    if (parts.empty()) {
        // A broken link is listed, so that its reader reports it.
        if (fs::exists(fs::symlink_status(place)) && !fs::is_directory(place))
            found.push_back(place);
        return;
    }
    const std::string part = detail::files::text_of(parts[0]);
    const auto rest = parts.subspan(1);
    if (part.find_first_of("*?") == std::string::npos)
        return find_files(place / parts[0], rest, found);

    const fs::path directory = place.empty() ? "." : place;
    if (!fs::is_directory(directory)) return;
    const bool descends = part == "**";
    if (descends && !rest.empty()) find_files(place, rest, found);
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
        const std::string name = detail::files::text_of(entry.path().filename());
        if (name.starts_with('.') && !part.starts_with('.')) continue;
        if (descends && entry.is_directory() && !entry.is_symlink()) {
            find_files(place / entry.path().filename(), parts, found);
        } else if (descends ? rest.empty() : matches_wildcards(part, name)) {
            find_files(place / entry.path().filename(), rest, found);
        }
    }
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// The `std::filesystem::path`s of the files that match `pattern`, such as "data/*/part-??.csv", in
/// sorted order. `**` stands for any number of directories. Wildcards match no leading dot.
///
/// Reads the directories once, now. Raises `NotFoundError` if nothing matches, and
/// `FailedPreconditionError` if a directory cannot be read.
template <class Later = detail::OnDemand>
[[nodiscard]] auto list_files(const std::filesystem::path& pattern) {
    using Paths = detail::Deferred<std::vector<std::filesystem::path>, Later>;
    const Paths parts(pattern.begin(), pattern.end());
    Paths files;
    try {
        detail::pipeline::find_files({}, parts, files);
    } catch (const std::filesystem::filesystem_error& error) {
        throw FailedPreconditionError("weft: list_files: cannot read '" +
                                      detail::files::text_of(error.path1()) +
                                      "': " + error.code().message());
    }
    if (files.empty()) {
        throw NotFoundError("weft: list_files: no file matches '" +
                            detail::files::text_of(pattern) + "'");
    }
    std::sort(files.begin(), files.end());
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return from_range(std::move(files));
}

}  // namespace weft::data
