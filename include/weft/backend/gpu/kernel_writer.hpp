#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/backend/gpu/device.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/graph/record.hpp>

// A kernel's body is plain C that speaks of arrays and sizes by name. This declares those names.

namespace weft::detail::gpu {

/// One of weft's element types, as a kernel spells it.
struct ElementType {
    std::string_view weft_name;
    std::string_view name;
    std::string_view wrapping;  ///< The type in which its overflow is defined.
    Index bytes;
    std::string_view lowest;
    std::string_view highest;

    /// A 16-bit real lies in memory as its bits, and is computed as a float.
    [[nodiscard]] bool is_half() const noexcept { return bytes == 2; }
    [[nodiscard]] bool is_real() const noexcept { return name == "float" || name == "double"; }

    /// Expressions for a stored element as it is computed, and for the way back.
    [[nodiscard]] std::string loaded(std::string_view element) const {
        return is_half() ? str_cat({"from_", weft_name, "(", element, ")"}) : std::string(element);
    }
    [[nodiscard]] std::string stored(std::string_view value) const {
        return is_half() ? str_cat({"to_", weft_name, "(", value, ")"}) : std::string(value);
    }

    /// A number as `to_bits` gives it. A real one is spelled by its bits, so that none is lost.
    [[nodiscard]] std::string literal(std::uint64_t bits) const {
        if (name == "float") {
            const auto narrow = std::bit_cast<std::uint32_t>(from_bits<float>(bits));
            return str_cat({"as_float(", std::int64_t{narrow}, "u)"});
        }
        if (name == "double") return str_cat({"as_double(", std::to_string(bits), "ul)"});
        return str_cat({"(", name, ")", std::to_string(bits), "ul"});
    }
};

inline const ElementType& element_type(std::string_view weft_name) noexcept {
    static constexpr ElementType all[] = {
        {"float", "float", "float", 4, "as_float(0xff800000u)", "as_float(0x7f800000u)"},
        {"double", "double", "double", 8, "as_double(0xfff0000000000000ul)",
         "as_double(0x7ff0000000000000ul)"},
        {"float16", "ushort", "ushort", 2, "0xfc00", "0x7c00"},
        {"bfloat16", "ushort", "ushort", 2, "0xff80", "0x7f80"},
        {"int", "int", "uint", 4, "(int)0x80000000u", "0x7fffffff"},
        {"int64", "long", "ulong", 8, "(long)0x8000000000000000ul", "0x7fffffffffffffffl"},
        {"int8", "schar", "uchar", 1, "(-128)", "127"},
        {"uint8", "uchar", "uchar", 1, "0", "255"},
        {"bool", "uchar", "uchar", 1, "0", "1"}};
    return *std::find_if(std::begin(all), std::end(all),
                         [=](const ElementType& type) { return type.weft_name == weft_name; });
}

/// A generator knows every size, and may choose its method by them. But only a static one enters
/// the text. Any other is an argument, so that a new batch size seldom needs a new kernel.
struct Size {
    Index value = 1;
    bool is_static = true;

    friend Size operator*(Size a, Size b) noexcept {
        return {a.value * b.value, a.is_static && b.is_static};
    }
};

constexpr Size run_time(Index value) noexcept { return {value, false}; }
constexpr Index divide_up(Index value, Index by) noexcept { return (value + by - 1) / by; }

/// Some elements on the device.
struct Span {
    Address address;
    const ElementType* type = nullptr;
    Index elements = 0;
};

struct Array : Span {
    const Dims* dims = nullptr;
    std::array<Index, max_rank> extents{};
    bool is_transposed = false;  ///< It is stored with its last two axes swapped.

    [[nodiscard]] int rank() const noexcept { return dims->rank; }

    /// A negative axis counts from the end.
    [[nodiscard]] Size size(int axis) const noexcept {
        const int resolved = resolve_axis(axis, rank());
        return {extents[static_cast<std::size_t>(resolved)], (*dims)[resolved].is_static()};
    }

    /// The product of the sizes of axes `begin` up to `end`.
    [[nodiscard]] Size count(int begin = 0, int end = max_rank) const noexcept {
        Size product;
        for (int axis = begin; axis < std::min(end, rank()); ++axis) product = product * size(axis);
        return product;
    }
};

/// Writes one kernel, in which `Int` is a type that holds every position.
class KernelWriter {
public:
    /// Adds a statement before the body.
    void declare(std::initializer_list<StrPiece> statement) {
        declarations_ += str_cat({"    ", str_cat(statement), "\n"});
    }

    /// For the length of an array or of an unrolled loop.
    void constant(std::string_view name, Index value) {
        declare({"enum { ", name, " = ", value, " };"});
    }

    void size(std::string_view name, Size size) {
        declare({"const Int ", name, " = ", text_of(size), ";"});
    }

    void input(std::string_view name, const Span& span) { pointer(name, "const ", span); }
    void output(std::string_view name, const Span& span) { pointer(name, "", span); }

    /// An expression for a size.
    [[nodiscard]] std::string text_of(Size size) {
        largest_ = std::max(largest_, size.value);
        if (size.is_static) return std::to_string(size.value);
        return "(Int)" + parameter("long", static_cast<std::uint64_t>(size.value));
    }

    /// An expression for where position `flat` of the first `rank` axes of `shape` lies in an
    /// operand that is broadcast to them, and has only the `varying` ones.
    [[nodiscard]] std::string broadcast_index(std::string_view flat, const Array& shape, int rank,
                                              Axes varying) {
        const auto varies = [&](int axis) {
            return (varying & axes_between(axis, axis + 1)) != 0 || (*shape.dims)[axis] == 1;
        };
        std::string sum;
        Size stride;
        for (int past = rank; past > 0; --past) {
            int begin = past;
            while (begin > 0 && varies(begin - 1)) --begin;
            if (begin == past) continue;
            std::string term(flat);
            if (past < rank) term += " / " + text_of(shape.count(past, rank));
            if (begin > 0) term += " % " + text_of(shape.count(begin, past));
            sum = sum.empty() ? term : str_cat({term, " * ", text_of(stride), " + ", sum});
            stride = stride * shape.count(begin, past);
            past = begin + 1;
        }
        return sum.empty() ? "0" : sum;
    }

    [[nodiscard]] Launch finish(Index groups, std::string_view body) && {
        // Half of `int` leaves room for a position that steps beyond an end.
        const bool is_large = std::max(largest_, groups * group_size) > Index{1} << 30U;
        return {.source = str_cat({"(", parameters_, ") {\n    typedef ", is_large ? "long" : "int",
                                   " Int;\n", declarations_, body, "\n}\n"}),
                .groups = groups,
                .arguments = std::move(arguments_)};
    }

private:
    std::string parameter(std::string_view type, std::uint64_t argument) {
        std::string name = str_cat({"p", std::ssize(arguments_)});
        parameters_ += str_cat({arguments_.empty() ? "" : ", ", type, " ", name});
        arguments_.push_back(argument);
        return name;
    }

    void pointer(std::string_view name, std::string_view qualifier, const Span& span) {
        largest_ = std::max(largest_, span.elements);
        const std::string type = str_cat({"GLOBAL ", qualifier, span.type->name, "*"});
        declare({type, " const ", name, " = (", type, ")(",
                 parameter("GLOBAL char*", std::bit_cast<std::uint64_t>(span.address.memory)),
                 " + ", parameter("long", static_cast<std::uint64_t>(span.address.offset)), ");"});
    }

    std::string parameters_;
    std::vector<std::uint64_t> arguments_;
    std::string declarations_;
    Index largest_ = 0;
};

}  // namespace weft::detail::gpu
