#pragma once

#include <weft/ops/cross_entropy.hpp>

namespace weft {

/// The mean of the squared differences over all elements, with no factor of a half: a scalar.
template <class Prediction, class Target>
constexpr auto mean_squared_error(Prediction prediction, Target target) noexcept {
    const auto [a, b] = detail::loss_operands<"mean_squared_error">(prediction, target);
    return mean(square(a - b));
}

}  // namespace weft
