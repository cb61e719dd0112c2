// A model as a program that reads and writes .npy files. It needs no threads.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/frozen.hpp>

// As in weft.hpp: GCC takes a user's later globals for shadowed by locals in templates.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/cli/program.hpp>
#include <weft/io/npy.hpp>

namespace weft {
namespace detail::cli {

template <class Placeholder>
struct Unused {};

template <class T>
void read_as(files::Content& content, const files::StoredArray& stored, Array& array) {
    const auto count = static_cast<std::size_t>(array.count(0, std::ssize(array.sizes)));
    array.type = files::stored_type_of<T>();
    array.bytes.resize(count * sizeof(T));
    files::read_elements(content, stored,
                         std::span(reinterpret_cast<T*>(array.bytes.data()), count));
}

template <class Input>
inline constexpr Port port_of{OpOf<Input::id>::label, element_name<typename Input::Element>(),
                              &Input::Shape::dims, read_as<typename Input::Element>};

template <class Input>
inline constexpr Port port_of<Unused<Input>> = port_of<Input>;

template <class Input>
inline constexpr bool is_fed = true;

template <class Input>
inline constexpr bool is_fed<Unused<Input>> = false;

template <Element T>
Array array_of(const T& number, int /*batch_axis*/) {
    const auto* first = reinterpret_cast<const unsigned char*>(&number);
    return {.type = files::stored_type_of<T>(), .bytes = {first, first + sizeof(T)}};
}

template <class T, Dim... Sizes>
Array array_of(const Tensor<T, Sizes...>& tensor, int batch_axis) {
    const auto* first = reinterpret_cast<const unsigned char*>(tensor.data());
    Array array{.type = files::stored_type_of<T>(),
                .bytes = {first, first + tensor.size() * sizeof(T)},
                .batch_axis = batch_axis};
    for (std::size_t axis = 0; axis < sizeof...(Sizes); ++axis)
        array.sizes.push_back(static_cast<Index>(tensor.extent(axis)));
    return array;
}

template <std::size_t Rows, class Inputs, class Outputs>
class FrozenProgram;

template <std::size_t Rows, class... Inputs, class... Outputs>
class FrozenProgram<Rows, List<Inputs...>, List<Outputs...>> final : public Program {
public:
    explicit FrozenProgram(weft::cli::Options options) : Program(ports, Index{Rows}, options) {}

private:
    static constexpr std::array<Port, sizeof...(Inputs)> ports{port_of<Inputs>...};
    static constexpr Selection<sizeof...(Inputs)> fed{is_fed<Inputs>...};

    LoadStatus load(std::string_view checkpoint) override { return model_.load(checkpoint); }

    Status call(std::span<const Array> inputs, std::vector<Array>& outputs) override {
        collect(feed(inputs, std::make_index_sequence<fed.count>{}), outputs,
                std::index_sequence_for<Outputs...>{});
        return model_.status();
    }

    template <std::size_t... I>
    const auto& feed([[maybe_unused]] std::span<const Array> inputs, std::index_sequence<I...>) {
        return frozen::Access::call(
            model_,
            (TypeAt<fed.at[I], Inputs...>{} =
                 inputs[fed.at[I]]
                     .template elements<typename TypeAt<fed.at[I], Inputs...>::Element>())...);
    }

    template <std::size_t... I>
    static void collect(const auto& results, std::vector<Array>& outputs,
                        std::index_sequence<I...>) {
        if constexpr (sizeof...(I) == 1) {
            outputs.push_back(array_of(results, batch_axis_of(dims_of<Outputs>)...));
        } else {
            (outputs.push_back(array_of(std::get<I>(results), batch_axis_of(dims_of<Outputs>))),
             ...);
        }
    }

    Frozen<Rows, Outputs{}...> model_;
};

}  // namespace detail::cli

namespace cli {

/// Marks an input that the outputs do not depend on. Its file is still taken, and checked.
template <class Placeholder>
constexpr detail::cli::Unused<Placeholder> unused(Placeholder) noexcept {
    return {};
}

/// The `main` of `program WEIGHTS IN.npy... -o OUT_DIR`, which feeds each file to one of the
/// placeholders `inputs`, and writes `outputs` as 0.npy, 1.npy and so on. The model is a
/// `Frozen<Rows, ...>` whose only run-time size is the batch.
///
/// Errors go to stderr. It gives 0, or 1 for a bad file or a failed call, or 2 for a wrong command
/// line. Blocks and allocates.
template <std::size_t Rows, class... Inputs, class... Outputs>
int run(int argc, const char* const* argv, List<Inputs...> /*inputs*/, List<Outputs...> /*outputs*/,
        Options options = {}) {
    detail::cli::FrozenProgram<Rows, List<Inputs...>, List<Outputs...>> program(options);
    return program.main({argv, static_cast<std::size_t>(argc)});
}

}  // namespace cli
}  // namespace weft

#pragma GCC diagnostic pop
