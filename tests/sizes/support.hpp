#pragma once

#include <cstddef>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace sizes_test {

using namespace weft::literals;

inline constexpr weft::Dim width = weft::dim<"width">;
inline constexpr weft::Dim classes = weft::dim<"classes">;

/// Numbers within 1 of zero, in no pattern.
inline std::vector<float> numbers(std::size_t count) {
    std::vector<float> all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<float>(i * i * 7 % 23) / 12 - 1;
    return all;
}

inline void check_alike(const auto& actual, const auto& expected) {
    reference::check_close(reference::array_of(actual), reference::array_of(expected), 1e-4);
}

inline constexpr auto labels = weft::placeholder<"labels", int, weft::dynamic>();

template <weft::Dim Features, weft::Dim Width, weft::Dim Classes>
struct Classifier {
    static constexpr auto x = weft::placeholder<"x", float, weft::dynamic, Features>();
    static constexpr auto model =
        weft::sequential(weft::dense<"hidden", Width>(weft::tanh), weft::batch_norm<"norm">(),
                         weft::dense<"out", Classes>());
    static constexpr auto logits = model(x);
    static constexpr auto loss =
        weft::mean(weft::sparse_softmax_cross_entropy(model(x, weft::training), labels));
    static constexpr auto train = weft::sgd(0.1_w, 0.9_w).minimize(loss);
};

using Named = Classifier<weft::dim<"features">, width, classes>;
using Static = Classifier<5, 19, 3>;

inline const std::vector<weft::NamedSize> as_static{{"features", 5}, {"width", 19}, {"classes", 3}};

}  // namespace sizes_test
