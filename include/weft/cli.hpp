// A model as a program that reads and writes .npy files.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>

#include <weft/library.hpp>

// As in weft.hpp: GCC takes a user's later globals for shadowed by locals in templates.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/cli/program.hpp>

namespace weft::cli {

/// Marks an output of which only a part is written.
using library::first;

/// How `run` sets up the program.
using library::Options;

/// Marks an input whose file is only checked.
using library::unused;

/// The `main` of `program WEIGHTS IN.npy... -o OUT_DIR`, which feeds each file to one
/// of the placeholders `inputs`, and writes `outputs` as 0.npy, 1.npy and so on. Their run-time
/// sizes are whatever the files have, but it computes at most `Rows` rows of the batch at once.
///
/// Errors go to stderr. It gives 0, or 1 for a bad file or a failed call, or 2 for a wrong command
/// line. Blocks and allocates.
template <std::size_t Rows = std::numeric_limits<int>::max(), class... Inputs, class... Outputs>
int run(int argc, const char* const* argv, List<Inputs...> inputs, List<Outputs...> outputs,
        Options options = {}) {
    using detail::library::Unmarked;
    static_assert(
        detail::holds <
                !(std::same_as<typename Unmarked<Inputs>::Node::Element, bfloat16> || ...) &&
            !(std::same_as<typename Unmarked<Outputs>::Node::Element, bfloat16> || ...) >,
        "weft: NumPy has no bfloat16; cast a program's inputs and outputs from and to float");
    static constexpr std::array<detail::cli::Reader, sizeof...(Inputs)> readers{
        detail::cli::read_as<typename Unmarked<Inputs>::Node::Element>...};
    const library::Model model = library::model_of<Rows>(inputs, outputs, options);
    detail::cli::Program program(*model, readers);
    return program.main({argv, static_cast<std::size_t>(argc)});
}

}  // namespace weft::cli

#pragma GCC diagnostic pop
