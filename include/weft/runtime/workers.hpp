#pragma once

#include <cstdint>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/executor.hpp>
#include <weft/runtime/options.hpp>

namespace weft::detail {

/// The threads that run a Session's steps.
class Workers {
public:
    /// Throws InvalidArgumentError if the options about threads make no sense.
    explicit Workers(const SessionOptions& options) {
        if (options.threads < 0) {
            throw InvalidArgumentError("weft: a Session cannot have " +
                                       std::to_string(std::int64_t{options.threads}) + " threads");
        }
    }

    /// Thread-safe. If it fails, no variable has changed.
    template <class Plan>
    Status run(const Frame<Plan>& frame, void* scratch) noexcept {
        return Executor<Plan>::run(frame, scratch);
    }
};

}  // namespace weft::detail
