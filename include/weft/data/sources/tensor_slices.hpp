#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <ranges>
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

template <class Source>
struct Slices {
    using Type = void;
};
template <class Source>
    requires is_sliceable<Source>
struct Slices<Source> {
    using Type = Source;
};
template <std::ranges::sized_range Source>
    requires(!requires { Source::rank; })
struct Slices<Source> {
    template <Element T>
    static auto of(T*) -> Tensor<T, dynamic>;
    template <Element T, std::size_t Width>
    static auto of(std::array<T, Width>*) -> Tensor<T, dynamic, Index{Width}>;
    static void of(const void*);

    using Type = decltype(of(static_cast<std::ranges::range_value_t<Source>*>(nullptr)));
};

/// The Tensor that holds an argument of `from_tensor_slices`, or `void` if none can.
template <class Source>
using SlicesOf = typename Slices<std::remove_cvref_t<Source>>::Type;

/// A Tensor as it was passed, and a copy of any other range.
template <class Source>
decltype(auto) as_tensor(Source&& source) {
    if constexpr (is_sliceable<std::remove_cvref_t<Source>>) {
        return std::forward<Source>(source);
    } else {
        SlicesOf<Source> tensor(std::ranges::size(source));
        if constexpr (SlicesOf<Source>::rank == 1) {
            std::ranges::copy(source, tensor.begin());
        } else {
            auto* next = tensor.begin();
            for (const auto& row : source) next = std::ranges::copy(row, next).out;
        }
        return tensor;
    }
}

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
                raise<InvalidArgumentError>({"weft: from_tensor_slices: tensor 1 has ",
                                             static_cast<Index>(lengths[0]), " rows, but tensor ",
                                             static_cast<Index>(i + 1), " has ",
                                             static_cast<Index>(lengths[i])});
            }
        }
        return static_cast<Index>(lengths[0]);
    }

    Index rows_;
    std::shared_ptr<const std::tuple<Tensors...>> tensors_;
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// The tensors' rows: element `i` has what each tensor holds at index `i` of its first axis. A
/// range of elements, or of `std::array`s of them, serves as a tensor too, and is always copied.
///
/// The dataset owns its tensors. It copies an lvalue, which allocates, and takes over an rvalue:
/// pass `std::move(tensor)` to save the copy. Unequal first axes raise `InvalidArgumentError`.
template <class... Tensors>
[[nodiscard]] auto from_tensor_slices(Tensors&&... tensors) {
    using detail::pipeline::SlicesOf;
    constexpr bool sliceable =
        sizeof...(Tensors) > 0 && (!std::is_void_v<SlicesOf<Tensors>> && ...);
    static_assert(
        sliceable,
        "weft: from_tensor_slices takes one or more weft::Tensors with at least one axis, "
        "or vectors of their element types; for other elements, use from_range");
    if constexpr (sliceable) {
        return Dataset(detail::pipeline::TensorSlices<SlicesOf<Tensors>...>(
            std::in_place, detail::pipeline::as_tensor(std::forward<Tensors>(tensors))...));
    } else {
        // A dataset of as many components keeps the caller's code from adding errors of its own.
        using Poison = detail::Deferred<Tensor<float, dynamic>, Tensors...>;
        if constexpr (sizeof...(Tensors) == 0) {
            return from_tensor_slices(Poison{});
        } else {
            return from_tensor_slices(std::conditional_t<std::is_void_v<SlicesOf<Tensors>>, Poison,
                                                         SlicesOf<Tensors>>{}...);
        }
    }
}

}  // namespace weft::data
