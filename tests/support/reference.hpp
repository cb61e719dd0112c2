// Reads what tools/tensorflow-reference recorded, and compares weft's results with it.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <limits>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/real.hpp>
#include <weft/core/tensor.hpp>

#include "support/catch.hpp"

namespace reference {

// Unlike those of <cmath>, these hold under -ffast-math.
using weft::detail::is_finite;
using weft::detail::is_nan;
using weft::detail::positive_infinity;
using weft::detail::quiet_nan;

/// A value of any shape and element type. A double holds every integer that the tests use.
struct Array {
    std::vector<std::size_t> sizes;
    std::vector<double> elements;

    template <class T>
    [[nodiscard]] std::vector<T> as() const {
        return {elements.begin(), elements.end()};
    }
};

template <class T>
    requires std::is_arithmetic_v<T>
Array array_of(T scalar) {
    return {{}, {static_cast<double>(scalar)}};
}

template <class Tensor>
    requires std::is_class_v<Tensor>
Array array_of(const Tensor& tensor) {
    Array array{std::vector<std::size_t>(Tensor::rank), {tensor.begin(), tensor.end()}};
    for (std::size_t axis = 0; axis < Tensor::rank; ++axis) array.sizes[axis] = tensor.extent(axis);
    return array;
}

/// The error allowed in a result of type `T`. A float gets 16 roundings, for a few chained ops;
/// a double is limited by the 12 digits that were recorded; other types are exact.
template <class T>
inline constexpr double tolerance_of = 0;
template <>
inline constexpr double tolerance_of<float> = 8.0 * std::numeric_limits<float>::epsilon();
template <>
inline constexpr double tolerance_of<double> = 1e-11;
template <class Tensor>
    requires std::is_class_v<Tensor>
inline constexpr double tolerance_of<Tensor> = tolerance_of<typename Tensor::value_type>;

/// The error is relative above 1, and absolute below it, where terms near 1 may have cancelled.
/// An infinity or a NaN matches only itself.
inline bool is_close(double actual, double expected, double tolerance) {
    if (is_nan(expected) || is_nan(actual)) return is_nan(expected) && is_nan(actual);
    if (!is_finite(expected) || !is_finite(actual))
        return std::bit_cast<std::uint64_t>(actual) == std::bit_cast<std::uint64_t>(expected);
    return std::abs(actual - expected) <= tolerance * std::max(1.0, std::abs(expected));
}

/// Describes the first few differences. Empty if there are none.
inline std::string differences(const Array& actual, const Array& expected, double tolerance) {
    if (actual.sizes != expected.sizes || actual.elements.size() != expected.elements.size()) {
        return "the sizes differ";
    }
    std::ostringstream text;
    text.precision(12);
    for (std::size_t i = 0, shown = 0; i < expected.elements.size() && shown < 5; ++i) {
        if (is_close(actual.elements[i], expected.elements[i], tolerance)) continue;
        text << '[' << i << "] is " << actual.elements[i] << ", not " << expected.elements[i]
             << "; ";
        ++shown;
    }
    return text.str();
}

inline void check_close(const Array& actual, const Array& expected, double tolerance) {
    const std::string found = differences(actual, expected, tolerance);
    INFO(found);
    CHECK(found.empty());
}

/// Checks a result against figures written in a test.
template <class Value>
void check_elements(const Value& value, std::vector<double> expected) {
    const Array actual = array_of(value);
    check_close(actual, {actual.sizes, std::move(expected)}, tolerance_of<Value>);
}

/// The arrays of one scenario or training step. Each is taken once, so a test can show that it
/// left none out.
class Section {
public:
    explicit Section(std::string title) : title_(std::move(title)) {}

    /// Parses `name [sizes] elements`.
    void add(const std::string& line) {
        std::istringstream words(line);
        std::string name;
        std::string word;
        words >> name >> word;
        Array& array = arrays_[name];
        std::istringstream sizes(word.substr(1, word.size() - 2));
        while (std::getline(sizes, word, ',')) array.sizes.push_back(std::stoul(word));
        while (words >> word) array.elements.push_back(std::stod(word));
    }

    Array take(const std::string& name) {
        auto entry = arrays_.extract(name);
        if (entry.empty()) FAIL(title_ << " has no " << name);
        return std::move(entry.mapped());
    }

    template <class Value>
    void check(const std::string& name, const Value& value,
               double tolerance = tolerance_of<Value>) {
        check_array(name, array_of(value), tolerance);
    }

    void check_all_taken() const {
        for (const auto& [name, array] : arrays_) FAIL_CHECK(title_ << " " << name << " is unused");
    }

private:
    void check_array(const std::string& name, const Array& actual, double tolerance) {
        INFO(title_ << " " << name);
        check_close(actual, take(name), tolerance);
    }

    std::string title_;
    std::map<std::string, Array> arrays_;
};

/// The sections of tests/data/`source`/`name`.txt.
inline std::vector<Section> load(const std::string& name,
                                 const std::string& source = "tensorflow") {
    std::ifstream file(WEFT_TEST_DATA "/" + source + "/" + name + ".txt");
    std::vector<Section> sections;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('[')) {
            sections.emplace_back(name + line);
        } else if (!sections.empty()) {
            sections.back().add(line);
        }
    }
    CAPTURE(name);
    REQUIRE(!sections.empty());
    return sections;
}

}  // namespace reference
