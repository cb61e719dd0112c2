#pragma once

#include <cstddef>
#include <span>

#include <weft/runtime/resources.hpp>

namespace weft::detail {

/// A call's hold on its critical sections. It enters them all together and in one fixed order, so
/// no nesting in a graph can deadlock.
class SectionHold {
public:
    SectionHold(Resources& resources, std::span<const std::size_t> sections) noexcept
        : resources_(resources), sections_(sections) {}

    SectionHold(const SectionHold&) = delete;
    SectionHold& operator=(const SectionHold&) = delete;
    ~SectionHold() { leave(); }

    /// Blocks, unless the call is inside already.
    void enter(const WaitLimits& limits) {
        for (; entered_ < sections_.size(); ++entered_)
            resources_.section(sections_[entered_]).enter(limits);
    }

    void leave() noexcept {
        while (entered_ > 0) resources_.section(sections_[--entered_]).leave();
    }

private:
    Resources& resources_;
    std::span<const std::size_t> sections_;
    std::size_t entered_ = 0;
};

}  // namespace weft::detail
