#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#ifdef WEFT_WITH_ZLIB
#include <zlib.h>
#endif

#include <weft/core/errors.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail::files {

inline constexpr std::array<unsigned char, 2> gzip_magic{0x1f, 0x8b};

/// Deflate spends at least two bits on its longest match, 258 bytes.
inline constexpr unsigned deflate_best_ratio = 1032;

enum class Framing {
    gzip,  ///< One or more members, each with a checksum.
    none,  ///< One bare stream, as in a zip archive.
};

#ifdef WEFT_WITH_ZLIB

/// Decompresses the next `length` bytes of a file.
class Inflater {
public:
    Inflater(RawFile& file, std::uint64_t length, Framing framing)
        : file_(file), unread_(length), gzip_(framing == Framing::gzip) {
        check(inflateInit2(&stream_, gzip_ ? MAX_WBITS + 16 : -MAX_WBITS));
    }

    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&stream_); }

    /// Fills `bytes`, unless the data ends first. Returns how many were read.
    std::size_t read(std::span<unsigned char> bytes) {
        std::size_t count = 0;
        while (count < bytes.size() && (in_stream_ || start_next_member())) {
            count += inflate_some(bytes.subspan(count));
        }
        return count;
    }

private:
    void refill() {
        if (stream_.avail_in > 0) return;
        const auto wanted = std::min<std::uint64_t>(compressed_.size(), unread_);
        stream_.next_in = compressed_.data();
        stream_.avail_in = static_cast<uInt>(file_.read({compressed_.data(), wanted}));
        unread_ -= stream_.avail_in;
    }

    bool start_next_member() {
        refill();
        if (stream_.avail_in == 0) return false;
        if (!gzip_ || *stream_.next_in != gzip_magic[0]) {
            file_.fail<DataLossError>("has trailing bytes after its " + data_name());
        }
        check(inflateReset(&stream_));
        in_stream_ = true;
        return true;
    }

    std::size_t inflate_some(std::span<unsigned char> bytes) {
        const auto room = std::min<std::size_t>(bytes.size(), std::numeric_limits<uInt>::max());
        refill();
        stream_.next_out = bytes.data();
        stream_.avail_out = static_cast<uInt>(room);
        const int status = inflate(&stream_, Z_NO_FLUSH);
        check(status);
        in_stream_ = status != Z_STREAM_END;
        return room - stream_.avail_out;
    }

    void check(int status) const {
        if (status == Z_OK || status == Z_STREAM_END) return;
        if (status == Z_MEM_ERROR) file_.fail<ResourceExhaustedError>("needs more memory to read");
        // There is always room for output, so what zlib lacks is input.
        if (status == Z_BUF_ERROR) {
            file_.fail<DataLossError>("is truncated: its " + data_name() + " ends early");
        }
        const std::string cause = stream_.msg != nullptr ? stream_.msg : zError(status);
        file_.fail<DataLossError>("has corrupt " + data_name() + ": " + cause);
    }

    [[nodiscard]] std::string data_name() const { return gzip_ ? "gzip data" : "deflate data"; }

    RawFile& file_;
    std::uint64_t unread_;
    bool gzip_;
    bool in_stream_ = true;
    std::vector<unsigned char> compressed_ = std::vector<unsigned char>(std::size_t{1} << 16U);
    z_stream stream_{};
};

#else

/// Without zlib, reading says how to get it.
class Inflater {
public:
    Inflater(RawFile& file, std::uint64_t, Framing) : file_(file) {}

    std::size_t read(std::span<unsigned char>) {
        file_.fail<FailedPreconditionError>(
            "is compressed: compile with -DWEFT_WITH_ZLIB and link with -lz, as the CMake target "
            "weft::weft does where zlib is installed, or unpack the file");
    }

private:
    RawFile& file_;
};

#endif

}  // namespace weft::detail::files
