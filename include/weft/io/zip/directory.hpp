#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/raw_file.hpp>
#include <weft/io/zip/fields.hpp>
#include <weft/io/zip/format.hpp>

namespace weft::detail::zip {

struct DirectoryPlace {
    std::uint64_t count = 0;
    std::uint64_t length = 0;
    std::uint64_t offset = 0;
};

/// The offset of the end record, which only its comment follows.
template <class = OnDemand>
std::uint64_t find_end(files::RawFile& file) {
    const std::uint64_t start = file.size() - std::min(file.size(), end_bytes + UINT16_MAX);
    const std::string tail = read_at(file, start, file.size() - start);
    for (std::size_t comment = 0; end_bytes + comment <= tail.size(); ++comment) {
        const std::size_t at = tail.size() - comment - end_bytes;
        Fields end(file, std::string_view(tail).substr(at));
        if (end.bytes(end_signature.size()) != end_signature) continue;
        end.skip(16);
        if (end.number<std::uint16_t>() == comment) return start + at;
    }
    const std::string first = read_at(file, 0, std::min<std::uint64_t>(file.size(), 4));
    file.fail<DataLossError>(first == local_header_signature
                                 ? "is truncated or extended: it does not end as a zip archive does"
                                 : "is not a zip archive, as a .npz file is");
}

template <class = OnDemand>
DirectoryPlace read_zip64_end(files::RawFile& file, std::uint64_t offset) {
    const std::string record = read_at(file, offset, zip64_end_bytes);
    Fields end(file, record);
    end.expect(zip64_end_signature);
    end.skip(28);  // Its length, two versions, two disk numbers and the count on this disk.
    return {end.number<std::uint64_t>(), end.number<std::uint64_t>(), end.number<std::uint64_t>()};
}

template <class = OnDemand>
DirectoryPlace find_directory(files::RawFile& file) {
    const std::uint64_t end_offset = find_end(file);
    if (end_offset >= zip64_locator_bytes) {
        const std::string record =
            read_at(file, end_offset - zip64_locator_bytes, zip64_locator_bytes);
        Fields locator(file, record);
        if (locator.bytes(zip64_locator_signature.size()) == zip64_locator_signature) {
            locator.skip(4);  // A disk number.
            return read_zip64_end(file, locator.number<std::uint64_t>());
        }
    }
    const std::string record = read_at(file, end_offset, end_bytes);
    Fields end(file, record);
    end.skip(10);  // The signature, two disk numbers and the count on this disk.
    return {end.number<std::uint16_t>(), end.number<std::uint32_t>(), end.number<std::uint32_t>()};
}

/// The zip64 extra field holds only the values that the entry defers to it, in this order.
inline void widen(const files::RawFile& file, Entry& entry, Fields extras) {
    while (extras.remaining() >= 4) {
        const auto tag = extras.number<std::uint16_t>();
        Fields extra(file, extras.bytes(extras.number<std::uint16_t>()));
        if (tag != zip64_extra_tag) continue;
        for (std::uint64_t* value : {&entry.size, &entry.packed_size, &entry.offset}) {
            if (*value == see_zip64) *value = extra.number<std::uint64_t>();
        }
    }
}

template <class = OnDemand>
Entry parse_entry(const files::RawFile& file, Fields& fields) {
    Entry entry;
    fields.expect(entry_signature);
    fields.skip(4);  // Two versions.
    entry.flags = fields.number<std::uint16_t>();
    entry.method = fields.number<std::uint16_t>();
    fields.skip(4);  // The time and date.
    entry.crc = fields.number<std::uint32_t>();
    entry.packed_size = fields.number<std::uint32_t>();
    entry.size = fields.number<std::uint32_t>();
    const auto name_length = fields.number<std::uint16_t>();
    const auto extras_length = fields.number<std::uint16_t>();
    const auto comment_length = fields.number<std::uint16_t>();
    fields.skip(8);  // A disk number, and attributes.
    entry.offset = fields.number<std::uint32_t>();
    entry.name = fields.bytes(name_length);
    widen(file, entry, Fields(file, fields.bytes(extras_length)));
    fields.skip(comment_length);
    return entry;
}

template <class = OnDemand>
std::vector<Entry> read_directory(files::RawFile& file) {
    const DirectoryPlace place = find_directory(file);
    const std::string directory = read_at(file, place.offset, place.length);
    std::vector<Entry> entries;
    for (Fields fields(file, directory); fields.remaining() > 0;) {
        entries.push_back(parse_entry(file, fields));
    }
    if (entries.size() != place.count) {
        fail_corrupt(file, "its directory has " + std::to_string(entries.size()) +
                               " entries in place of " + std::to_string(place.count));
    }
    return entries;
}

}  // namespace weft::detail::zip
