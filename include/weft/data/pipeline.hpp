#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/data/access.hpp>
#include <weft/data/iterator.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/batch.hpp>
#include <weft/data/stages/pinned.hpp>
#include <weft/data/stages/prefetch.hpp>
#include <weft/data/stages/shuffle.hpp>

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

    /// A dataset whose every pass is pass `number` of this one. Loops over this one count from 0,
    /// and those over the result are not counted.
    [[nodiscard]] auto pass(std::uint64_t number) const {
        using Pinned = detail::pipeline::Pinned<Stage>;
        return Dataset<Pinned>(Pinned{stage_, number});
    }

    /// The number of elements in a pass in which none fails. Nothing if the dataset is endless, or
    /// if only a pass could tell.
    [[nodiscard]] std::optional<std::ptrdiff_t> cardinality() const {
        const detail::pipeline::Length length = stage_.length();
        return length == detail::pipeline::endless ? std::nullopt : length;
    }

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
        return then(detail::pipeline::batched(stage_, {rows, rows, 1}));
    }

    /// `batch(size, weft::data::drop_remainder)` gives only full batches.
    [[nodiscard]] auto batch(detail::Integer auto size, detail::pipeline::DropRemainder) const {
        const auto rows = detail::pipeline::checked_count("batch: the size", size, 1);
        return then(detail::pipeline::batched(stage_, {rows, rows, rows}));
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
    friend detail::pipeline::Access;

    Dataset(Stage stage, std::shared_ptr<PassCounter> passes)
        : stage_(std::move(stage)), passes_(std::move(passes)) {}

    template <class Next>
    [[nodiscard]] Dataset<Next> then(Next next) const {
        return {std::move(next), passes_};
    }

    Stage stage_;
    std::shared_ptr<PassCounter> passes_;
};

}  // namespace weft::data
