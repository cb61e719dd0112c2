#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/crc32.hpp>
#include <weft/io/json_reader.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>

// The version and the checksum that weft adds to the metadata. docs/checkpoints.md defines both,
// and stored files depend on them.

namespace weft::detail::safetensors {

inline constexpr std::uint64_t format_version = 1;

inline constexpr std::string_view reserved_prefix = "weft.";
inline constexpr std::string_view format_key = "weft.format";
inline constexpr std::string_view checksum_key = "weft.checksum";
inline constexpr std::string_view seed_key = "weft.seed";

/// The value of a text that holds decimal digits and nothing else.
inline std::optional<std::uint64_t> decimal(std::string_view text) noexcept {
    std::uint64_t value = 0;
    if (!files::parse_natural(text, value)) return std::nullopt;
    return value;
}

/// Covers what the file means and not how it is spelled, so another library may write it again.
template <class = OnDemand>
std::string checksum(const Contents& contents) {
    files::Crc32 crc;
    const auto add_number = [&crc](std::uint64_t number) {
        std::string bytes;
        files::append_little_endian(bytes, number);
        crc.update(bytes_of(bytes));
    };
    const auto add = [&](Bytes bytes) {
        add_number(bytes.size());
        crc.update(bytes);
    };

    add_number(contents.entries.size());
    for (const auto& [name, entry] : contents.entries) {
        add(bytes_of(name));
        add(bytes_of(entry.dtype));
        add_number(entry.shape.size());
        for (const std::uint64_t size : entry.shape) add_number(size);
        add(entry.data);
    }
    for (const auto& [key, value] : contents.metadata) {
        if (key == checksum_key) continue;
        add(bytes_of(key));
        add(bytes_of(value));
    }
    return std::to_string(crc.value());
}

/// Call it last.
template <class = OnDemand>
void seal(Contents& contents) {
    contents.metadata[std::string(format_key)] = std::to_string(format_version);
    contents.metadata[std::string(checksum_key)] = checksum(contents);
}

/// Any reserved key counts, so that damage to one cannot pass a file off as another program's.
inline bool is_sealed(const Contents& contents) noexcept {
    const auto first = contents.metadata.lower_bound(reserved_prefix);
    return first != contents.metadata.end() && first->first.starts_with(reserved_prefix);
}

inline Status bad_metadata(std::string_view key) {
    return {Status::Code::damaged,
            "is damaged: its metadata has no valid " + files::json_string(key)};
}

/// Another program's file has no seal, and passes.
template <class = OnDemand>
Status check_seal(const Contents& contents) {
    if (!is_sealed(contents)) return {};
    const Metadata& metadata = contents.metadata;

    const auto format = metadata.find(format_key);
    const std::uint64_t version =
        format == metadata.end() ? 0 : decimal(format->second).value_or(0);
    if (version == 0) return bad_metadata(format_key);
    if (version > format_version) {
        return {Status::Code::too_new, "needs a newer weft: it has format version " +
                                           std::to_string(version) + ", and this one reads up to " +
                                           std::to_string(format_version)};
    }

    const auto stored = metadata.find(checksum_key);
    if (stored == metadata.end()) return bad_metadata(checksum_key);
    if (stored->second == checksum(contents)) return {};
    return {Status::Code::damaged,
            "is damaged: it does not match its checksum. If it was edited on purpose, remove the "
            "metadata whose keys start with \"weft.\""};
}

}  // namespace weft::detail::safetensors
