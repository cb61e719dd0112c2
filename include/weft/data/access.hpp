#pragma once

#include <utility>

namespace weft::data {

template <class Stage>
class Dataset;

}  // namespace weft::data

namespace weft::detail::pipeline {

template <class>
inline constexpr bool is_dataset = false;
template <class Stage>
inline constexpr bool is_dataset<data::Dataset<Stage>> = true;

/// The inside of a Dataset, for the stages that read from several.
struct Access {
    template <class Stage>
    static const Stage& stage_of(const data::Dataset<Stage>& dataset) noexcept {
        return dataset.stage_;
    }

    /// A dataset of `next` that counts its passes together with `dataset`.
    template <class Stage, class Next>
    static auto then(const data::Dataset<Stage>& dataset, Next next) {
        return dataset.then(std::move(next));
    }
};

}  // namespace weft::detail::pipeline
