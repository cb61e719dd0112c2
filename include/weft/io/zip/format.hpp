#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A zip archive, as PKWARE's APPNOTE.TXT defines it. Each member is a local header and its data. A
// directory of all the members follows, and an end record that says where the directory is. Fields
// are little-endian. One that is too narrow holds all ones, and its value is in a zip64 record.

namespace weft::detail::zip {

inline constexpr std::string_view local_header_signature = "PK\3\4";
inline constexpr std::string_view entry_signature = "PK\1\2";
inline constexpr std::string_view end_signature = "PK\5\6";
inline constexpr std::string_view zip64_end_signature = "PK\6\6";
inline constexpr std::string_view zip64_locator_signature = "PK\6\7";

// The lengths of the records' fixed parts.
inline constexpr std::uint64_t local_header_bytes = 30;
inline constexpr std::uint64_t end_bytes = 22;
inline constexpr std::uint64_t zip64_end_bytes = 56;
inline constexpr std::uint64_t zip64_locator_bytes = 20;

inline constexpr std::uint16_t zip64_extra_tag = 1;
inline constexpr std::uint32_t see_zip64 = 0xffff'ffff;

inline constexpr std::uint16_t encrypted_flag = 1U << 0U;
inline constexpr std::uint16_t utf8_name_flag = 1U << 11U;

inline constexpr std::uint16_t stored_method = 0;
inline constexpr std::uint16_t deflated_method = 8;

/// What the directory says about a member.
struct Entry {
    std::string name{};
    std::uint16_t flags = 0;
    std::uint16_t method = stored_method;
    std::uint32_t crc = 0;
    std::uint64_t size = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t offset = 0;  ///< Of the local header.
};

}  // namespace weft::detail::zip
