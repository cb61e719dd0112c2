#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/raw_file.hpp>
#include <weft/io/utf8.hpp>
#include <weft/io/zip/directory.hpp>
#include <weft/io/zip/member.hpp>
#include <weft/io/zip/writer.hpp>

// A .npz file is a zip archive that holds the array NAME as the member NAME.npy.

namespace weft::detail::files {

inline constexpr std::string_view npy_suffix = ".npy";

template <class = OnDemand>
std::vector<std::string> array_names(const std::vector<zip::Entry>& entries) {
    std::vector<std::string> names;
    for (const zip::Entry& entry : entries) {
        if (!entry.name.ends_with(npy_suffix)) continue;
        names.push_back(entry.name.substr(0, entry.name.size() - npy_suffix.size()));
    }
    return names;
}

template <class = OnDemand>
zip::Entry find_array(RawFile& file, std::string_view name) {
    const std::vector<zip::Entry> entries = zip::read_directory(file);
    const std::string member = std::string(name).append(npy_suffix);
    const auto is_wanted = [&](const zip::Entry& entry) { return entry.name == member; };
    const auto found = std::find_if(entries.begin(), entries.end(), is_wanted);
    if (found == entries.end()) {
        file.fail<NotFoundError>("has no array " + excerpt(name) + ": it holds " +
                                 excerpts(array_names(entries)));
    }
    if (std::any_of(found + 1, entries.end(), is_wanted)) {
        file.fail<DataLossError>("has several arrays named " + excerpt(name));
    }
    return *found;
}

/// Adds `name` to those `taken` in the archive that is about to be written, or throws.
template <class = OnDemand>
void claim_array_name(const std::filesystem::path& path, const std::string& name,
                      std::set<std::string>& taken) {
    const auto refuse = [&](const std::string& cause) {
        throw InvalidArgumentError("weft: \"" + detail::files::text_of(path) +
                                   "\" cannot be written: the name " + excerpt(name) + " " + cause);
    };
    if (name.size() + npy_suffix.size() > UINT16_MAX) refuse("is too long");
    // Python would cut the name short at a null character.
    if (!is_utf8(name) || name.find('\0') != std::string::npos) refuse("is not UTF-8 text");
    if (!taken.insert(name).second) refuse("is given twice");
}

}  // namespace weft::detail::files

namespace weft::io {

/// The names of the arrays in a file of `numpy.savez` or `numpy.savez_compressed`, in its order.
/// Blocks and allocates; thread-safe.
template <class = detail::OnDemand>
[[nodiscard]] std::vector<std::string> list_npz(const std::filesystem::path& path) {
    detail::files::RawFile file(path);
    return detail::files::array_names(detail::zip::read_directory(file));
}

/// Reads one array of a .npz file as `read_npy` would, and verifies its checksum. A compressed one
/// needs `WEFT_WITH_ZLIB`. An unknown `name` raises `NotFoundError`, which lists the known ones.
/// Blocks and allocates; thread-safe.
template <class T, Dim... Sizes>
[[nodiscard]] auto read_npz(const std::filesystem::path& path, std::string_view name) {
    constexpr bool is_element = Element<T>;
    static_assert(is_element,
                  "weft: read_npz converts to float, double, float16, bfloat16, int, int64_t, "
                  "int8_t, uint8_t or bool");
    detail::files::RawFile file(path);
    detail::zip::Member<> member(file, detail::files::find_array(file, name));
    return detail::files::read_array<std::conditional_t<is_element, T, double>, Sizes...>(
        member, detail::files::read_npy_header(member));
}

class NpzEntry;

template <class = detail::OnDemand>
void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries);

/// A name and a tensor for `write_npz`. It refers to the tensor, which must outlive it.
class NpzEntry {
public:
    template <class T, Dim... Sizes>
    NpzEntry(std::string name, const Tensor<T, Sizes...>& tensor)
        : name_(std::move(name)), bytes_(detail::files::npy_bytes(tensor)) {}

private:
    template <class>
    friend void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries);

    std::string name_;
    detail::files::NpyBytes bytes_;
};

/// Writes an uncompressed file for `numpy.load`: `write_npz(path, {{"x", images}, {"y", labels}})`.
/// It appears whole or not at all: after an error, `path` holds what it held before. Blocks until
/// the file is on the disk, and allocates; thread-safe.
template <class>
void write_npz(const std::filesystem::path& path, const std::vector<NpzEntry>& entries) {
    std::set<std::string> names;
    for (const NpzEntry& entry : entries) detail::files::claim_array_name(path, entry.name_, names);

    detail::zip::Writer<> archive(path);
    for (const NpzEntry& entry : entries) {
        archive.add(std::string(entry.name_).append(detail::files::npy_suffix),
                    {detail::files::bytes_of(entry.bytes_.header), entry.bytes_.elements});
    }
    archive.commit();
}

}  // namespace weft::io
