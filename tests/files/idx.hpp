#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <weft/io/idx.hpp>

#include "files/support.hpp"
#include "support/soak.hpp"

namespace files_test::idx {

using weft::io::read_idx;

template <class T, weft::Dim... Sizes>
Tensor<T, Sizes...> parse(const std::string& bytes) {
    return read_idx<T, Sizes...>(sample(bytes));
}

template <class Failure, class T, weft::Dim... Sizes>
void check_refused(const std::string& bytes, const std::string& cause) {
    check_refusal<Failure>(bytes, cause, read_idx<T, Sizes...>);
}

template <class T>
std::string big_endian(T value) {
    auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (std::endian::native == std::endian::little) std::reverse(bytes.begin(), bytes.end());
    return {bytes.begin(), bytes.end()};
}

inline std::string header(char type_code, const std::vector<std::uint32_t>& sizes) {
    std::string bytes{0, 0, type_code, static_cast<char>(sizes.size())};
    for (const std::uint32_t size : sizes) bytes += big_endian(size);
    return bytes;
}

inline std::string one_double(double value) { return header(0x0e, {1}) + big_endian(value); }
inline std::string one_int(std::int32_t value) { return header(0x0c, {1}) + big_endian(value); }

/// The bytes 1 to 12 as [2, 2, 3].
inline std::string two_images() {
    return header(0x08, {2, 2, 3}) + "\1\2\3\4\5\6\7\10\11\12\13\14";
}

inline std::string random_bytes(std::size_t count) {
    std::mt19937 random(1);
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
}

TEST_CASE("every IDX element type is read big-endian") {
    using Pair = Tensor<double, 2>;
    CHECK(parse<double, 2>(header(0x08, {2}) + "\x01\xff") == Pair{1, 255});
    CHECK(parse<double, 2>(header(0x09, {2}) + "\x01\xff") == Pair{1, -1});
    CHECK(parse<double, 2>(header(0x0b, {2}) + "\x01\x02\xff\xfe") == Pair{258, -2});
    CHECK(parse<double, 2>(header(0x0c, {2}) + "\x01\x02\x03\x04\xff\xff\xff\xfd") ==
          Pair{0x01020304, -3});
    CHECK(parse<double, 2>(header(0x0d, {2}) + "\x3f\xc0\0\0\xc1\x20\0\0"s) == Pair{1.5, -10});
    CHECK(parse<double, 1>(header(0x0e, {1}) + "\xbf\xd0\0\0\0\0\0\0"s)[0] == -0.25);
}

TEST_CASE("a value that fits is converted") {
    constexpr double infinity = weft::detail::positive_infinity<double>();
    CHECK(parse<std::uint8_t, 1>(one_int(255))[0] == 255);
    CHECK(parse<bool, 1>(one_int(1))[0]);
    CHECK_FALSE(parse<bool, 1>(one_double(0))[0]);
    CHECK(parse<int, 1>(one_double(2147483647))[0] == 2147483647);
    CHECK(parse<std::int64_t, 1>(one_double(-0x1p63))[0] == INT64_MIN);
    CHECK(parse<float, 1>(one_double(0.1))[0] == 0.1f);
    CHECK(weft::detail::is_infinite(parse<float, 1>(one_double(infinity))[0]));
    CHECK(weft::detail::is_nan(parse<float, 1>(one_double(weft::detail::quiet_nan<double>()))[0]));
}

TEST_CASE("a value that does not fit is named with its position") {
    check_refused<InvalidArgumentError, std::uint8_t, 3>(
        header(0x09, {3}) + "\x01\x02\xff", "-1 at element 2, which does not fit uint8");
    check_refused<InvalidArgumentError, std::uint8_t, 1>(one_int(256), "256");
    check_refused<InvalidArgumentError, bool, 1>(one_int(2), "does not fit bool");
    check_refused<InvalidArgumentError, int, 1>(one_double(1.5), "1.5");
    check_refused<InvalidArgumentError, int, 1>(one_double(0x1p31), "2147483648");
    check_refused<InvalidArgumentError, int, 1>(one_double(weft::detail::quiet_nan<double>()),
                                                "nan");
    check_refused<InvalidArgumentError, std::int64_t, 1>(one_double(0x1p63), "does not fit int64");
    check_refused<InvalidArgumentError, float, 1>(one_double(-1e39), "-1e+39");
}

TEST_CASE("trailing axes are kept, flattened or extended") {
    const std::string file = two_images();
    CHECK(parse<int, dynamic, 6>(file) ==
          Tensor<int, 2, 6>{{1, 2, 3, 4, 5, 6}, {7, 8, 9, 10, 11, 12}});
    CHECK(parse<int, dynamic, 2, 3>(file)(1, 0, 2) == 9);
    CHECK(parse<int, dynamic, 2, 3, 1>(file)(1, 1, 0, 0) == 10);
    CHECK(parse<int, 2, 6, 1>(file)(1, 5, 0) == 12);
    CHECK(parse<int, dynamic, weft::dim<"pixels">>(file).extent(1) == 6);
    CHECK(parse<int, dynamic>(header(0x08, {2, 1}) + "\5\6") == Tensor<int, 2>{5, 6});
    CHECK(parse<int, dynamic, 1>(header(0x08, {2}) + "\5\6")(1, 0) == 6);
    CHECK(parse<int>(header(0x08, {}) + "\7")() == 7);
    CHECK(parse<int, dynamic, 784>(header(0x08, {0, 28, 28})).extent(0) == 0);
}

TEST_CASE("another shape is refused, with both shapes named") {
    const std::string file = two_images();
    check_refused<InvalidArgumentError, int, dynamic, 5>(
        file, "has the shape [2, 2, 3], which cannot be read as [batch, 5]");
    check_refused<InvalidArgumentError, int, dynamic>(file, "[batch]");
    check_refused<InvalidArgumentError, int, dynamic, 3>(file, "[batch, 3]");
    check_refused<InvalidArgumentError, int, dynamic, 3, 2>(file, "[batch, 3, 2]");
    check_refused<InvalidArgumentError, int, 3, 6>(file, "[3, 6]");
    check_refused<InvalidArgumentError, int, dynamic, 2>(header(0x08, {2}) + "\5\6", "[2]");
    check_refused<InvalidArgumentError, int, dynamic, dynamic>(
        header(0x08, {0, UINT32_MAX, UINT32_MAX}), "4294967295");
}

TEST_CASE("a file of many blocks is read whole") {
    const std::string bytes = random_bytes(200'003);
    const auto values = parse<std::uint8_t, dynamic>(header(0x08, {200'003}) + bytes);
    CHECK(std::string(values.begin(), values.end()) == bytes);
}

TEST_CASE("a path that is not a file is named") {
    const Folder folder;
    CHECK_THROWS_MATCHES((read_idx<int, dynamic>(folder / "absent")), weft::NotFoundError,
                         MessageContains("absent\" does not exist"));
    CHECK_THROWS_MATCHES((read_idx<int, dynamic>(folder.path())), InvalidArgumentError,
                         MessageContains("not a regular file"));
}

TEST_CASE("a file that is not IDX is refused") {
    check_refused<DataLossError, int, dynamic>("", "empty");
    check_refused<DataLossError, int, dynamic>("<html>Not found</html>", "not an IDX file");
    check_refused<DataLossError, int, dynamic>(header(0x0a, {1}) + "\1", "code 10");
}

TEST_CASE("a file cut anywhere, or extended, is refused") {
    const std::string file = two_images();
    for (std::size_t length = 1; length < file.size(); ++length) {
        check_refused<DataLossError, int, dynamic, 6>(file.substr(0, length), "truncated");
    }
    check_refused<DataLossError, int, dynamic, 6>(file + '\n', "trailing bytes");
}

TEST_CASE("declared sizes are checked before anything is allocated") {
    check_refused<DataLossError, double, dynamic, dynamic>(header(0x08, {1U << 31U, 1U << 20U}),
                                                           "too short for its declared shape");
    // 2^64 elements, which is 0 in 64-bit arithmetic.
    check_refused<DataLossError, int, dynamic, dynamic>(header(0x08, {65536, 65536, 65536, 65536}),
                                                        "too short for its declared shape");
}

TEST_CASE("random IDX arrays are read as they were written") {
    for (int seed = 0; seed < 50 * soak_factor(); ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        std::vector<std::uint32_t> sizes(1 + dice.below(4));
        std::size_t count = 1;
        for (std::uint32_t& size : sizes) count *= size = static_cast<std::uint32_t>(dice.below(6));

        const char code = dice.among({'\x0b', '\x0c', '\x0d', '\x0e'});
        std::string file = header(code, sizes);
        std::vector<int> values(count);
        for (int& value : values) {
            value = static_cast<int>(dice.below(65536)) - 32768;
            if (code == 0x0b) file += big_endian(static_cast<std::int16_t>(value));
            if (code == 0x0c) file += big_endian(value);
            if (code == 0x0d) file += big_endian(static_cast<float>(value));
            if (code == 0x0e) file += big_endian(static_cast<double>(value));
        }
        const auto read = parse<int, dynamic, dynamic>(file);
        CHECK(read.extent(0) == sizes[0]);
        CHECK(std::vector(read.begin(), read.end()) == values);
    }
}

#ifdef WEFT_WITH_ZLIB

TEST_CASE("gzip is told by content, and may be split into members anywhere") {
    const std::string file = two_images();
    const auto expected = parse<int, dynamic, 6>(file);
    CHECK(parse<int, dynamic, 6>(gzip(file)) == expected);
    for (std::size_t cut = 0; cut <= file.size(); ++cut) {
        CHECK(parse<int, dynamic, 6>(gzip(file.substr(0, cut)) + gzip(file.substr(cut))) ==
              expected);
    }

    const Folder folder;
    write_file(folder / "plain.gz", file);
    CHECK(read_idx<int, dynamic, 6>(folder / "plain.gz") == expected);
}

TEST_CASE("large gzip files are read, however well they compress") {
    const std::string bytes = GENERATE(random_bytes(200'003), std::string(4'000'000, '\0'));
    const auto size = static_cast<std::uint32_t>(bytes.size());
    const auto values = parse<std::uint8_t, dynamic>(gzip(header(0x08, {size}) + bytes));
    CHECK((std::string(values.begin(), values.end()) == bytes));
}

TEST_CASE("damaged gzip is refused") {
    const std::string file = two_images();
    const std::string packed = gzip(file);
    for (std::size_t length = 2; length < packed.size(); ++length) {
        check_refused<DataLossError, int, dynamic, 6>(packed.substr(0, length), "truncated");
    }
    std::string bad_checksum = packed;
    bad_checksum[packed.size() - 8] ^= 1;
    check_refused<DataLossError, int, dynamic, 6>(bad_checksum, "corrupt gzip data");
    check_refused<DataLossError, int, dynamic, 6>(packed + "\n", "trailing bytes after its gzip");
    check_refused<DataLossError, int, dynamic, 6>(packed + packed, "trailing bytes after the");
    check_refused<DataLossError, int, dynamic, 6>(gzip(file.substr(0, file.size() - 1)),
                                                  "holds 11 of its 12 elements");
    check_refused<DataLossError, int, dynamic>(gzip(header(0x08, {1'000'000})),
                                               "too short for its declared shape");
}

TEST_CASE("no flipped bit of a gzip file changes what is read") {
    const std::string packed = gzip(two_images());
    const auto expected = parse<int, dynamic, 6>(packed);
    for (std::size_t bit = 0; bit < 8 * packed.size(); ++bit) {
        CAPTURE(bit);
        try {
            const auto values = parse<int, dynamic, 6>(with_bit_flipped(packed, bit));
            CHECK(values == expected);
        } catch (const DataLossError& error) {
            CHECK_THAT(error, MessageContains("sample"));
        }
    }
}

#else

TEST_CASE("without zlib, a gzip file says how to enable it") {
    check_refused<weft::FailedPreconditionError, int, dynamic>("\x1f\x8b\x08", "-DWEFT_WITH_ZLIB");
}

#endif

}  // namespace files_test::idx
