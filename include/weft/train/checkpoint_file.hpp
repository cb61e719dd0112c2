#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/raw_file.hpp>
#include <weft/io/safetensors_index.hpp>
#include <weft/io/safetensors_reader.hpp>
#include <weft/io/safetensors_seal.hpp>
#include <weft/train/checkpoint.hpp>

namespace weft::detail::checkpoint {

inline void require(const safetensors::Status& status, std::string_view title) {
    if (status.ok()) return;
    const std::string message = "weft: " + std::string(title) + " " + status.cause;
    if (status.code == safetensors::Status::Code::too_new) throw FailedPreconditionError(message);
    throw DataLossError(message);
}

/// The result points into `file`.
template <class = OnDemand>
safetensors::Contents checked_contents(safetensors::Bytes file, std::string_view title) {
    safetensors::Contents contents;
    require(safetensors::read(file, contents), title);
    require(safetensors::check_seal(contents), title);
    return contents;
}

/// A safetensors file, or all the shards of an index, read into memory and checked.
template <class = OnDemand>
class LoadedFile {
public:
    explicit LoadedFile(const std::filesystem::path& path) {
        if (path.extension() == ".json") {
            read_shards(path);
        } else {
            contents_ = read_one(path);
        }
    }

    [[nodiscard]] const safetensors::Contents& contents() const noexcept { return contents_; }

private:
    safetensors::Bytes read_all(files::RawFile& file) {
        const AlignedBuffer& memory = memory_.emplace_back(static_cast<Index>(file.size()));
        const std::span bytes(reinterpret_cast<unsigned char*>(memory.data()),
                              static_cast<std::size_t>(file.size()));
        file.rewind();
        return bytes.first(file.read(bytes));
    }

    safetensors::Contents read_one(const std::filesystem::path& path) {
        files::RawFile file(path);
        std::array<unsigned char, safetensors::start_bytes> start{};
        require(safetensors::check_start({start.data(), file.read(start)}), title_of(path));
        return checked_contents(read_all(file), title_of(path));
    }

    void read_shards(const std::filesystem::path& index) {
        files::RawFile file(index);
        safetensors::ShardMap shard_of;
        require(safetensors::read_index(safetensors::text_of(read_all(file)), shard_of),
                title_of(index));
        std::set<std::string_view> names;
        for (const auto& [entry, name] : shard_of) {
            if (!names.insert(name).second) continue;
            const std::filesystem::path path = index.parent_path() / name;
            safetensors::Contents shard = read_one(path);
            require(safetensors::merge_shard(shard_of, name, shard, contents_), title_of(path));
        }
    }

    std::vector<AlignedBuffer> memory_;
    safetensors::Contents contents_;  ///< Points into `memory_`.
};

}  // namespace weft::detail::checkpoint
