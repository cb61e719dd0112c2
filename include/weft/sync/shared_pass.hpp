#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <ranges>
#include <utility>

#include <weft/sync/critical_section.hpp>

namespace weft::detail {

/// What later draws get after one has failed.
enum class AfterFailure : std::uint8_t { next_element, same_error };

/// One pass over an input range, from which several threads draw: each element goes to one of them.
template <class Range>
class SharedPass {
public:
    SharedPass(Range range, AfterFailure policy) : range_(std::move(range)), policy_(policy) {}

    /// Calls `receive` with the next element, or returns false at the end. The iterator advances
    /// only on demand, so an element never waits for the one after it. Thread-safe. Blocks for its
    /// turn, which a coordinator's stop cancels, and for the element.
    bool draw(const auto& receive) {
        return turn_.execute([&] {
            if (failure_) std::rethrow_exception(failure_);
            try {
                if (!advance()) return false;
                receive(**position_);
                return true;
            } catch (...) {
                if (policy_ == AfterFailure::same_error) {
                    failure_ = std::current_exception();
                    position_.reset();
                }
                throw;
            }
        });
    }

private:
    bool advance() {
        if (has_ended_) return false;
        if (position_) {
            ++*position_;
        } else {
            position_.emplace(std::ranges::begin(range_));
        }
        has_ended_ = *position_ == std::ranges::end(range_);
        return !has_ended_;
    }

    CriticalSection turn_{"a shared pass"};
    Range range_;
    std::optional<std::ranges::iterator_t<Range>> position_;
    std::exception_ptr failure_;
    AfterFailure policy_;
    bool has_ended_ = false;
};

}  // namespace weft::detail
