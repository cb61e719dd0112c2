#pragma once

#include <iterator>
#include <optional>
#include <ranges>
#include <utility>

#include <weft/data/iterator.hpp>
#include <weft/data/pipeline.hpp>
#include <weft/sync/shared_pass.hpp>

namespace weft::data {

/// One pass over a dataset from which several threads draw: each element goes to one of them.
/// `weft::data::SharedPass shared(dataset)` starts it.
template <class Value>
class SharedPass {
public:
    using value_type = Value;

    template <class Stage>
    explicit SharedPass(const Dataset<Stage>& dataset)
        : pass_({dataset.begin(), std::default_sentinel}, detail::AfterFailure::next_element) {}

    /// The next element, or nothing at the end. A failed element raises its error in the one caller
    /// that drew it. Thread-safe. Blocks for its turn and for the element, which may allocate.
    [[nodiscard]] std::optional<value_type> next() {
        std::optional<value_type> element;
        pass_.draw([&](value_type& drawn) { element.emplace(std::move(drawn)); });
        return element;
    }

private:
    /// Forgets the dataset's stages.
    using Elements =
        std::ranges::subrange<detail::pipeline::Iterator<Value>, std::default_sentinel_t>;

    detail::SharedPass<Elements> pass_;
};

template <class Stage>
SharedPass(const Dataset<Stage>&) -> SharedPass<typename Dataset<Stage>::value_type>;

}  // namespace weft::data
