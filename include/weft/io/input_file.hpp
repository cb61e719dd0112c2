#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <weft/core/on_demand.hpp>
#include <weft/io/content.hpp>
#include <weft/io/inflater.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail::files {

/// A file's content, decompressed if its first bytes say that it is gzip.
class InputFile final : public Content {
public:
    explicit InputFile(const std::filesystem::path& path) : file_(path) {
        std::array<unsigned char, gzip_magic.size()> start{};
        file_.read(start);
        file_.rewind();
        if (start == gzip_magic) gzip_.emplace(file_, file_.size(), Framing::gzip);
    }

    [[nodiscard]] std::uint64_t size_bound() const noexcept override {
        return gzip_ ? file_.size() * deflate_best_ratio : file_.size();
    }

    std::size_t read(std::span<unsigned char> bytes) override {
        return gzip_ ? gzip_->read(bytes) : file_.read(bytes);
    }

private:
    [[nodiscard]] std::string subject() const override { return file_.subject(); }
    [[nodiscard]] bool has_checksum() const noexcept override { return gzip_.has_value(); }

    RawFile file_;
    std::optional<Inflater> gzip_;
};

template <class Later = OnDemand>
std::unique_ptr<Content> open_input(const std::filesystem::path& path) {
    return std::make_unique<Deferred<InputFile, Later>>(path);
}

}  // namespace weft::detail::files
