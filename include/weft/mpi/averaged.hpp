#pragma once

#include <cstddef>
#include <utility>

#include <weft/mpi/average.hpp>
#include <weft/mpi/statistics.hpp>
#include <weft/nn/optimizer.hpp>

namespace weft::mpi {

/// What `averaged` gives: an optimizer with the members of `weft::Optimizer`.
template <class Inner, Packing Options, class Weight>
class [[nodiscard]] Averaged {
public:
    /// As the inner optimizer's, with the gradients averaged over the ranks.
    template <class Loss, detail::StepVariable... Step>
    constexpr auto minimize(Loss loss, Step... step) const noexcept {
        return minimize(loss, trainable_variables(loss), step...);
    }

    template <class Loss, class Variables, class... Step>
        requires(!detail::StepVariable<Variables>)
    constexpr auto minimize(Loss loss, const Variables& variables, Step... step) const noexcept {
        using Trained = decltype(detail::trained_by(loss, detail::as_list(variables)));
        if constexpr (Trained::size() == 0) {
            return detail::PoisonEffect{};
        } else {
            using Roots = detail::Ids<Loss::id>;
            using W = decltype(detail::mpi::weight_node<Weight, Roots>());
            if constexpr (detail::link_in(detail::Flattened<Roots>::graph) == 0) {
                return decltype(update<W, W>(gradients(loss, Trained{}), Trained{}, step...)){};
            } else {
                // Gradients cross between the ranks on their way back, so each must start weighted.
                using Weighted = decltype(loss * cast<typename Loss::Element>(W{}));
                using One = detail::AsNode<double, decltype(1_w)>;
                return decltype(update<One, W>(gradients(Weighted{}, Trained{}), Trained{},
                                               step...)){};
            }
        }
    }

    /// The same, from this rank's gradients and the list of their variables.
    template <class Gradients, class Variables, class... Step>
    constexpr auto apply_gradients(const Gradients& gradients, const Variables& variables,
                                   Step... step) const noexcept {
        using G = decltype(detail::as_list(gradients));
        using V = decltype(detail::as_list(variables));
        if constexpr (G::size() > 0 && detail::are_paired(G{}, V{})) {
            using W = decltype(detail::mpi::weight_node<Weight, decltype(root_over(G{}))>());
            return decltype(update<W, W>(G{}, V{}, step...)){};
        } else {
            return Inner{}.apply_gradients(gradients, variables, step...);
        }
    }

    /// Each of these clips the averaged gradients, as the inner optimizer's own clipping does.
    constexpr auto clip_value(auto limit) const noexcept {
        return Averaged<decltype(Inner{}.clip_value(limit)), Options, Weight>{};
    }
    constexpr auto clip_norm(auto limit) const noexcept {
        return Averaged<decltype(Inner{}.clip_norm(limit)), Options, Weight>{};
    }
    constexpr auto clip_global_norm(auto limit) const noexcept {
        return Averaged<decltype(Inner{}.clip_global_norm(limit)), Options, Weight>{};
    }

    /// Updates only the rows of an embedding that some rank looks up.
    constexpr auto lazy_rows() const noexcept {
        return Averaged<decltype(Inner{}.lazy_rows()), Options, Weight>{};
    }

    /// Every run exchanges its gradients.
    constexpr auto accumulate(auto runs) const noexcept {
        return Averaged<decltype(Inner{}.accumulate(runs)), Options, Weight>{};
    }

private:
    template <class... G>
    static auto root_over(List<G...>) -> detail::mpi::RootOver<G...>;

    /// Values leave in the order in which they are ready: statistics, then the last layer first.
    template <class Factor, class W, class G, class V>
    static constexpr auto update(G, V, auto... step) noexcept {
        using Statistics = detail::mpi::Statistics<decltype(root_over(G{}))>;
        using Changes = typename Statistics::Changes;
        using Sent = decltype(join(weighted<Factor, W>(Changes{}), detail::reversed(G{})));
        using Replicas = decltype(join(V{}, typename Statistics::Variables{}));
        using Means = typename detail::mpi::Exchange<Options, Factor, W, Sent, Replicas>::Means;

        using Averages = decltype(last_reversed(Means{}, std::make_index_sequence<G::size()>{}));
        using Updates = decltype(Inner{}.apply_gradients(Averages{}, V{}, step...));
        if constexpr (Changes::size() == 0) {
            return Updates{};
        } else {
            return group(Updates{}, Statistics::agreed(Means{}));
        }
    }

    /// Weighs some values beforehand, if the exchange will not.
    template <class Factor, class W, class... A>
    static constexpr auto weighted([[maybe_unused]] List<A...> values) noexcept {
        if constexpr (std::same_as<Factor, W>) {
            return values;
        } else {
            return List<decltype(A{} * cast<typename A::Element>(W{}))...>{};
        }
    }

    template <class... A, std::size_t... I>
    static auto last_reversed(List<A...>, std::index_sequence<I...>)
        -> List<detail::TypeAt<sizeof...(A) - 1 - I, A...>...>;
};

/// The same optimizer, on the mean of the ranks' gradients. A rank counts by the rows of its batch,
/// so a loss that is a mean over them trains as on the joined batch. For a mean over anything else,
/// `weight` is a scalar node that counts it. Statistics that the loss updates are averaged too.
///
/// Every rank must run the step, and it blocks until they have. It allocates only while sizes grow,
/// though MPI itself may allocate.
template <Packing Options = Packing{}, class Inner, class Weight = detail::mpi::ByRows>
constexpr auto averaged(Inner /*optimizer*/, Weight /*weight*/ = {}) noexcept {
    return Averaged<Inner, Options, Weight>{};
}

}  // namespace weft::mpi
