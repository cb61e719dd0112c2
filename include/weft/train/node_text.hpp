#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/real.hpp>
#include <weft/graph/record.hpp>
#include <weft/train/dot_writer.hpp>

// The words in which pictures and profiles speak of nodes.

namespace weft::detail::pictures {

inline std::string joined(const std::vector<std::string>& parts, std::string_view between = ", ") {
    std::string text;
    for (const std::string& part : parts) {
        if (&part != parts.data()) text += between;
        text += part;
    }
    return text;
}

/// `float[batch, 784]`, or nothing for an effect.
inline std::string type_of(const Record& node) {
    if (node.value->element_bytes == 0) return {};
    const Dims& dims = *node.value->dims;
    return std::string(node.value->element) + (dims.rank > 0 ? one_line(to_string(dims)) : "");
}

/// The shortest digits that give a constant's number back.
inline std::string number_of(const Record& node) {
    std::array<char, 32> digits{};
    const auto write = [&](auto number) {
        return std::string(digits.data(),
                           std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    };
    if (!node.value->is_floating) return write(from_bits<std::int64_t>(node.uniform.bits));
    // With -ffast-math, these must not pass through a floating-point value.
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    const std::uint64_t magnitude = node.uniform.bits & ~sign;
    if (magnitude > infinity_bits<double>) return "nan";
    if (magnitude == infinity_bits<double>) return node.uniform.bits == magnitude ? "inf" : "-inf";
    return node.value->element_bytes == sizeof(float) ? write(from_bits<float>(node.uniform.bits))
                                                      : write(from_bits<double>(node.uniform.bits));
}

/// `relu`, `variable 'hidden/bias'` or `constant 0.5`.
inline std::string caption_of(const Record& node) {
    const std::string op = one_line(node.op);
    if (node.role == Role::constant) return op + ' ' + number_of(node);
    const std::string_view name = node.role == Role::dequeue ? node.subject()->label : node.label;
    return name.empty() ? op : op + " '" + one_line(name) + '\'';
}

}  // namespace weft::detail::pictures
