#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/content.hpp>
#include <weft/io/crc32.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/inflater.hpp>
#include <weft/io/raw_file.hpp>
#include <weft/io/zip/fields.hpp>
#include <weft/io/zip/format.hpp>

namespace weft::detail::zip {

/// The content of one member of an archive. Nothing else may read the file meanwhile.
template <class = OnDemand>
class Member final : public files::Content {
public:
    Member(files::RawFile& file, Entry entry) : file_(file), entry_(std::move(entry)) {
        if ((entry_.flags & encrypted_flag) != 0) fail<InvalidArgumentError>("is encrypted");
        const bool deflated = entry_.method == deflated_method;
        if (!deflated && entry_.method != stored_method) {
            fail<InvalidArgumentError>("is packed by method " + std::to_string(entry_.method) +
                                       ", but only stored and deflated members can be read");
        }
        seek_data();
        if (deflated ? entry_.size / files::deflate_best_ratio > entry_.packed_size
                     : entry_.size != entry_.packed_size) {
            fail<DataLossError>("declares " + std::to_string(entry_.size) + " bytes, which its " +
                                std::to_string(entry_.packed_size) + " cannot hold");
        }
        if (deflated) inflater_.emplace(file_, entry_.packed_size, files::Framing::none);
    }

    [[nodiscard]] std::uint64_t size_bound() const noexcept override { return entry_.size; }

    std::size_t read(std::span<unsigned char> bytes) override {
        const std::size_t count = inflater_ ? inflater_->read(bytes)
                                            : file_.read(bytes.first(std::min<std::uint64_t>(
                                                  bytes.size(), entry_.size - done_)));
        crc_.update(bytes.first(count));
        done_ += count;

        const bool ended = count < bytes.size();
        if (ended ? done_ != entry_.size : done_ > entry_.size) {
            fail<DataLossError>("is corrupt: it does not have its declared length");
        }
        if (ended && crc_.value() != entry_.crc) fail<DataLossError>("fails its checksum");
        return count;
    }

private:
    /// Only the directory's sizes and checksum count: a writer that cannot seek has none to put in
    /// the local header.
    void seek_data() {
        const std::string record = read_at(file_, entry_.offset, local_header_bytes);
        Fields header(file_, record);
        header.expect(local_header_signature);
        header.skip(22);
        const auto name_length = header.number<std::uint16_t>();
        const auto extras_length = header.number<std::uint16_t>();

        const std::uint64_t name_offset = entry_.offset + local_header_bytes;
        if (read_at(file_, name_offset, name_length) != entry_.name) {
            fail<DataLossError>("is corrupt: its own header has another name");
        }
        const std::uint64_t data_offset = name_offset + name_length + extras_length;
        check_within(file_, data_offset, entry_.packed_size);
        file_.seek(data_offset);
    }

    [[nodiscard]] std::string subject() const override {
        return files::excerpt(entry_.name) + " in " + file_.subject();
    }
    [[nodiscard]] bool has_checksum() const noexcept override { return true; }

    files::RawFile& file_;
    Entry entry_;
    std::optional<files::Inflater> inflater_;
    files::Crc32 crc_;
    std::uint64_t done_ = 0;
};

}  // namespace weft::detail::zip
