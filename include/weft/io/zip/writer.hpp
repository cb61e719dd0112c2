#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/crc32.hpp>
#include <weft/io/zip/format.hpp>

namespace weft::detail::zip {

/// Writes an archive of stored members. It always uses zip64, so the largest archives take the
/// same path as the smallest, and one fixed date, so equal members give equal files.
template <class Later = OnDemand>
class Writer {
public:
    explicit Writer(const std::filesystem::path& path) : file_(path) {}

    /// Adds a member made of `parts`. Its `name` is UTF-8, of at most 65535 bytes.
    void add(std::string_view name, std::initializer_list<std::span<const unsigned char>> parts) {
        files::Crc32 crc;
        U64 size = 0;
        for (const auto part : parts) {
            crc.update(part);
            size += part.size();
        }

        constexpr U16 midnight = 0;
        constexpr U16 first_of_1980 = 1U << 5U | 1U;
        const std::string common =
            fields(zip64_version, utf8_name_flag, stored_method, midnight, first_of_1980,
                   crc.value(), see_zip64, see_zip64, static_cast<U16>(name.size()));

        const std::string entry_extra = zip64_extra(size, size, offset_);
        constexpr U16 no_comment = 0;
        constexpr U16 binary = 0;
        constexpr U32 no_attributes = 0;
        directory_ +=
            fields(entry_signature, zip64_version, common, static_cast<U16>(entry_extra.size()),
                   no_comment, U16{only_disk}, binary, no_attributes, see_zip64, name, entry_extra);
        ++count_;

        const std::string local_extra = zip64_extra(size, size);
        const std::string header = fields(local_header_signature, common,
                                          static_cast<U16>(local_extra.size()), name, local_extra);
        file_.write(header);
        for (const auto part : parts) file_.write(part);
        offset_ += header.size() + size;
    }

    /// Ends the archive and gives it its name. Call it once.
    void commit() {
        const U64 length = directory_.size();
        // NumPy tells an empty archive by its first bytes, which must be the plain end record's.
        if (count_ == 0) {
            file_.write(fields(end_signature, std::string(end_bytes - end_signature.size(), '\0')));
            return file_.commit();
        }
        constexpr U64 rest_of_record = zip64_end_bytes - zip64_end_signature.size() - sizeof(U64);
        constexpr U32 disks = 1;
        constexpr U16 count_in_zip64 = 0xffff;
        constexpr U16 no_comment = 0;
        file_.write(directory_ +
                    fields(zip64_end_signature, rest_of_record, zip64_version, zip64_version,
                           only_disk, only_disk, count_, count_, length, offset_) +
                    fields(zip64_locator_signature, only_disk, U64{offset_ + length}, disks) +
                    fields(end_signature, U16{only_disk}, U16{only_disk}, count_in_zip64,
                           count_in_zip64, see_zip64, see_zip64, no_comment));
        file_.commit();
    }

private:
    using U16 = std::uint16_t;
    using U32 = std::uint32_t;
    using U64 = std::uint64_t;

    static constexpr U16 zip64_version = 45;
    static constexpr U32 only_disk = 0;

    /// Strings as they are, and numbers at the width of their types.
    template <class... Values>
    static std::string fields(const Values&... values) {
        std::string bytes;
        const auto append = [&]<class Value>(const Value& value) {
            if constexpr (std::unsigned_integral<Value>) {
                files::append_little_endian(bytes, value);
            } else {
                bytes += value;
            }
        };
        (append(values), ...);
        return bytes;
    }

    static std::string zip64_extra(std::same_as<U64> auto... values) {
        return fields(zip64_extra_tag, U16{(sizeof(values) + ...)}, values...);
    }

    Deferred<files::AtomicFile<>, Later> file_;
    std::string directory_;
    U64 count_ = 0;
    U64 offset_ = 0;
};

}  // namespace weft::detail::zip
