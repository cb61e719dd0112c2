// A model as a C library or a Python package.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include <weft/frozen.hpp>

// As in weft.hpp: GCC takes a user's later globals for shadowed by locals in templates.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/library/planned_model.hpp>

namespace weft::library {

/// The model that takes the placeholders `inputs`, and gives `outputs`. Their run-time sizes have
/// no limits, but it computes at most `Rows` rows of the batch at once. Allocates.
template <std::size_t Rows = std::numeric_limits<int>::max(), class... Inputs, class... Outputs>
Model model_of(List<Inputs...> /*inputs*/, List<Outputs...> /*outputs*/, Options options = {}) {
    using Planned = typename detail::library::ModelFor<Rows, Outputs...>::Type;
    return Model(new detail::library::PlannedModel<Planned, List<Inputs...>, List<Outputs...>>(
        Rows, options));
}

}  // namespace weft::library

#pragma GCC diagnostic pop
