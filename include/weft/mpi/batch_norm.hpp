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
};

}  // namespace detail::mpi

namespace mpi {

/// The same `batch_norm` with the same variables, which in training takes its statistics from the
/// joined batch. That costs five small all-reduces a step, which nothing overlaps. Inference needs
/// no other rank.
template <Name Label, class Momentum, class Epsilon, class Gamma, class Beta>
constexpr auto synchronized(detail::BatchNorm<Label, Momentum, Epsilon, Gamma, Beta>) noexcept {
    return detail::BatchNorm<Label, Momentum, Epsilon, Gamma, Beta, detail::mpi::JoinedBatch>{};
}

}  // namespace mpi
}  // namespace weft
