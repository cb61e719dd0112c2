#pragma once

#include <concepts>
#include <string_view>

#include <weft/ops/activations.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/softmax.hpp>

// Each takes logits first, and gives one loss per example. A class may be masked with a logit of
// -inf: as long as its label is 0, neither the loss nor its gradient is NaN.

namespace weft {
namespace detail {

struct SparseCrossEntropy : OpBase {
    static constexpr std::string_view name = "sparse_softmax_cross_entropy";
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 16;
    static constexpr bool is_divisible = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    static void run(auto out, auto logits, auto labels, auto part) noexcept {
        const auto [first, rows] = part.of(rows_of(logits));
        kernels::sparse_cross_entropy(logits.data + first * columns_of(logits), labels.data + first,
                                      out.data + first, rows, columns_of(logits));
    }

    template <int, class Logits>
    static constexpr auto gradient(auto dy, auto, Logits logits, auto labels) noexcept {
        constexpr Dim classes = Logits::Shape::dims.from_back(0);
        return (softmax(logits) - one_hot<classes, typename Logits::Element>(labels)) *
               expand_dims<-1>(dy);
    }
};

struct SigmoidCrossEntropy : Elementwise<"sigmoid_cross_entropy", Domain::reals> {
    static constexpr int cost = 48;
    static constexpr std::string_view device_code =
        "(b == (a < 0 ? 0 : 1) ? 0 : (a < 0 ? -b : 1 - b) * a) + log1p(exp(-fabs(a)))";

    template <class V>
    static V apply(V logit, V label) noexcept {
        const V weight = kernels::select(logit < V{}, -label, splat<V>(1) - label);
        return Weigh::apply(weight, logit) + Softplus::excess(logit);
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto logit, auto label) noexcept {
        if constexpr (I == 0) {
            return dy * (sigmoid(logit) - label);
        } else {
            return -dy * logit;
        }
    }
};

/// Gives both operands as real nodes. Broadcasting [batch, 1] against [batch] would silently
/// compare every example with every other, so only a literal may have another shape.
template <Name Loss, class Prediction, class Target>
constexpr auto loss_operands(Prediction, Target) noexcept {
    check_domain<Domain::reals, Prediction, Target>();
    constexpr bool fit = fits_domain<Domain::reals, Prediction, Target>;
    using T = std::conditional_t<fit, CommonReal<Prediction, Target>, float>;
    using Left = AsNode<T, Prediction>;
    constexpr bool same = Adaptable<Target> || dims_of<Prediction> == dims_of<Target>;
    static_assert(
        detail::holds<(!fit || same || is_poisoned<Left>), shape_text<typename Left::Shape>,
                      shape_text<typename AsNode<T, Target>::Shape>>,
        "weft: this loss needs two operands of one shape; weft::squeeze<-1> makes "
        "[batch, 1] into [batch]");
    return List<Left, std::conditional_t<fit && same, AsNode<T, Target>,
                                         Poison<T, typename Left::Shape>>>{};
}

}  // namespace detail

/// `-log(softmax(logits)[label])`, for integer labels shaped like the logits without their last
/// axis. A label that is no class raises `InvalidArgumentError`.
template <class Logits, class Labels>
constexpr auto sparse_softmax_cross_entropy(Logits logits, Labels labels) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::reals>(logits));
    using At = decltype(detail::index_operand(labels));
    constexpr const detail::Dims& dims = In::Shape::dims;
    constexpr bool valid = In::rank > 0 && dims.between(0, In::rank - 1) == At::Shape::dims;
    static_assert(detail::holds<(valid || detail::is_poisoned<In> || detail::is_poisoned<At>),
                                detail::shape_text<typename In::Shape>,
                                detail::shape_text<typename At::Shape>>,
                  "weft: sparse_softmax_cross_entropy needs labels shaped like the logits without "
                  "their last axis");
    return detail::make_node<detail::SparseCrossEntropy, typename In::Element, typename At::Shape,
                             valid>(
        In{},
        detail::checked_indices<"sparse_softmax_cross_entropy: label", dims.from_back(0)>(At{}));
}

/// A mistake, which the error explains.
template <AnyNode Labels, detail::RealNode Logits>
    requires detail::Integer<typename Labels::Element>
constexpr auto sparse_softmax_cross_entropy(Labels labels, Logits logits) noexcept {
    static_assert(detail::holds<detail::never<Labels>>,
                  "weft: sparse_softmax_cross_entropy takes the logits first, and then the labels");
    return sparse_softmax_cross_entropy(logits, labels);
}

/// `-sum(labels * log_softmax(logits))` over the last axis, for labels that are probabilities.
template <class Logits, class Labels>
constexpr auto softmax_cross_entropy(Logits logits, Labels labels) noexcept {
    const auto [z, p] = detail::loss_operands<"softmax_cross_entropy">(logits, labels);
    return 0_w - sum<-1>(detail::elementwise<detail::Weigh>(p, log_softmax(z)));
}

/// The binary cross-entropy of `sigmoid(logits)` against labels in [0, 1], for each element.
template <class Logits, class Labels>
constexpr auto sigmoid_cross_entropy(Logits logits, Labels labels) noexcept {
    const auto [z, p] = detail::loss_operands<"sigmoid_cross_entropy">(logits, labels);
    return detail::elementwise<detail::SigmoidCrossEntropy>(z, p);
}

}  // namespace weft
