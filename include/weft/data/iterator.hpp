#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/data/item.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/traversal.hpp>

namespace weft::detail::pipeline {

template <class S>
using ElementOf =
    std::remove_reference_t<decltype(std::declval<Delivered<typename S::Item>&>().get())>;

/// A Traversal of one chain of stages. It owns all that it reads from.
template <Stage S>
class ChainTraversal final : public Traversal {
public:
    [[gnu::cold]] ChainTraversal(S stage, const Pass& pass)
        : Traversal(pass.stop, uses_threads(stage)),
          stage_(std::move(stage)),
          cursor_(stage_, Pass{pass.number, stop_token()}) {}

    /// All the chain's threads hear of the stop before the first of them is joined.
    [[gnu::cold]] ~ChainTraversal() override { finish(); }

    ElementOf<S>& element() noexcept { return current_.get(); }

private:
    bool produce() override {
        if (!cursor_.next(item_)) return false;
        current_.take_from(item_);
        return true;
    }

    S stage_;
    typename S::Cursor cursor_;
    typename S::Item item_{};
    Delivered<typename S::Item> current_;
};

/// One pass as an input iterator. A failed element keeps its position: `*` throws its error and
/// `++` moves on.
template <class Value>
class Iterator {
public:
    using iterator_concept = std::input_iterator_tag;
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    template <Stage S>
    Iterator(const S& stage, const Pass& pass) : Iterator(new ChainTraversal<S>(stage, pass)) {}

    Value& operator*() const {
        traversal_->require_element();
        return *element_;
    }

    Value* operator->() const { return std::addressof(**this); }

    Iterator& operator++() {
        traversal_->advance();
        return *this;
    }

    void operator++(int) { ++*this; }

    bool operator==(std::default_sentinel_t) const { return traversal_->at_end(); }

private:
    /// Takes `owned` over. `make_unique` would compile another `unique_ptr` for each chain.
    template <class S>
    explicit Iterator(ChainTraversal<S>* owned) noexcept
        : traversal_(owned), element_(std::addressof(owned->element())) {}

    std::unique_ptr<Traversal, Traversal::Delete> traversal_;
    Value* element_;
};

}  // namespace weft::detail::pipeline
