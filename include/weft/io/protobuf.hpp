#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <weft/io/byte_order.hpp>
#include <weft/io/utf8.hpp>

namespace weft::detail::files {

/// Writes a protocol buffer, a field at a time. Each member takes the field's number first.
class ProtoMessage {
public:
    /// An int32, an int64 or an enum.
    ProtoMessage& integer(unsigned field, std::int64_t value) {
        key(field, Wire::varint);
        varint(static_cast<std::uint64_t>(value));
        return *this;
    }

    ProtoMessage& float32(unsigned field, float value) {
        key(field, Wire::fixed32);
        append_little_endian(encoded_, value);
        return *this;
    }

    ProtoMessage& float64(unsigned field, double value) {
        key(field, Wire::fixed64);
        append_little_endian(encoded_, value);
        return *this;
    }

    ProtoMessage& packed(unsigned field, std::span<const double> values) {
        key(field, Wire::delimited);
        varint(values.size_bytes());
        for (const double value : values) append_little_endian(encoded_, value);
        return *this;
    }

    ProtoMessage& bytes(unsigned field, std::string_view content) {
        key(field, Wire::delimited);
        varint(content.size());
        encoded_ += content;
        return *this;
    }

    /// Readers drop a whole message for one string that is not UTF-8, so it is repaired.
    ProtoMessage& string(unsigned field, std::string_view text) {
        return bytes(field, repaired_utf8(text));
    }

    ProtoMessage& message(unsigned field, const ProtoMessage& inner) {
        return bytes(field, inner.encoded_);
    }

    ProtoMessage& fields_of(const ProtoMessage& other) {
        encoded_ += other.encoded_;
        return *this;
    }

    [[nodiscard]] const std::string& encoded() const noexcept { return encoded_; }

private:
    enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

    void key(unsigned field, Wire wire) { varint(field << 3U | static_cast<unsigned>(wire)); }

    void varint(std::uint64_t value) {
        for (; value >= 0x80; value >>= 7U) encoded_ += static_cast<char>(value | 0x80U);
        encoded_ += static_cast<char>(value);
    }

    std::string encoded_;
};

}  // namespace weft::detail::files
