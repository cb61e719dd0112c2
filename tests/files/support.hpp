#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <random>
#include <string>

#ifdef WEFT_WITH_ZLIB
#include <zlib.h>
#endif

#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace files_test {

namespace fs = std::filesystem;
using namespace std::string_literals;
using weft::DataLossError;
using weft::dynamic;
using weft::InvalidArgumentError;
using weft::Tensor;

/// A file named "sample" that holds `bytes` until the next call.
inline fs::path sample(const std::string& bytes) {
    static const Folder folder;
    fs::remove(folder / "sample");  // Overwriting would make some file systems flush.
    write_file(folder / "sample", bytes);
    return folder / "sample";
}

/// Checks that `read(path)` refuses these bytes with an error that names the file and the cause.
template <class Failure>
void check_refusal(const std::string& bytes, const std::string& cause, const auto& read) {
    const fs::path path = sample(bytes);
    CHECK_THROWS_MATCHES(read(path), Failure, MessageContains(path) && MessageContains(cause));
}

/// The same on every platform, unlike the standard distributions.
class Dice {
public:
    explicit Dice(int seed) : random_(static_cast<unsigned>(seed)) {}

    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool coin() { return below(2) == 1; }

    template <class T>
    T among(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

private:
    std::mt19937 random_;
};

inline std::string with_bit_flipped(std::string bytes, std::size_t bit) {
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
    return bytes;
}

#ifdef WEFT_WITH_ZLIB

inline std::string gzip(std::string bytes) {
    z_stream stream{};
    REQUIRE(deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 9,
                         Z_DEFAULT_STRATEGY) == Z_OK);
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

#endif

}  // namespace files_test
