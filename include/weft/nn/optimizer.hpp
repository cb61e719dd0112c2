#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/autodiff/gradient.hpp>
#include <weft/flow/cond.hpp>
#include <weft/graph/group.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/nn/clipping.hpp>
#include <weft/nn/hyper.hpp>
#include <weft/nn/optimizer_rows.hpp>

// What every optimizer shares: choosing variables, clipping, the global step and the names of its
// state. A rule adds `update<Label>(variable, gradient)`, built from public ops, and says whether
// a gradient of zero leaves everything as it is. If so, or with `lazy_rows`, those two operands are
// only the rows of an embedding table that were looked up.

namespace weft {
namespace detail {

/// State of optimizer `Label` for variable `V`. The name, "adam/hidden/kernel/m", is a key in
/// checkpoints and must not change.
template <Name Label, Name Part, class V, class T, class S, class Initial>
using StateFor = MakeVariable<(Label + "/") + (V::name + (Name("/") + Part)), T, S,
                              decltype(initial_value<Label, T, S, Initial>()), false>;

/// State with an element for each of those of `V`.
template <Name Label, Name Part, class V, class Initial>
constexpr auto slot([[maybe_unused]] Initial initial) noexcept {
    if constexpr (is_variable<V>) {
        return StateFor<Label, Part, V, typename V::Element, typename V::Shape, Initial>{};
    } else {
        return V::of(slot<Label, Part, typename V::Whole>(initial));
    }
}

struct NoClipping {
    static constexpr auto apply(auto gradients) noexcept { return gradients; }
};

template <class Limit>
struct ValueClipping {
    static constexpr auto apply(auto gradients) noexcept {
        return clip_by_value(gradients, -Limit{}, Limit{});
    }
};

template <class Limit>
struct NormClipping {
    static constexpr auto apply(auto gradients) noexcept {
        return clip_by_norm(gradients, Limit{});
    }
};

template <class Limit>
struct GlobalNormClipping {
    static constexpr auto apply(auto gradients) noexcept {
        return clip_by_global_norm(gradients, Limit{});
    }
};

template <class A>
concept StepVariable = is_variable<A> && Integer<typename A::Element> && A::rank == 0;

template <class A, class B>
concept Alike = std::same_as<typename A::Element, typename B::Element> &&
                std::same_as<typename A::Shape, typename B::Shape>;

template <class... V>
constexpr bool are_real_variables(List<V...>) noexcept {
    return all_of({(is_variable<V> && RealNode<V>)...}) && all_of({!is_half_node<V>...});
}

template <class... G, class... V>
constexpr bool are_paired(List<G...>, List<V...> variables) noexcept {
    if constexpr (sizeof...(G) == sizeof...(V)) {
        return are_real_variables(variables) && all_of({Alike<G, V>...});
    }
    return false;
}

/// Those of the listed variables that `minimize` trains. None after a mistake.
template <class Loss, class Listed>
constexpr auto trained_by([[maybe_unused]] Loss loss, Listed) noexcept {
    static_assert(detail::holds<RealNode<Loss>>,
                  "weft: minimize takes a float or double node as its loss");
    static_assert(detail::holds<(!RealNode<Loss> || are_real_variables(Listed{}))>,
                  "weft: an optimizer trains a list of float or double variables");
    if constexpr (RealNode<Loss> && are_real_variables(Listed{})) {
        using Trained = decltype(reached_by(loss, Listed{}));
        static_assert(detail::holds<(Trained::size() > 0 || is_poisoned<Loss>)>,
                      "weft: minimize has nothing to train; no gradient of this loss reaches a "
                      "trainable variable");
        return Trained{};
    } else {
        return List<>{};
    }
}

}  // namespace detail

/// Builds the effects that train variables. It is empty: its state is variables of its own, kept
/// per optimizer name and trained variable.
template <Name Label, class Rule, class Clipping = detail::NoClipping,
          bool IsLazy = Rule::rests_at_zero, class Period = void>
class [[nodiscard]] Optimizer {
public:
    /// The effect that takes one step down the gradient of `loss`. Optional arguments: a list of
    /// variables, by default the trainable ones upstream of `loss`; then an integer variable to add
    /// 1 to. Variables that no gradient reaches are left alone.
    template <class Loss, detail::StepVariable... Step>
    constexpr auto minimize(Loss loss, Step... step) const noexcept {
        return minimize(loss, trainable_variables(loss), step...);
    }

    template <class Loss, class Variables, class... Step>
        requires(!detail::StepVariable<Variables>)
    constexpr auto minimize(Loss loss, const Variables& variables, Step... step) const noexcept {
        using Trained = decltype(detail::trained_by(loss, detail::as_list(variables)));
        if constexpr (Trained::size() > 0) {
            return decltype(apply_gradients(gradients(loss, Trained{}), Trained{}, step...)){};
        } else {
            return detail::PoisonEffect{};
        }
    }

    /// The same, from a list of gradients and the list of their variables.
    template <class Gradients, class Variables, class... Step>
    constexpr auto apply_gradients(const Gradients& gradients, const Variables& variables,
                                   Step...) const noexcept {
        using G = decltype(detail::as_list(gradients));
        using V = decltype(detail::as_list(variables));
        constexpr bool paired = detail::are_paired(G{}, V{});
        constexpr bool counted = sizeof...(Step) <= 1 && (detail::StepVariable<Step> && ...);
        static_assert(paired,
                      "weft: apply_gradients takes a list of gradients, then a list of as many "
                      "variables with the same types and shapes");
        static_assert(!paired || counted, "weft: a step is one scalar integer variable");
        if constexpr (paired && counted) {
            return decltype(take_step(G{}, V{}, Step{}...)){};
        } else {
            return detail::PoisonEffect{};
        }
    }

    /// The same optimizer, which first holds each element of a gradient within `limit` of zero.
    template <class Limit>
    constexpr auto clip_value(Limit) const noexcept {
        return clipped<detail::ValueClipping<detail::Hyper<Limit>>>();
    }

    /// The same optimizer, which first limits the norm of each variable's gradient.
    template <class Limit>
    constexpr auto clip_norm(Limit) const noexcept {
        return clipped<detail::NormClipping<detail::Hyper<Limit>>>();
    }

    /// The same optimizer, which first limits the norm of all the gradients together.
    template <class Limit>
    constexpr auto clip_global_norm(Limit) const noexcept {
        return clipped<detail::GlobalNormClipping<detail::Hyper<Limit>>>();
    }

    /// The same optimizer, which updates only the rows of an embedding that a step looks up. The
    /// others keep their values and their moments, as with TensorFlow's `LazyAdam`.
    constexpr auto lazy_rows() const noexcept {
        return Optimizer<Label, Rule, Clipping, true, Period>{};
    }

    /// The same optimizer, which adds up the gradients of so many runs, and then steps by their
    /// mean. Clipping applies to that mean, and only those steps are counted.
    template <class Runs>
    constexpr auto accumulate(Runs) const noexcept {
        if constexpr (detail::Adaptable<Runs>) {
            static_assert(detail::holds<(std::integral<decltype(Runs::value)> && Runs::value >= 1)>,
                          "weft: accumulate takes a whole number of runs, from 1");
        }
        return Optimizer<Label, Rule, Clipping, IsLazy, detail::Hyper<Runs>>{};
    }

private:
    template <class V, class G>
    using Narrowed = detail::Narrowed<V, G, IsLazy && detail::is_sparse<G>>;

    template <class Other>
    static constexpr auto clipped() noexcept {
        static_assert(detail::holds<std::same_as<Clipping, detail::NoClipping>>,
                      "weft: an optimizer clips in one way only");
        return Optimizer<Label, Rule, Other, IsLazy, Period>{};
    }

    template <class... G, class... V>
    static constexpr auto take_step(List<G...> gradients, List<V...> variables,
                                    auto... step) noexcept {
        if constexpr (std::is_void_v<Period> || sizeof...(V) == 0) {
            return count(decltype(clip_and_update(gradients, variables)){}, step...);
        } else {
            static_assert(
                detail::holds<(IsLazy == Rule::rests_at_zero)>,
                "weft: an optimizer that accumulates updates whole tables; leave out lazy_rows");
            const detail::StateFor<Label, "accumulated_runs", decltype(get<0>(variables)),
                                   std::int64_t, Shape<>, Literal<0>>
                earlier;
            const auto runs = earlier + 1_w;
            const auto is_due = runs >= detail::hyperparameter<decltype(runs)>(Period{});
            // The gradients may bring effects, such as a batch norm's, which must run every time.
            const auto sums = list(sum_with<V>(G{})...);
            const auto means = [=]<class... Sum>(List<Sum...>) {
                return list((Sum{} / cast<typename V::Element>(runs))...);
            }(detail::parameters_like(sums));
            const auto update = count(decltype(clip_and_update(means, variables)){}, step...);
            return group(detail::substituted(cond(is_due, update), sums),
                         accumulated<V>().assign(where(is_due, 0_w, sum_with<V>(G{})))...,
                         earlier.assign(where(is_due, 0_w, runs)));
        }
    }

    template <class V>
    static constexpr auto accumulated() noexcept {
        return detail::slot<Label, "accumulated", V>(0_w);
    }

    template <class V>
    static constexpr auto sum_with(auto gradient) noexcept {
        return accumulated<V>() + gradient;
    }

    template <class... G, class... V>
    static constexpr auto clip_and_update(List<G...>, List<V...>) noexcept {
        using Gradients = List<typename Narrowed<V, G>::Gradient...>;
        using Targets = List<typename Narrowed<V, G>::Target...>;
        return update_all(detail::reversed(Clipping::apply(Gradients{})),
                          detail::reversed(Targets{}));
    }

    /// The last layer comes first. Its gradient is ready first, and can then be dropped.
    template <class... G, class... V>
    static constexpr auto update_all(List<G...>, List<V...>) noexcept {
        return group(decltype(Rule::template update<Label>(V{}, G{})){}...);
    }

    static constexpr auto count(auto updates) noexcept { return updates; }

    /// The increment is named after the updates, so that two optimizers each add their own 1.
    template <class Updates>
    static constexpr auto count(Updates updates, auto step) noexcept {
        return group(updates, step.template assign_add<detail::numeral<Updates::id>()>(1_w));
    }
};

}  // namespace weft
