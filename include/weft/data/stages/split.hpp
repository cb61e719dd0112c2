#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include <weft/core/draws.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/core/real.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/pinned.hpp>
#include <weft/data/stages/select.hpp>
#include <weft/data/stages/shuffle.hpp>

namespace weft::detail::pipeline {

/// Cuts the positions into runs of 1 / fraction, and holds out a random one of each run. That needs
/// no length, meets the fraction to within one item, and is fair to sorted and to periodic data.
class Holdout {
public:
    Holdout(double fraction, std::uint64_t seed) : fraction_(fraction), seed_(seed) {
        const bool is_proper = is_finite(fraction) && fraction > 0 && fraction < 1;
        if (!is_proper) {
            throw InvalidArgumentError("weft: split: the fraction must lie between 0 and 1, not " +
                                       std::to_string(fraction));
        }
    }

    [[nodiscard]] bool holds(Index position) const noexcept {
        return held_in(run_of(position)) == position;
    }

    [[nodiscard]] Index held_below(Index position) const noexcept {
        const Index run = run_of(position);
        return held_in(run) < position ? run + 1 : run;
    }

private:
    [[nodiscard]] Index start_of(Index run) const noexcept {
        // Otherwise -ffast-math multiplies by its inverse, and that build holds out other items.
        const volatile double fraction = fraction_;
        const double start = std::round(static_cast<double>(run) / fraction);
        return start < static_cast<double>(endless) ? static_cast<Index>(start) : endless;
    }

    [[nodiscard]] Index run_of(Index position) const noexcept {
        auto run = static_cast<Index>(static_cast<double>(position) * fraction_);
        while (start_of(run) > position) --run;
        while (start_of(run + 1) <= position) ++run;
        return run;
    }

    [[nodiscard]] Index held_in(Index run) const noexcept {
        const Index start = start_of(run);
        const auto size = static_cast<std::uint64_t>(start_of(run + 1) - start);
        // The complement keeps these draws apart from those of a shuffle with the same seed.
        Draws draws(~seed_, static_cast<std::uint64_t>(run));
        return start + static_cast<Index>(draws.below(size));
    }

    double fraction_;
    std::uint64_t seed_;
};

/// The rule for one side of a Holdout.
struct Side {
    Holdout holdout;
    bool is_held;

    [[nodiscard]] constexpr bool is_past(Index) const noexcept { return false; }

    [[nodiscard]] bool keeps(Index position) const noexcept {
        return holdout.holds(position) == is_held;
    }

    [[nodiscard]] Length kept_among(Length positions) const {
        return if_finite(positions, [this](Index n) {
            return is_held ? holdout.held_below(n) : n - holdout.held_below(n);
        });
    }
};

/// Both sides read the same pass, even of an input that repeats for ever.
template <Stage Input>
Select<Pinned<Input>, Side> side_of(const Input& input, Side side) {
    return {{input, 0}, side, shuffling_of(input)};
}

/// A shuffle moves behind the split, where it keeps its whole buffer.
template <Stage Input>
auto side_of(const Shuffle<Input>& shuffle, Side side) {
    using Part = decltype(side_of(shuffle.input, side));
    return Shuffle<Part>{side_of(shuffle.input, side), shuffle.buffer_size, shuffle.seed,
                         shuffle.reshuffles};
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// What `split` gives: `auto [training, validation] = dataset.split(0.1)`.
template <class Part>
struct Split {
    Part training;
    Part validation;
};

}  // namespace weft::data
