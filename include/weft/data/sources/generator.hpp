#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/data/pipeline.hpp>
#include <weft/data/reader.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

template <class Factory>
concept SequenceFactory = std::invocable<const Factory&> &&
                          Readable<std::remove_reference_t<std::invoke_result_t<const Factory&>>>;

/// The source whose every pass reads a sequence that a factory makes for it.
template <class Factory>
class Generator {
    using FactoryReader = Reader<std::reference_wrapper<const Factory>>;

public:
    using Item = typename FactoryReader::Item;

    explicit Generator(Factory factory, Length known_length = std::nullopt)
        : factory_(std::make_shared<const Factory>(std::move(factory))), length_(known_length) {}

    [[nodiscard]] Length length() const noexcept { return length_; }

    struct Cursor : FactoryReader {
        Cursor(const Generator& stage, const Pass& pass)
            : FactoryReader(std::cref(*stage.factory_), pass) {}
    };

private:
    std::shared_ptr<const Factory> factory_;
    Length length_;
};

/// What a misused source returns, which keeps the caller's code from adding errors of its own.
/// Depending on the `Culprits`, it is compiled only after a mistake.
template <class... Culprits>
std::vector<int> stand_in_sequence() {
    return {};
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Each pass calls `factory` at its first request, and reads what that returns: an input range, or
/// a function that gives a `std::optional` of the next element and may take a `std::stop_token`.
/// Passes on several threads call `factory` at the same time.
///
/// An error in `factory`, in that function or in the range's `++` ends the source. One in the
/// range's `*` takes the place of that element only.
template <class Factory>
[[nodiscard]] auto from_generator(Factory factory) {
    constexpr bool generates = detail::pipeline::SequenceFactory<Factory>;
    static_assert(generates,
                  "weft: from_generator takes a factory, neither mutable nor with parameters, that "
                  "returns a range or a function giving a std::optional of the next element; "
                  "elements must be default-constructible and movable");
    if constexpr (generates) {
        return Dataset(detail::pipeline::Generator<Factory>(std::move(factory)));
    } else {
        return from_generator(&detail::pipeline::stand_in_sequence<Factory>);
    }
}

}  // namespace weft::data
