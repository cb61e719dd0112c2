#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/hash.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/crc32.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail::gpu {

/// Compiled kernels on disk. A file is named after its key's hash, and holds the key, a NUL, the
/// binary, and ten digits of the binary's CRC-32. It appears whole or not at all, so any number of
/// processes may share the folder. A file that is damaged, or a folder that cannot be written, only
/// costs a compilation.
class KernelCache {
public:
    static constexpr std::string_view extension = ".kernels";

    /// An empty `folder` turns it off. Beyond `most_bytes`, the files used least recently go.
    explicit KernelCache(std::filesystem::path folder, std::uintmax_t most_bytes = 256U << 20U)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}

    [[nodiscard]] std::optional<std::string> find(const std::string& key) const try {
        if (folder_.empty()) return std::nullopt;
        files::RawFile file(path_of(key));
        if (file.size() <= key.size() + checksum_digits || file.size() > most_bytes_)
            return std::nullopt;
        std::string content(file.size(), '\0');
        file.read({reinterpret_cast<unsigned char*>(content.data()), content.size()});
        std::string binary =
            content.substr(key.size() + 1, content.size() - key.size() - 1 - checksum_digits);
        if (content != entry(key, binary)) return std::nullopt;
        std::error_code read_only;
        last_write_time(path_of(key), std::filesystem::file_time_type::clock::now(), read_only);
        return binary;
    } catch (const Error&) {
        return std::nullopt;
    }

    void store(const std::string& key, const std::string& binary) const try {
        if (folder_.empty()) return;
        // Whoever can write here can choose the code that runs.
        if (create_directories(folder_)) permissions(folder_, std::filesystem::perms::owner_all);
        files::AtomicFile<> file(path_of(key));
        file.write(entry(key, binary));
        file.commit();
        trim();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    }

private:
    static constexpr std::size_t checksum_digits = 10;

    static std::string entry(const std::string& key, const std::string& binary) {
        const std::span bytes(reinterpret_cast<const unsigned char*>(binary.data()), binary.size());
        std::string checksum = std::to_string(files::Crc32().update(bytes).value());
        checksum.insert(0, checksum_digits - checksum.size(), '0');
        return str_cat({key, std::string(1, '\0'), binary, checksum});
    }

    [[nodiscard]] std::filesystem::path path_of(const std::string& key) const {
        return folder_ / str_cat({std::to_string(hash_of(key)), extension});
    }

    void trim() const {
        std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> entries;
        for (const auto& file : std::filesystem::directory_iterator(folder_)) {
            if (file.path().extension() == extension)
                entries.emplace_back(file.last_write_time(), file.path());
        }
        std::sort(entries.rbegin(), entries.rend());
        std::uintmax_t bytes = 0;
        for (const auto& [time, path] : entries) {
            bytes += file_size(path);
            if (bytes > most_bytes_) remove(path);
        }
    }

    std::filesystem::path folder_;
    std::uintmax_t most_bytes_;
};

}  // namespace weft::detail::gpu
