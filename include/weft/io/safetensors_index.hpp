#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/json_reader.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>

// A large model is several safetensors files, its shards, and a JSON index whose "weight_map"
// gives the shard of each entry.

namespace weft::detail::safetensors {

using ShardMap = std::map<std::string, std::string, std::less<>>;

/// Shards lie beside their index, so a name that could lead elsewhere is refused.
template <class = OnDemand>
Status read_index(std::string_view text, ShardMap& shard_of) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

    files::JsonReader json(text);
    std::string cause;
    const auto read_entry = [&](const std::string& entry) {
        const auto [place, is_new] = shard_of.try_emplace(entry);
        if (!is_new) {
            cause = "it lists entry " + files::json_string(entry) + " twice";
        } else if (std::string& shard = place->second; !json.string(shard)) {
            return false;
        } else if (shard.empty() || shard == "." || shard == ".." ||
                   shard.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
            cause = "its shard " + files::json_string(shard) + " is no file beside it";
        }
        return cause.empty();
    };
    const auto read_member = [&](const std::string& key) {
        return key == "weight_map" ? json.object(read_entry) : json.skip();
    };

    if (json.object(read_member) && json.end()) {
        if (!shard_of.empty()) return {};
        cause = "it has no \"weight_map\" with entries";
    }
    if (cause.empty()) cause = "it is malformed at byte " + std::to_string(json.position());
    return {Status::Code::damaged, "is not an index of safetensors files: " + cause};
}

/// Moves the contents of the shard called `name` into `all`, if they are what the index says.
template <class = OnDemand>
Status merge_shard(const ShardMap& shard_of, std::string_view name, Contents& shard,
                   Contents& all) {
    const auto disagrees = [](const char* verb, std::string_view entry) {
        return Status{Status::Code::damaged, "does not match its index: it " + std::string(verb) +
                                                 " entry " + files::json_string(entry)};
    };
    for (const auto& [entry, home] : shard_of) {
        if (home == name && !shard.entries.contains(entry)) return disagrees("lacks", entry);
    }
    for (const auto& [entry, unused] : shard.entries) {
        const auto home = shard_of.find(entry);
        if (home == shard_of.end() || home->second != name) return disagrees("also has", entry);
    }
    all.entries.merge(shard.entries);
    all.metadata.merge(shard.metadata);
    return {};
}

}  // namespace weft::detail::safetensors
