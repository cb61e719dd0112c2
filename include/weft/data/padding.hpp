#pragma once

#include <type_traits>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/index.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

template <class Component>
class ColumnPadder;

}  // namespace weft::detail::pipeline

namespace weft::data {

/// How `padded_batch` pads a component. Made by `pad_with`.
class Padding {
public:
    explicit Padding(double value) noexcept : value_(value) {}

    /// Pads to these sizes, one for each run-time axis, and not to the largest in the batch. A
    /// negative size leaves that axis to the batch.
    [[nodiscard]] Padding to(detail::Integer auto size, detail::Integer auto... more) const {
        using detail::pipeline::count_or_endless;
        Padding sized(value_);
        sized.sizes_ = {count_or_endless(size), count_or_endless(more)...};
        return sized;
    }

private:
    template <class>
    friend class detail::pipeline::ColumnPadder;

    double value_;
    std::vector<detail::Index> sizes_;
};

/// An argument for `padded_batch`: `pad_with(-1)`, or `pad_with(0).to(128)`.
template <class T>
    requires std::is_arithmetic_v<T>
[[nodiscard]] Padding pad_with(T value) noexcept {
    return Padding(static_cast<double>(value));
}

}  // namespace weft::data
