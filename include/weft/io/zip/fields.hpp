#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/raw_file.hpp>

// An archive's offsets and lengths are followed only through these, which check every one.

namespace weft::detail::zip {

[[noreturn]] inline void fail_corrupt(const files::RawFile& file, const std::string& cause) {
    file.fail<DataLossError>("is a corrupt zip archive: " + cause);
}

inline void check_within(const files::RawFile& file, std::uint64_t offset, std::uint64_t length) {
    if (offset > file.size() || length > file.size() - offset) {
        fail_corrupt(file, "it declares " + std::to_string(length) + " bytes at offset " +
                               std::to_string(offset) + ", beyond its end");
    }
}

inline std::string read_at(files::RawFile& file, std::uint64_t offset, std::uint64_t length) {
    check_within(file, offset, length);
    std::string bytes(length, '\0');
    file.seek(offset);
    bytes.resize(file.read(files::writable_bytes_of(bytes)));
    return bytes;
}

/// Takes records apart, a field at a time.
class Fields {
public:
    Fields(const files::RawFile& file, std::string_view bytes) : file_(file), rest_(bytes) {}

    [[nodiscard]] std::size_t remaining() const noexcept { return rest_.size(); }

    std::string_view bytes(std::size_t count) {
        if (count > rest_.size()) fail_corrupt(file_, "a record ends early");
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }

    void skip(std::size_t count) { bytes(count); }

    void expect(std::string_view signature) {
        if (bytes(signature.size()) != signature) fail_corrupt(file_, "a record is out of place");
    }

    template <std::unsigned_integral T>
    T number() {
        return files::load_little_endian<T>(files::bytes_of(bytes(sizeof(T))).data());
    }

private:
    const files::RawFile& file_;
    std::string_view rest_;
};

}  // namespace weft::detail::zip
