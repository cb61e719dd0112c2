#pragma once

#include <weft/mpi/collectives.hpp>
#include <weft/nn/normalization.hpp>

namespace weft {
namespace detail::mpi {

struct JoinedBatch {
    template <class Sum>
    static constexpr auto total(Sum) noexcept {
        return Linked<AllReduce, Linked<UnlessIdle, Sum>>{};
    }

    /// Each rank counts by its rows.
    static constexpr auto mean(auto value, auto count) noexcept {
        return total(value * (count / maximum(total(count), 1_w)));
    }
};

}  // namespace detail::mpi

namespace mpi {

/// The same `batch_norm` with the same variables, which in training takes its statistics from the
/// joined batch. That costs seven small all-reduces a step, which nothing overlaps. Inference needs
/// no other rank.
template <Name Label, class Momentum, class Epsilon, class Gamma, class Beta>
constexpr auto synchronized(detail::BatchNorm<Label, Momentum, Epsilon, Gamma, Beta>) noexcept {
    return detail::BatchNorm<Label, Momentum, Epsilon, Gamma, Beta, detail::mpi::JoinedBatch>{};
}

}  // namespace mpi
}  // namespace weft
