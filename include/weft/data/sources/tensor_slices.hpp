#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/tensor.hpp>
#include <weft/data/component.hpp>
#include <weft/data/pipeline.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

template <class>
inline constexpr bool is_sliceable = false;
template <class T, Dim... Sizes>
inline constexpr bool is_sliceable<Tensor<T, Sizes...>> = sizeof...(Sizes) > 0;

/// What `whole` holds at one index of its first axis.
template <class T, auto First, auto... Rest>
auto row_of(const View<const T, Shape<First, Rest...>>& whole, Index row) noexcept {
    using RowExtents = Extents<Shape<Rest...>>;
    const auto sizes = whole.all();
    typename RowExtents::Array row_sizes{};
    std::copy(sizes.begin() + 1, sizes.end(), row_sizes.begin());
    const RowExtents extents(row_sizes);
    return View<const T, Shape<Rest...>>{extents, whole.data + row * extents.count()};
}

/// The source that yields views of the rows of tensors, which it owns.
template <class... Tensors>
class TensorSlices {
public:
    using Item = std::tuple<decltype(row_of(std::declval<ViewOf<Tensors>>(), 0))...>;

    template <class... Sources>
    explicit TensorSlices(std::in_place_t, Sources&&... tensors)
        : rows_(common_length({tensors.extent(0)...})),
          tensors_(
              std::make_shared<const std::tuple<Tensors...>>(std::forward<Sources>(tensors)...)) {}

    [[nodiscard]] Length length() const noexcept { return rows_; }

    class Cursor {
    public:
        Cursor(const TensorSlices& stage, Pass pass) : stage_(stage), pass_(std::move(pass)) {}

        bool next(Item& item) {
            pass_.throw_if_stopped();
            if (row_ == stage_.rows_) return false;
            const auto rows = [this](const auto&... tensors) {
                return Item(row_of(view_of(tensors), row_)...);
            };
            item = std::apply(rows, *stage_.tensors_);
            ++row_;
            return true;
        }

    private:
        const TensorSlices& stage_;
        Pass pass_;
        Index row_ = 0;
    };

private:
    static Index common_length(const std::array<std::size_t, sizeof...(Tensors)>& lengths) {
        for (std::size_t i = 1; i < lengths.size(); ++i) {
            if (lengths[i] != lengths[0]) {
                throw InvalidArgumentError("weft: from_tensor_slices: tensor 1 has " +
                                           std::to_string(lengths[0]) + " rows, but tensor " +
                                           std::to_string(i + 1) + " has " +
                                           std::to_string(lengths[i]));
            }
        }
        return static_cast<Index>(lengths[0]);
    }

    Index rows_;
    std::shared_ptr<const std::tuple<Tensors...>> tensors_;
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// The tensors' rows: element `i` has what each tensor holds at index `i` of its first axis.
///
/// The dataset owns its tensors. It copies an lvalue, which allocates, and takes over an rvalue:
/// pass `std::move(tensor)` to save the copy. Unequal first axes raise `InvalidArgumentError`.
template <class... Tensors>
[[nodiscard]] auto from_tensor_slices(Tensors&&... tensors) {
    using detail::pipeline::TensorSlices;
    constexpr bool sliceable =
        sizeof...(Tensors) > 0 && (detail::pipeline::is_sliceable<std::decay_t<Tensors>> && ...);
    static_assert(
        sliceable,
        "weft: from_tensor_slices takes one or more weft::Tensors with at least one axis");
    if constexpr (sliceable) {
        return Dataset(TensorSlices<std::decay_t<Tensors>...>(std::in_place,
                                                              std::forward<Tensors>(tensors)...));
    } else {
        // A dataset of as many components keeps the caller's code from adding errors of its own.
        using StandIn = detail::Deferred<Tensor<float, dynamic>, Tensors...>;
        if constexpr (sizeof...(Tensors) == 0) {
            return from_tensor_slices(StandIn{});
        } else {
            return from_tensor_slices(std::conditional_t<true, StandIn, Tensors>{}...);
        }
    }
}

}  // namespace weft::data
