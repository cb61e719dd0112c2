#pragma once

#include <iterator>
#include <optional>
#include <utility>

#include <weft/data/iterator.hpp>
#include <weft/data/pipeline.hpp>
#include <weft/sync/critical_section.hpp>

namespace weft::data {

/// One pass over a dataset from which several threads draw: each element goes to one of them.
/// `weft::data::SharedPass shared(dataset)` starts it.
template <class Value>
class SharedPass {
public:
    using value_type = Value;

    template <class Stage>
    explicit SharedPass(const Dataset<Stage>& dataset) : position_(dataset.begin()) {}

    /// The next element, or nothing at the end. A failed element raises its error in the one caller
    /// that drew it. Thread-safe. Blocks for its turn and for the element, which may allocate.
    [[nodiscard]] std::optional<value_type> next() {
        return turn_.execute([this]() -> std::optional<value_type> {
            if (std::exchange(started_, true)) ++position_;
            if (position_ == std::default_sentinel) return std::nullopt;
            return std::move(*position_);
        });
    }

private:
    CriticalSection turn_{"a shared pass"};
    detail::pipeline::Iterator<Value> position_;
    bool started_ = false;
};

template <class Stage>
SharedPass(const Dataset<Stage>&) -> SharedPass<typename Dataset<Stage>::value_type>;

}  // namespace weft::data
