#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <set>
#include <string>

#include <weft/io/npy.hpp>

#include "files/support.hpp"
#include "support/soak.hpp"

// NumPy wrote the fixtures: see tools/format_checks/numpy.py.

namespace files_test::npy {

using weft::io::read_npy;
using weft::io::write_npy;

/// `numpy.arange(24).reshape(2, 3, 4)`.
template <class T>
Tensor<T, 2, 3, 4> counting() {
    Tensor<T, 2, 3, 4> tensor;
    std::iota(tensor.begin(), tensor.end(), T{0});
    return tensor;
}

inline std::string file_with(const std::string& dictionary, const std::string& elements = "") {
    return "\x93NUMPY\1\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + elements;
}

inline std::string file_of(const std::string& descr, const std::string& shape,
                           const std::string& elements = "", bool fortran = false) {
    return file_with("{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") +
                         ", 'shape': " + shape + "}",
                     elements);
}

template <class Failure>
void check_refused(const std::string& bytes, const std::string& cause) {
    check_refusal<Failure>(bytes, cause, read_npy<int, dynamic, dynamic>);
}

TEST_CASE("every .npy version, byte order and layout gives the same tensor") {
    const std::string name = GENERATE("float32", "big-endian-version-2", "fortran-version-3");
    CAPTURE(name);
    const fs::path path = fixture("npy/" + name + ".npy");
    CHECK(read_npy<int, dynamic, 3, 4>(path) == counting<int>());
    CHECK(read_npy<int, dynamic, 6>(sample(file_of("|u1", "(1, 2, 3)", "\1\4\2\5\3\6", true))) ==
          Tensor<int, 1, 6>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("float16, bool and scalars are read from .npy") {
    const auto halves = read_npy<float, 7>(fixture("npy/float16.npy"));
    const Tensor<float, 5> expected{1, -2.5f, 65504, 0x1p-14f, 0x1p-24f};
    CHECK(std::equal(expected.begin(), expected.end(), halves.begin()));
    CHECK(std::bit_cast<std::uint32_t>(halves[5]) == 0xff80'0000);  // Minus infinity.
    CHECK(weft::detail::is_nan(halves[6]));
    CHECK(read_npy<bool, 3>(fixture("npy/bool.npy")) == Tensor<bool, 3>{true, false, true});
    CHECK(read_npy<int>(fixture("npy/scalar.npy"))() == -7);
}

TEST_CASE("a NumPy bool is true for any byte but zero") {
    const fs::path path = sample(file_of("|b1", "(4,)", "\0\1\2\xff"s));
    CHECK(read_npy<bool, 4>(path) == Tensor<bool, 4>{false, true, true, true});
    CHECK(read_npy<float, 4>(path) == Tensor<float, 4>{0, 1, 1, 1});
}

TEST_CASE("write_npy gives the bytes that NumPy does") {
    const Folder folder;
    const auto written = [&](const auto& tensor) {
        write_npy(folder / "out.npy", tensor);
        return read_file(folder / "out.npy");
    };
    CHECK(written(counting<float>()) == read_file(fixture("npy/float32.npy")));
    CHECK(written(Tensor<bool, 3>{true, false, true}) == read_file(fixture("npy/bool.npy")));
    CHECK(written(Tensor<std::int64_t>{-7}) == read_file(fixture("npy/scalar.npy")));
    CHECK(folder.names() == std::set{"out.npy"s});
    CHECK_THROWS_MATCHES(write_npy(folder / "absent/out.npy", counting<float>()),
                         weft::NotFoundError, MessageContains("absent/out.npy"));
}

TEST_CASE("a .npy header may be spelled as any Python would") {
    const std::string file =
        file_with(R"({ "shape":(2L,1L,),"fortran_order" : False,"descr":"<i2"})", "\1\0\2\1"s);
    CHECK(read_npy<int, dynamic>(sample(file)) == Tensor<int, 2>{1, 258});
}

TEST_CASE("a .npy array that no tensor can hold is refused") {
    using Invalid = InvalidArgumentError;
    check_refused<Invalid>(read_file(fixture("npy/complex.npy")), "dtype \"<c8\"");
    check_refused<Invalid>(read_file(fixture("npy/records.npy")), "holds records");
    check_refused<Invalid>(read_file(fixture("npy/float16.npy")), "-2.5 at element 1");
    check_refused<Invalid>(file_of("|O", "(1,)"), "dtype \"|O\"");
    check_refused<Invalid>(file_of("=i4", "(0,)"), "byte order");
    check_refused<Invalid>(file_of("<u8", "(1,)", std::string(8, '\xff')), "18446744073709551615");
    check_refused<Invalid>("\x93NUMPY\4\0"s, "version 4.0");
}

TEST_CASE("a damaged .npy header is refused") {
    check_refused<DataLossError>("", "empty");
    check_refused<DataLossError>("1,2,3\n", "not a .npy file");
    check_refused<DataLossError>(read_file(fixture("npz/stored.npz")), "try read_npz");
    check_refused<DataLossError>(file_with("{'descr': '<i4'}"),
                                 "needs descr, fortran_order and shape");
    check_refused<DataLossError>(file_with("{'shape': (), 'shape': ()}"), "unknown or repeated");
    check_refused<DataLossError>(file_with("{'descr"), "closing quote");
    check_refused<DataLossError>(file_with("{} 1"), "expected nothing");
    check_refused<DataLossError>(file_of("<i4", "(-1,)"), "expected a size");
    check_refused<DataLossError>(file_of("<i4", "(99999999999999999999,)"), "expected a size");
}

TEST_CASE("a .npy file's declared sizes are checked before anything is allocated") {
    check_refused<DataLossError>(file_of("<i4", "(4294967296, 4294967296)"), "too short");
    check_refused<InvalidArgumentError>(file_of("<i4", "(0, 4294967296, 4294967296)"),
                                        "has the shape");
    check_refused<InvalidArgumentError>("\x93NUMPY\2\0\xff\xff\xff\xff"s, "above the limit");
}

TEST_CASE("a .npy file cut anywhere, or extended, is refused") {
    const std::string file = read_file(fixture("npy/big-endian-version-2.npy"));
    for (std::size_t length = 1; length < file.size(); ++length) {
        check_refused<DataLossError>(file.substr(0, length), "truncated");
    }
    check_refused<DataLossError>(file + file, "trailing bytes");
}

using Cube = Tensor<int, dynamic, dynamic, dynamic>;

/// The elements as 16-bit numbers, with the first index running fastest.
inline std::string fortran_file_of(const Cube& cube, bool big_endian) {
    std::string elements;
    for (std::size_t k = 0; k < cube.extent(2); ++k) {
        for (std::size_t j = 0; j < cube.extent(1); ++j) {
            for (std::size_t i = 0; i < cube.extent(0); ++i) {
                const auto high = static_cast<char>(cube(i, j, k) / 256);
                const auto low = static_cast<char>(cube(i, j, k) % 256);
                elements += big_endian ? std::string{high, low} : std::string{low, high};
            }
        }
    }
    std::string shape = "(";
    for (const int axis : {0, 1, 2}) shape += std::to_string(cube.extent(axis)) + ",";
    return file_of(big_endian ? ">u2" : "<u2", shape + ")", elements, true);
}

TEST_CASE("random .npy arrays in Fortran order land at their indices") {
    for (int seed = 0; seed < 20 * soak_factor(); ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        const std::size_t least = seed == 0 ? 27 : 0;  // More than one block, once.
        const std::array sizes{least + dice.below(7), least + dice.below(7), least + dice.below(7)};
        Cube expected(sizes[0], sizes[1], sizes[2]);
        for (int& value : expected) value = static_cast<int>(dice.below(65536));
        const std::string file = fortran_file_of(expected, dice.coin());
        CHECK(read_npy<int, dynamic, dynamic, dynamic>(sample(file)) == expected);
    }
}

}  // namespace files_test::npy
