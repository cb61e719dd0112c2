#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/data/access.hpp>
#include <weft/data/iterator.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/batch.hpp>
#include <weft/data/stages/cache.hpp>
#include <weft/data/stages/filter.hpp>
#include <weft/data/stages/ignore_errors.hpp>
#include <weft/data/stages/interleave.hpp>
#include <weft/data/stages/map.hpp>
#include <weft/data/stages/padder.hpp>
#include <weft/data/stages/parallel_map.hpp>
#include <weft/data/stages/pinned.hpp>
#include <weft/data/stages/prefetch.hpp>
#include <weft/data/stages/repeat.hpp>
#include <weft/data/stages/select.hpp>
#include <weft/data/stages/shuffle.hpp>
#include <weft/data/stages/split.hpp>
#include <weft/sync/thread_count.hpp>

namespace weft::data {

/// A lazy sequence of elements that can be iterated any number of times: a C++20 input range.
/// An element is a `std::tuple` of its components, or its only component. Hold a dataset in `auto`.
///
/// Datasets and their iterators share ownership of the data, so copies are cheap and nothing
/// dangles. Adding a stage gives a new dataset and reads nothing; a bad argument raises
/// `InvalidArgumentError`. All members are thread-safe; an iterator is for one thread at a time.
///
/// A stage's function takes the components as its arguments, and may take a `std::stop_token` after
/// them, which tells it that the pass has been left. All passes share the one function.
template <class Stage>
class Dataset {
    using Item = typename Stage::Item;
    using PassCounter = std::atomic<std::uint64_t>;

public:
    using value_type = detail::pipeline::ElementOf<Stage>;
    using iterator = detail::pipeline::Iterator<value_type>;

    /// For weft's own sources. Others come in through `from_range` or `from_generator`.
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
        return counted_afresh(detail::pipeline::Pinned<Stage>{stage_, number});
    }

    /// The number of elements in a pass in which none fails. Nothing if the dataset is endless, or
    /// if only a pass could tell.
    [[nodiscard]] std::optional<std::ptrdiff_t> cardinality() const {
        const detail::pipeline::Length length = stage_.length();
        return length == detail::pipeline::endless ? std::nullopt : length;
    }

    /// What `function` returns for each element. A tuple or pair gives several components.
    template <class Function>
    [[nodiscard]] auto map(Function function) const {
        constexpr bool maps = detail::pipeline::Maps<Stage, Function>;
        static_assert(maps,
                      "weft: map's function must not be mutable, must take one argument for each "
                      "component, and must return a default-constructible, movable value");
        if constexpr (maps) {
            return then(
                detail::pipeline::Map<Stage, Function>{stage_, shared(std::move(function))});
        } else {
            return *this;
        }
    }

    /// The same elements in the same order, computed on `threads` threads, at least 1, which a pass
    /// starts at its first request. They call `function` at the same time.
    template <class Function>
    [[nodiscard]] auto map(Function function, detail::Integer auto threads) const {
        const auto serial = map(std::move(function));
        if constexpr (detail::pipeline::Maps<Stage, Function>) {
            using Parallel = detail::pipeline::ParallelMap<Stage, Function>;
            const auto count =
                std::min(detail::pipeline::checked_count("map: the threads", threads, 1),
                         Parallel::most_threads);
            return then(Parallel{serial.stage_, static_cast<std::size_t>(count)});
        } else {
            return serial;
        }
    }

    /// `map(function, weft::autotune)` uses a thread for each core.
    template <class Function>
    [[nodiscard]] auto map(Function function, detail::pipeline::Autotune) const {
        return map(std::move(function), default_thread_count());
    }

    /// The elements for which `predicate` is true.
    template <class Predicate>
    [[nodiscard]] auto filter(Predicate predicate) const {
        constexpr bool filters = detail::pipeline::Filters<Stage, Predicate>;
        static_assert(filters,
                      "weft: filter's predicate must not be mutable, must take one const argument "
                      "for each component, and must return a bool");
        if constexpr (filters) {
            return then(
                detail::pipeline::Filter<Stage, Predicate>{stage_, shared(std::move(predicate))});
        } else {
            return *this;
        }
    }

    /// Leaves out the elements that fail. A source's own failure and a cancellation still raise.
    [[nodiscard]] auto ignore_errors() const {
        return then(detail::pipeline::IgnoreErrors<Stage>{stage_});
    }

    /// Draws each element at random from the next `buffer_size`, which is at least 1. Every pass
    /// over the result, or over a dataset made from it, has a new order. The same seed gives the
    /// same series of orders, on every platform.
    [[nodiscard]] auto shuffle(detail::Integer auto buffer_size, std::uint64_t seed = 0) const {
        return shuffled(buffer_size, seed, true);
    }

    /// With `weft::data::fixed_order` last, every pass is permuted as the first is.
    [[nodiscard]] auto shuffle(detail::Integer auto buffer_size, std::uint64_t seed,
                               detail::pipeline::FixedOrder) const {
        return shuffled(buffer_size, seed, false);
    }

    [[nodiscard]] auto shuffle(detail::Integer auto buffer_size,
                               detail::pipeline::FixedOrder) const {
        return shuffled(buffer_size, 0, false);
    }

    /// Stacks `size` elements at a time, at least 1. Numbers give a `Tensor<T, weft::dynamic, ...>`
    /// and other components a `std::vector`. The last batch may be short, unless
    /// `weft::data::drop_remainder` follows. A pass reuses its batches' buffers.
    template <std::same_as<detail::pipeline::DropRemainder>... Drop>
    [[nodiscard]] auto batch(detail::Integer auto size, Drop...) const {
        const auto rows = detail::pipeline::checked_count("batch: the size", size, 1);
        return then(
            detail::pipeline::batched(stage_, detail::pipeline::grouping<Drop...>(rows, rows)));
    }

    /// Batches whose type has the size: `Tensor<T, Size, ...>`. A short last batch is dropped.
    template <std::ptrdiff_t Size>
    [[nodiscard]] auto batch() const {
        static_assert(detail::holds<(Size >= 1)>, "weft: a batch's size must be at least 1");
        constexpr std::ptrdiff_t rows = std::max<std::ptrdiff_t>(Size, 1);
        return then(detail::pipeline::batched(stage_, {rows, rows, rows},
                                              detail::pipeline::Stacker<Item, rows>{}));
    }

    /// Like `batch`, but first pads each run-time axis at its end, with zeros, to the largest in
    /// the batch. `options` are one `pad_with` for all the components or one for each, and
    /// `drop_remainder`. An element above a given size fails with `DataLossError`.
    template <class... Options>
    [[nodiscard]] auto padded_batch(detail::Integer auto size, const Options&... options) const {
        static_assert(detail::holds<detail::pipeline::are_padding_options<Item, Options...>>,
                      "weft: after its size, padded_batch takes one pad_with for all the "
                      "components or one for each, and drop_remainder");
        const auto rows = detail::pipeline::checked_count("padded_batch: the size", size, 1);
        return then(detail::pipeline::batched(
            stage_, detail::pipeline::grouping<Options...>(rows, rows),
            detail::pipeline::Padder<Item>(detail::pipeline::paddings_among(options...))));
    }

    /// Like `batch`, but a window starts every `shift` elements, so windows may overlap or leave
    /// gaps. Those at the end may be short, unless `drop_remainder` follows.
    template <std::same_as<detail::pipeline::DropRemainder>... Drop>
    [[nodiscard]] auto window(detail::Integer auto size, detail::Integer auto shift,
                              Drop...) const {
        static_assert(detail::holds<detail::pipeline::is_copyable<Item>>,
                      "weft: window needs components that can be copied");
        using Row = std::conditional_t<detail::pipeline::is_copyable<Item>, const Item, Item>;
        const auto rows = detail::pipeline::checked_count("window: the size", size, 1);
        const auto step = detail::pipeline::checked_count("window: the shift", shift, 1);
        return then(detail::pipeline::batched(stage_,
                                              detail::pipeline::grouping<Drop...>(rows, step),
                                              detail::pipeline::Stacker<Row>{}));
    }

    /// `count` passes in a row, each with its own shuffles. Without a count, or with a negative
    /// one, they go on until one has no good element.
    template <detail::Integer Count = int>
    [[nodiscard]] auto repeat(Count count = -1) const {
        return then(
            detail::pipeline::Repeat<Stage>{stage_, detail::pipeline::count_or_endless(count)});
    }

    /// The first `count` elements, or all for a negative count. Reads no further.
    ///
    /// After a shuffle, `take`, `skip` and `shard` choose from its first pass, so that they never
    /// overlap. Each later pass has the same elements in a new order.
    [[nodiscard]] auto take(detail::Integer auto count) const {
        return then(selected({.end = detail::pipeline::count_or_endless(count)}));
    }

    /// All but the first `count` elements, or none for a negative count.
    [[nodiscard]] auto skip(detail::Integer auto count) const {
        return then(selected({.first = detail::pipeline::count_or_endless(count)}));
    }

    /// Every `shards`th element, from the one at `index`. Each shard counts its passes from 0.
    [[nodiscard]] auto shard(detail::Integer auto shards, detail::Integer auto index) const {
        const auto step = detail::pipeline::checked_count("shard: the number of shards", shards, 1);
        const auto first = detail::pipeline::checked_count("shard: the index", index, 0);
        if (first >= step) {
            throw InvalidArgumentError("weft: shard: the index must be below " +
                                       std::to_string(shards) + ", not " + std::to_string(index));
        }
        return counted_afresh(selected({.first = first, .step = step}));
    }

    /// Holds out `fraction` of the elements for validation, chosen at random by `seed`. Each part
    /// has the same elements on every pass. After a shuffle, their order is new each time.
    [[nodiscard]] auto split(double fraction, std::uint64_t seed = 0) const {
        const detail::pipeline::Holdout holdout(fraction, seed);
        auto training = counted_afresh(detail::pipeline::side_of(stage_, {holdout, false}));
        auto validation = counted_afresh(detail::pipeline::side_of(stage_, {holdout, true}));
        return Split<decltype(training)>{std::move(training), std::move(validation)};
    }

    /// `function` turns each element into a dataset, or into anything that `from_generator`'s
    /// factory may return. `cycle` of those are open at a time, and give `block` elements in turn.
    template <class Function, detail::Integer Block = int>
    [[nodiscard]] auto interleave(Function function, detail::Integer auto cycle,
                                  Block block = 1) const {
        constexpr bool interleaves = detail::pipeline::Interleaves<Stage, Function>;
        static_assert(interleaves,
                      "weft: interleave's function must not be mutable, must take one argument for "
                      "each component, and must return a dataset or a range");
        if constexpr (interleaves) {
            return then(detail::pipeline::Interleave<Stage, Function>{
                stage_, shared(std::move(function)),
                detail::pipeline::checked_count("interleave: the cycle", cycle, 1),
                detail::pipeline::checked_count("interleave: the block", block, 1)});
        } else {
            return *this;
        }
    }

    /// Keeps in memory the first pass that reaches the end without an error, and replays it from
    /// then on. A shuffle before the cache therefore has one order.
    [[nodiscard]] auto cache() const {
        static_assert(detail::holds<detail::pipeline::is_copyable<Item>>,
                      "weft: cache needs components that can be copied");
        if constexpr (detail::pipeline::is_copyable<Item>) {
            return then(detail::pipeline::Cache<Stage>{stage_});
        } else {
            return *this;
        }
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

    /// A pass over the result counts as one over this dataset, so a stage that is added anew for
    /// each epoch still sees new orders.
    template <class Next>
    [[nodiscard]] Dataset<Next> then(Next next) const {
        return {std::move(next), passes_};
    }

    /// Earlier and later use of this dataset do not affect the result's orders.
    template <class Next>
    [[nodiscard]] static Dataset<Next> counted_afresh(Next next) {
        return Dataset<Next>(std::move(next));
    }

    template <class Function>
    [[nodiscard]] static std::shared_ptr<const Function> shared(Function function) {
        return std::make_shared<const Function>(std::move(function));
    }

    [[nodiscard]] auto shuffled(auto buffer_size, std::uint64_t seed, bool reshuffles) const {
        const auto size = detail::pipeline::checked_count("shuffle: the buffer", buffer_size, 1);
        const detail::pipeline::Shuffle<Stage> next{stage_, size, seed, reshuffles};
        return reshuffles ? counted_afresh(next) : then(next);
    }

    [[nodiscard]] detail::pipeline::Select<Stage, detail::pipeline::Stride> selected(
        detail::pipeline::Stride rule) const {
        return {stage_, rule};
    }

    Stage stage_;
    std::shared_ptr<PassCounter> passes_;
};

}  // namespace weft::data
