#pragma once

#include <string_view>

#include <weft/ops/logic.hpp>

// A training graph says how it differs from inference, so that `evaluate` can derive the one from
// the other. A layer chooses its values with `if_training`, and gives the random streams and the
// writes that inference leaves out the member `is_training_only`.

namespace weft::detail {

/// A view and no constant, so that a loop takes it as an input and does not close it in its body.
struct TrainingFlag : OpBase {
    static constexpr std::string_view name = "is_training";
    static constexpr Role role = Role::view;
    static constexpr unsigned facts = upstream_training;
};

using IsTraining = MakeNode<TrainingFlag, bool, Shape<>, MakeNode<Constant<1>, bool, Shape<>>>;

/// `trained`, which evaluation replaces with `inferred`, in its gradients too. Either may be a
/// literal of type `T`.
template <class T, class Trained, class Inferred>
constexpr auto if_training(Trained, Inferred) noexcept {
    return where(IsTraining{}, AsNode<T, Trained>{}, AsNode<T, Inferred>{});
}

}  // namespace weft::detail
