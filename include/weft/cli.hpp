// A model as a program that reads and writes .npy files.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <weft/frozen.hpp>

// As in weft.hpp: GCC takes a user's later globals for shadowed by locals in templates.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/cli/model_program.hpp>

namespace weft::cli {

/// Marks an input that the outputs do not depend on. Its file is still taken, and checked.
template <class Placeholder>
constexpr detail::cli::Unused<Placeholder> unused(Placeholder) noexcept {
    return {};
}

/// Marks an output of which only the first `count` positions along an axis are written. `count` is
/// an `int64_t` scalar.
template <int Axis, class Output, class Count>
constexpr detail::cli::Counted<Axis, Output, Count> first(Output, Count) noexcept {
    static_assert(detail::holds<(Axis >= 0 && Axis < Output::rank && Count::rank == 0 &&
                                 std::same_as<typename Count::Element, std::int64_t>)>,
                  "weft: cli::first takes an axis of its output, and an int64_t scalar");
    return {};
}

/// The `main` of `program WEIGHTS IN.npy... -o OUT_DIR`, which feeds each file to one
/// of the placeholders `inputs`, and writes `outputs` as 0.npy, 1.npy and so on. Their run-time
/// sizes are whatever the files have, but it computes at most `Rows` rows of the batch at once.
///
/// Errors go to stderr. It gives 0, or 1 for a bad file or a failed call, or 2 for a wrong command
/// line. Blocks and allocates.
template <std::size_t Rows = std::numeric_limits<int>::max(), class... Inputs, class... Outputs>
int run(int argc, const char* const* argv, List<Inputs...> /*inputs*/, List<Outputs...> /*outputs*/,
        Options options = {}) {
    using Model = typename detail::cli::ModelFor<Rows, Outputs...>::Type;
    detail::cli::ModelProgram<Model, List<Inputs...>, List<Outputs...>> program(Rows, options);
    return program.main({argv, static_cast<std::size_t>(argc)});
}

}  // namespace weft::cli

#pragma GCC diagnostic pop
