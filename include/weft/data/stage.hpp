#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/hash.hpp>
#include <weft/core/index.hpp>

// The protocol that the stages of a dataset follow. A stage is one file and one member of Dataset.

namespace weft::detail::pipeline {

/// One traversal of a dataset.
struct Pass {
    /// What a stage yields depends on nothing but the stage and this number. So a position is a
    /// pass number and a count of items, and resuming needs no state from any stage.
    std::uint64_t number = 0;

    /// Requested when nobody wants the rest. A stage that waits must wake up for it.
    std::stop_token stop{};

    /// The pass for the `index`th of the traversals that a stage makes within this one.
    [[nodiscard]] Pass inner(std::uint64_t index) const { return {mix(number, index), stop}; }

    /// Sources call this for each item, which ends the loops of all the stages after them.
    void throw_if_stopped() const {
        if (stop.stop_requested()) throw CancelledError("weft: the dataset's pass was stopped");
    }
};

/// How many items a pass has if none fails. Nothing if only a pass can tell.
using Length = std::optional<Index>;

inline constexpr Index endless = std::numeric_limits<Index>::max();

/// What `rule` makes of a finite length. An unknown or endless one stays as it is.
Length if_finite(Length length, const auto& rule) {
    return length && *length != endless ? Length(rule(*length)) : length;
}

/// An immutable description of a source, or of a transformation that holds its input stage.
/// Copies are cheap and share their data.
///
/// `Item` is a tuple of components (see component.hpp). `Cursor` is the state of one pass. It stays
/// where it was built, its stage outlives it, and it does no work before the first `next`.
///
/// `cursor.next(item)` overwrites `item`, reusing or taking over its buffers. At the end it returns
/// false, and does so again if asked again. An exception stands for one failed item: the next call
/// goes on after it, and no good item is lost. failure.hpp has the two other kinds of error.
///
/// A stage that changes the order, or whose input is not called `input`, also has a `shuffling`.
template <class S>
concept Stage = std::copy_constructible<S> && std::default_initializable<typename S::Item> &&
                std::constructible_from<typename S::Cursor, const S&, const Pass&> &&
                requires(const S& stage, typename S::Cursor& cursor, typename S::Item& item) {
                    { stage.length() } -> std::same_as<Length>;
                    { cursor.next(item) } -> std::same_as<bool>;
                };

/// Whether a pass starts threads. As its input does, unless the stage has a `has_threads`.
bool uses_threads([[maybe_unused]] const auto& stage) noexcept {
    if constexpr (requires { stage.has_threads(); }) {
        return stage.has_threads();
    } else if constexpr (requires { stage.input; }) {
        return uses_threads(stage.input);
    } else {
        return false;
    }
}

/// Checks a stage's count argument. One too large for an Index is as good as the largest.
Index checked_count(std::string_view what, Integer auto count, Index minimum) {
    if (std::cmp_less(count, minimum)) {
        raise<InvalidArgumentError>(
            {"weft: ", what, " must be at least ", minimum, ", not ", static_cast<Index>(count)});
    }
    return std::in_range<Index>(count) ? static_cast<Index>(count) : endless;
}

/// A count for which, as in TensorFlow, any negative value means "without limit".
constexpr Index count_or_endless(Integer auto count) noexcept {
    return std::cmp_less(count, 0) || !std::in_range<Index>(count) ? endless
                                                                   : static_cast<Index>(count);
}

}  // namespace weft::detail::pipeline
