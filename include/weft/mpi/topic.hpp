#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <weft/core/hash.hpp>
#include <weft/core/str_cat.hpp>

// What a rank is about to do with the others, and how to tell a user that two ranks differ in it.

namespace weft::detail::mpi {

/// A line of a topic's details. Both parts complete a sentence: "the ranks `complaint`: rank 0
/// `truth`, but rank 2...".
inline std::string fact(std::string_view complaint, std::string_view truth) {
    return str_cat({complaint, "\t", truth, "\n"});
}

struct Topic {
    std::string_view activity{};             ///< Completes "rank 0 is...".
    Hash signature = 0;                      ///< Equal where the details are.
    std::function<std::string()> details{};  ///< Called only to explain a difference.

    [[nodiscard]] Hash id() const noexcept { return mix(hash_of(activity), signature); }

    [[nodiscard]] std::string facts() const {
        constexpr std::string_view complaint = "are out of step";
        return fact(complaint, str_cat({"is ", activity})) + (details ? details() : "") +
               fact(complaint, "has the signature " + std::to_string(signature));
    }
};

/// Names the first fact in which rank `other` differs from rank 0.
inline std::string first_difference(std::string_view of_first, std::string_view of_other,
                                    int other) {
    const auto line = [](std::string_view text) { return text.substr(0, text.find('\n') + 1); };
    while (line(of_first) != of_first && line(of_first) == line(of_other)) {
        of_first.remove_prefix(line(of_first).size());
        of_other.remove_prefix(line(of_other).size());
    }
    const auto truth = [](std::string_view text) {
        text.remove_prefix(text.find('\t') + 1);
        return text.substr(0, text.find('\n'));
    };
    return str_cat({"weft: the ranks ", of_first.substr(0, of_first.find('\t')), ": rank 0 ",
                    truth(of_first), ", but rank ", other, " ", truth(of_other)});
}

}  // namespace weft::detail::mpi
