#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/crc32.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/protobuf.hpp>

namespace weft::detail::files {

/// Castagnoli's CRC.
using Crc32c = ReflectedCrc<0x82f63b78>;

/// A TFRecord: the length and the content, each followed by its masked checksum.
inline std::string tf_record(std::string_view content) {
    const auto masked_crc = [](std::string_view bytes) -> std::uint32_t {
        return std::rotr(Crc32c().update(bytes_of(bytes)).value(), 15) + 0xa282ead8U;
    };
    std::string record;
    append_little_endian<std::uint64_t>(record, content.size());
    append_little_endian(record, masked_crc(record));
    record += content;
    append_little_endian(record, masked_crc(content));
    return record;
}

/// A new file of TensorBoard's events. Each goes straight to the system, so that readers see it
/// at once, a crash does not lose it, and an error reaches the caller who met it. Thread-safe.
template <class = OnDemand>
class EventFile {
public:
    explicit EventFile(const std::filesystem::path& directory) {
        make_directories(directory);
        for (auto time = now(); !try_create(directory, time);) ++time;
        append(stamped().string(file_version_field, "brain.Event:2"));
    }

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

    void add(const ProtoMessage& summary, std::int64_t step) {
        append(stamped().integer(step_field, step).message(summary_field, summary));
    }

    void sync() {
        {
            const std::lock_guard guard(mutex_);
            finish_record();
        }
        file_->sync();
    }

private:
    /// Of `tensorboard.Event`.
    enum Field : unsigned {
        wall_time_field = 1,
        step_field = 2,
        file_version_field = 3,
        summary_field = 5
    };

    static std::chrono::microseconds now() noexcept {
        const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
        return std::chrono::duration_cast<std::chrono::microseconds>(since_1970);
    }

    static ProtoMessage stamped() {
        return ProtoMessage().float64(wall_time_field,
                                      std::chrono::duration<double>(now()).count());
    }

    /// TensorBoard reads a directory's files in the order of their names.
    bool try_create(const std::filesystem::path& directory, std::chrono::microseconds time) {
        std::string digits = std::to_string(time.count());
        if (digits.size() > 6) digits.insert(digits.size() - 6, 1, '.');
        path_ = directory / ("events.out.tfevents." + digits + ".weft");
        return file_.emplace(text_of(path_)).try_create(path_);
    }

    void append(const ProtoMessage& event) {
        std::string record = tf_record(event.encoded());
        const std::lock_guard guard(mutex_);
        finish_record();
        const std::size_t written = file_->write_some(std::as_bytes(std::span(record)));
        unwritten_.swap(record.erase(0, written));
        finish_record();
    }

    /// Readers stop at a broken record, so one that a full disk cut short is completed first.
    void finish_record() {
        while (!unwritten_.empty()) {
            unwritten_.erase(0, file_->write_some(std::as_bytes(std::span(unwritten_))));
        }
    }

    std::filesystem::path path_;
    std::optional<OutputFile> file_;
    std::mutex mutex_;
    std::string unwritten_;
};

}  // namespace weft::detail::files
