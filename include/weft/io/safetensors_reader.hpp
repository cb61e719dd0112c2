#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/json_reader.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>

namespace weft::detail::safetensors {

/// Enough of a file's start for `check_start`.
inline constexpr std::size_t start_bytes = 32;

/// Tells from the first bytes whether the rest is worth reading.
inline Status check_start(Bytes start) {
    const auto foreign = [](const std::string& why) {
        return Status{Status::Code::damaged, "is not a safetensors file: " + why};
    };
    if (start.empty()) return foreign("it is empty");
    if (start.size() < length_bytes) return foreign("it is only a few bytes long");
    if (files::load_little_endian<std::uint64_t>(start.data()) <= max_header_bytes) return {};

    const std::string_view text = text_of(start);
    if (text.starts_with("PK\3\4")) return foreign("it is a zip archive, as torch.save writes");
    if (text.starts_with("\x89HDF")) return foreign("it is an HDF5 file");
    if (text.starts_with("\x1f\x8b")) return foreign("it is compressed with gzip");
    if (text.starts_with('{')) return foreign("it is JSON; an index loads by its path, as .json");
    if (text.starts_with("version https://git-lfs")) return foreign("it is a Git LFS pointer");
    return foreign("it declares a header of more than " + std::to_string(max_header_bytes) +
                   " bytes");
}

/// Reads a header, and checks each of its claims against the data that follows it.
template <class = OnDemand>
class HeaderReader {
public:
    HeaderReader(std::string_view header, Bytes data, Contents& contents) noexcept
        : json_(header), data_(data), contents_(contents) {}

    Status read() && {
        const auto member = [this](const std::string& key) {
            return key == metadata_key ? read_metadata() : read_entry(key);
        };
        if (json_.object(member) && json_.end() && check_tiling()) return {};
        if (cause_.empty()) {
            refuse("its header is malformed at byte " +
                   std::to_string(length_bytes + json_.position()));
        }
        return {Status::Code::damaged, std::move(cause_)};
    }

private:
    bool refuse(const std::string& why) {
        cause_ = "is not a valid safetensors file: " + why;
        return false;
    }

    bool refuse_entry(std::string_view name, const std::string& why) {
        return refuse("entry " + files::json_string(name) + " " + why);
    }

    bool read_metadata() {
        if (std::exchange(has_metadata_, true)) return refuse("it has metadata twice");
        return json_.null() || json_.object([this](const std::string& key) {
            const auto [place, is_new] = contents_.metadata.try_emplace(key);
            if (is_new) return json_.string(place->second);
            return refuse("its metadata has the key " + files::json_string(key) + " twice");
        });
    }

    bool read_entry(const std::string& name) {
        const auto [place, is_new] = contents_.entries.try_emplace(name);
        if (!is_new) return refuse_entry(name, "appears twice");
        Entry& entry = place->second;
        Sizes offsets;
        int dtypes = 0;
        int shapes = 0;
        int ranges = 0;
        const auto field = [&](const std::string& key) {
            if (key == "dtype") return ++dtypes == 1 && json_.string(entry.dtype);
            if (key == "shape") return ++shapes == 1 && read_sizes(entry.shape, max_entry_rank);
            if (key == "data_offsets") return ++ranges == 1 && read_sizes(offsets, 2);
            return json_.skip();
        };
        if (!json_.object(field)) {
            return refuse_entry(
                name, "is malformed at byte " + std::to_string(length_bytes + json_.position()));
        }
        if (dtypes == 0 || shapes == 0 || offsets.size() < 2) {
            return refuse_entry(name, "lacks a dtype, a shape or two data_offsets");
        }
        return locate(place->first, entry, offsets[0], offsets[1]);
    }

    bool read_sizes(Sizes& sizes, std::size_t most) {
        return json_.array(
            [&] { return sizes.size() < most && json_.natural(sizes.emplace_back()); });
    }

    bool locate(std::string_view name, Entry& entry, std::uint64_t begin, std::uint64_t end) {
        if (begin > end) return refuse_entry(name, "ends before it begins");
        if (end > data_.size()) {
            cause_ = "is truncated: entry " + files::json_string(name) + " ends at byte " +
                     std::to_string(end) + " of the data, which has " +
                     std::to_string(data_.size());
            return false;
        }
        entry.data =
            data_.first(static_cast<std::size_t>(end)).subspan(static_cast<std::size_t>(begin));
        if (!has_declared_size(entry)) {
            return refuse_entry(name, "has " + std::to_string(entry.data.size()) +
                                          " bytes, which is wrong for " + entry.dtype + " " +
                                          shape_text(entry.shape));
        }
        if (begin == end || starts_.try_emplace(begin, name).second) return true;
        return refuse_entry(name, "overlaps another");
    }

    /// Divides, since a product could overflow.
    static bool has_declared_size(const Entry& entry) noexcept {
        const std::size_t width = element_bytes(entry.dtype);
        if (width == 0) return true;
        const auto& shape = entry.shape;
        if (std::find(shape.begin(), shape.end(), 0U) != shape.end()) return entry.data.empty();
        std::uint64_t rest = entry.data.size();
        for (const std::uint64_t size : shape) {
            if (rest % size != 0) return false;
            rest /= size;
        }
        return rest == width;
    }

    /// Each byte of the data belongs to exactly one entry.
    bool check_tiling() {
        std::uint64_t covered = 0;
        for (const auto& [begin, name] : starts_) {
            if (begin < covered) return refuse_entry(name, "overlaps another");
            if (begin > covered) return refuse_entry(name, "follows bytes that belong to no entry");
            covered += contents_.entries.find(name)->second.data.size();
        }
        return covered == data_.size() || refuse("it goes on after its last entry");
    }

    files::JsonReader json_;
    Bytes data_;
    Contents& contents_;
    std::map<std::uint64_t, std::string_view> starts_;  ///< Of the entries that are not empty.
    bool has_metadata_ = false;
    std::string cause_;
};

/// On success, `contents` describes `file` and points into it. Allocates in proportion to the
/// header's real length, and never by a size that the file declares.
template <class = OnDemand>
Status read(Bytes file, Contents& contents) {
    contents = {};
    if (Status status = check_start(file); !status.ok()) return status;
    const auto length =
        static_cast<std::size_t>(files::load_little_endian<std::uint64_t>(file.data()));
    const Bytes rest = file.subspan(length_bytes);
    if (length > rest.size()) return {Status::Code::damaged, "is truncated within its header"};
    return HeaderReader<>(text_of(rest.first(length)), rest.subspan(length), contents).read();
}

}  // namespace weft::detail::safetensors
