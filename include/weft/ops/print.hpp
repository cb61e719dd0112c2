#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <ostream>
#include <streambuf>
#include <string_view>

#include <weft/core/print.hpp>
#include <weft/graph/after.hpp>

namespace weft {
namespace detail {

/// Writes to stderr in large pieces, so that lines from several threads stay whole. It needs
/// neither the heap nor <iostream>, whose objects are built before `main`.
class StderrBuffer final : public std::streambuf {
public:
    StderrBuffer() noexcept { setp(text_.data(), text_.data() + text_.size()); }

protected:
    int sync() override {
        // A debugging aid must not fail a call, so a closed stderr is ignored.
        static_cast<void>(
            std::fwrite(pbase(), 1, static_cast<std::size_t>(pptr() - pbase()), stderr));
        setp(pbase(), epptr());
        return 0;
    }

    int_type overflow(int_type letter) override {
        sync();
        return letter == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(letter));
    }

private:
    std::array<char, 4096> text_{};
};

template <Name Caption>
struct Print : PassesGradient {
    static constexpr std::string_view name = "print";
    static constexpr Role role = Role::inspect;
    static constexpr bool is_effect = true;

    static void run(auto in) noexcept {
        StderrBuffer buffer;
        std::ostream out(&buffer);
        if (!Caption.view().empty()) out << Caption.view() << ": ";
        print_elements(out, in.data, in.all());
        out << '\n' << std::flush;
    }
};

}  // namespace detail

/// `a`, which is also written to stderr as a line whenever it is computed: `print<"loss">(a)`.
/// Gradients pass through it.
template <Name Caption = "", class A>
constexpr auto print(A a) noexcept {
    using In = decltype(detail::operand(a));
    return detail::make_node<detail::Print<Caption>, typename In::Element, typename In::Shape>(
        In{});
}

}  // namespace weft
