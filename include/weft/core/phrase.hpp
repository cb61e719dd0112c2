#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace weft::detail {

/// Some text, which it does not own, or a whole number.
class PhrasePart {
public:
    PhrasePart(const char* text) noexcept : text_(text) {}
    PhrasePart(std::string_view text) noexcept : text_(text) {}
    PhrasePart(const std::string& text) noexcept : text_(text) {}
    PhrasePart(std::signed_integral auto number) noexcept : number_(number), is_number_(true) {}
    PhrasePart(char) = delete;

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

/// Joins the parts of a message: `phrase({"cannot allocate ", bytes, " bytes"})`. A chain of `+`
/// would be inlined and optimised at every site, although it almost never runs.
[[gnu::cold, gnu::noinline]] inline std::string phrase(std::initializer_list<PhrasePart> parts) {
    std::string whole;
    for (const PhrasePart& part : parts) part.append_to(whole);
    return whole;
}

}  // namespace weft::detail
