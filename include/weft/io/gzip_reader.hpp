#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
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
inline constexpr unsigned gzip_best_ratio = 1032;

#ifdef WEFT_WITH_ZLIB

/// Decompresses a gzip file of one or more members, and verifies each one's checksum.
class GzipReader {
public:
    explicit GzipReader(RawFile& file) : file_(file) {
        constexpr int gzip_framing = 16;
        check(inflateInit2(&stream_, MAX_WBITS + gzip_framing));
    }

    GzipReader(const GzipReader&) = delete;
    GzipReader& operator=(const GzipReader&) = delete;
    ~GzipReader() { inflateEnd(&stream_); }

    /// Fills `bytes`, unless the last member ends first. Returns how many were read.
    std::size_t read(std::span<unsigned char> bytes) {
        std::size_t count = 0;
        while (count < bytes.size() && (in_member_ || start_member())) {
            count += inflate_some(bytes.subspan(count));
        }
        return count;
    }

private:
    /// False at the end of the file.
    bool refill() {
        if (stream_.avail_in == 0) {
            stream_.next_in = compressed_.data();
            stream_.avail_in = static_cast<uInt>(file_.read(compressed_));
        }
        return stream_.avail_in > 0;
    }

    bool start_member() {
        if (!refill()) return false;
        if (*stream_.next_in != gzip_magic[0]) {
            file_.fail<DataLossError>("has trailing bytes after its gzip data");
        }
        check(inflateReset(&stream_));
        in_member_ = true;
        return true;
    }

    std::size_t inflate_some(std::span<unsigned char> bytes) {
        const auto room = std::min<std::size_t>(bytes.size(), std::numeric_limits<uInt>::max());
        // A member ends with its checksum, so there is input for as long as there is output.
        if (!refill()) file_.fail<DataLossError>("is truncated: its gzip data ends early");
        stream_.next_out = bytes.data();
        stream_.avail_out = static_cast<uInt>(room);
        const int status = inflate(&stream_, Z_NO_FLUSH);
        check(status);
        in_member_ = status != Z_STREAM_END;
        return room - stream_.avail_out;
    }

    void check(int status) const {
        if (status == Z_OK || status == Z_STREAM_END) return;
        if (status == Z_MEM_ERROR) file_.fail<ResourceExhaustedError>("needs more memory to read");
        const std::string cause = stream_.msg != nullptr ? stream_.msg : zError(status);
        file_.fail<DataLossError>("has corrupt gzip data: " + cause);
    }

    RawFile& file_;
    std::vector<unsigned char> compressed_ = std::vector<unsigned char>(std::size_t{1} << 16U);
    z_stream stream_{};
    bool in_member_ = false;
};

#else

/// Without zlib, reading says how to get it.
class GzipReader {
public:
    explicit GzipReader(RawFile& file) : file_(file) {}

    std::size_t read(std::span<unsigned char>) {
        file_.fail<FailedPreconditionError>(
            "is compressed with gzip: compile with -DWEFT_WITH_ZLIB and link with -lz, as the "
            "CMake target weft::weft does where zlib is installed, or unpack the file with gunzip");
    }

private:
    RawFile& file_;
};

#endif

}  // namespace weft::detail::files
