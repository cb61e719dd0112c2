#pragma once

#include <atomic>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/tensor.hpp>
#include <weft/data/batch.hpp>
#include <weft/data/iterator.hpp>
#include <weft/data/prefetch.hpp>
#include <weft/data/shuffle.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/tensor_slices.hpp>

namespace weft::data {

/// A lazy sequence of elements that can be iterated any number of times: a C++20 input range.
/// An element is a `std::tuple` of its components, or its only component; each is a scalar or a
/// `Tensor`. Hold a dataset in `auto`.
///
/// Datasets and their iterators share ownership of the data, so copies are cheap and nothing
/// dangles. Adding a stage gives a new dataset and reads nothing. All members are thread-safe; an
/// iterator is for one thread at a time.
template <class Stage>
class Dataset {
    using PassCounter = std::atomic<std::uint64_t>;

public:
    using iterator = detail::pipeline::Iterator<Stage>;
    using value_type = typename iterator::value_type;

    /// For sources, such as `from_tensor_slices`.
    explicit Dataset(Stage stage) : Dataset(std::move(stage), std::make_shared<PassCounter>(0)) {}

    /// Starts a pass, and allocates its state. Comparing or dereferencing the iterator may block.
    /// The element is valid until `++`, and may be changed or moved from.
    [[nodiscard]] iterator begin() const {
        return {stage_, {.number = passes_->fetch_add(1, std::memory_order_relaxed)}};
    }
    [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

    /// Draws each element at random from the next `buffer_size`, which is at least 1. Every pass
    /// over the result, or over a dataset made from it, has a new order. The same seed gives the
    /// same series of orders, on every platform.
    [[nodiscard]] auto shuffle(detail::Integer auto buffer_size, std::uint64_t seed = 0) const {
        const auto size = detail::pipeline::checked_count("shuffle: the buffer", buffer_size, 1);
        // Passes are counted afresh, so that earlier use of the input does not affect the orders.
        using Shuffle = detail::pipeline::Shuffle<Stage>;
        return Dataset<Shuffle>(Shuffle{stage_, size, seed});
    }

    /// Stacks `size` elements at a time, at least 1, giving a `Tensor<T, weft::dynamic, ...>` for
    /// each component. The last batch may be short. A pass reuses its batches' buffers.
    [[nodiscard]] auto batch(detail::Integer auto size) const {
        const auto rows = detail::pipeline::checked_count("batch: the size", size, 1);
        return then(detail::pipeline::Batch<Stage>{stage_, rows, 1});
    }

    /// `batch(size, weft::data::drop_remainder)` gives only full batches.
    [[nodiscard]] auto batch(detail::Integer auto size, detail::pipeline::DropRemainder) const {
        const auto rows = detail::pipeline::checked_count("batch: the size", size, 1);
        return then(detail::pipeline::Batch<Stage>{stage_, rows, rows});
    }

    /// Keeps up to `depth` elements ready, on a thread that a pass starts at its first request and
    /// joins when its iterator is destroyed. A depth of 0 uses no thread.
    [[nodiscard]] auto prefetch(detail::Integer auto depth) const {
        const detail::pipeline::PrefetchDepth fixed(
            detail::pipeline::checked_count("prefetch: the depth", depth, 0));
        return then(detail::pipeline::Prefetch<Stage>{stage_, fixed});
    }

    /// `prefetch(weft::autotune)` deepens while that helps, up to 256 elements or 64 MB.
    [[nodiscard]] auto prefetch(detail::pipeline::Autotune tuned) const {
        return then(
            detail::pipeline::Prefetch<Stage>{stage_, detail::pipeline::PrefetchDepth(tuned)});
    }

private:
    template <class>
    friend class Dataset;

    Dataset(Stage stage, std::shared_ptr<PassCounter> passes)
        : stage_(std::move(stage)), passes_(std::move(passes)) {}

    template <class Next>
    [[nodiscard]] Dataset<Next> then(Next next) const {
        return {std::move(next), passes_};
    }

    Stage stage_;
    std::shared_ptr<PassCounter> passes_;
};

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
        using StandIn = Tensor<float, dynamic>;
        if constexpr (sizeof...(Tensors) == 0) {
            return from_tensor_slices(StandIn{});
        } else {
            return from_tensor_slices(std::conditional_t<true, StandIn, Tensors>{}...);
        }
    }
}

}  // namespace weft::data
