// Runs a family of ops as one plan, on every scenario that TensorFlow recorded for it.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"
#include "support/upstream.hpp"

namespace ops_test {

using namespace weft::literals;
using reference::check_elements;
using weft::dynamic;
using weft::placeholder;

inline constexpr float inf = reference::positive_infinity<float>();
inline constexpr float nan = weft::detail::quiet_nan<float>();

template <class Node>
inline constexpr std::string_view name_of = weft::detail::NodeText<Node>::title;

using Names = std::span<const std::string_view>;

/// The names of a value and of its gradients in the reference.
inline std::vector<std::string> keys_of(const std::string& name, Names inputs) {
    std::vector<std::string> keys{name};
    for (const std::string_view input : inputs) keys.push_back(name + "/" + std::string(input));
    return keys;
}

/// A node under its name in the reference, and the inputs whose gradients were recorded with it.
template <class Value, class... Inputs>
struct Case {
    static constexpr std::array<std::string_view, sizeof...(Inputs)> inputs{name_of<Inputs>...};

    const char* name;

    static constexpr auto fetches() {
        if constexpr (sizeof...(Inputs) == 0) {
            return Value{};
        } else {
            const auto weighted = Value{} * reference::upstream_weight(Value{});
            return weft::list(Value{}, weft::gradient(weighted, Inputs{})...);
        }
    }
};

template <class Value, class... Inputs>
constexpr Case<Value, Inputs...> op(const char* name, Value, Inputs...) {
    return {name};
}

// These are keyed on the types of results, which many cases share, to keep the build short.

template <class Value>
void check_case(reference::Section& section, const char* name, Names, const Value& value) {
    section.check(name, value);
}

template <class... Results>
void check_case(reference::Section& section, const char* name, Names inputs,
                const std::tuple<Results...>& results) {
    const auto keys = keys_of(name, inputs);
    auto key = keys.begin();
    std::apply([&](const auto&... result) { (section.check(*key++, result), ...); }, results);
}

/// The recorded input of that name.
template <class T, class S>
auto take_input(reference::Section& section, std::string_view name) {
    const reference::Array array = section.take(std::string(name));
    typename weft::detail::Extents<S>::Array sizes{};
    std::copy_n(array.sizes.begin(), std::min(sizes.size(), array.sizes.size()), sizes.begin());
    weft::detail::TensorOf<T, S> tensor({}, weft::detail::Extents<S>(sizes));
    if (array.elements.size() != tensor.size()) throw std::length_error(std::string(name));
    auto next = array.elements.begin();
    for (T& element : tensor) element = static_cast<T>(*next++);
    return tensor;
}

template <class Input>
auto feed(Input input, reference::Section& section) {
    return input =
               take_input<typename Input::Element, typename Input::Shape>(section, name_of<Input>);
}

template <class... Inputs, class... Cases>
void compare_with_tensorflow(const std::string& file, weft::List<Inputs...>, Cases... cases) {
    for (reference::Section& section : reference::load(file)) {
        std::apply(
            [&](const auto&... results) {
                (check_case(section, cases.name, Cases::inputs, results), ...);
            },
            tested::eval(Cases::fetches()..., feed(Inputs{}, section)...));
        section.check_all_taken();
    }
}

}  // namespace ops_test
