#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>

namespace weft::detail {

/// Some text, which it does not own, or a whole number.
class StrPiece {
public:
    StrPiece(const char* text) noexcept : text_(text) {}
    StrPiece(std::string_view text) noexcept : text_(text) {}
    StrPiece(const std::string& text) noexcept : text_(text) {}
    StrPiece(std::signed_integral auto number) noexcept : number_(number), is_number_(true) {}
    StrPiece(char) = delete;

    void append_to(std::string& whole) const {
        if (is_number_)
            whole.append(std::to_string(number_));
        else
            whole.append(text_);
    }

private:
    std::string_view text_;
    std::int64_t number_ = 0;
    bool is_number_ = false;
};

/// Joins the parts of a message: `str_cat({"cannot allocate ", bytes, " bytes"})`. A chain of `+`
/// would be inlined and optimised at every site, although it almost never runs.
template <class = OnDemand>
[[gnu::cold, gnu::noinline]] std::string str_cat(std::initializer_list<StrPiece> parts) {
    std::string whole;
    for (const StrPiece& part : parts) part.append_to(whole);
    return whole;
}

}  // namespace weft::detail
