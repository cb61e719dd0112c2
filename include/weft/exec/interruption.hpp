#pragma once

#include <chrono>
#include <concepts>
#include <tuple>

#include <weft/core/errors.hpp>
#include <weft/core/status.hpp>
#include <weft/core/timeout.hpp>
#include <weft/exec/execution.hpp>

namespace weft::detail {

namespace numerics {
struct PlanView;
}  // namespace numerics

/// What a loop asks before each iteration: whether its call has been told to end.
class Interruption {
public:
    /// A failure if it has. Now and then, a loop that might never end asks for a `thorough` look,
    /// which may take a lock. Thread-safe.
    virtual Status poll(bool thorough) const noexcept = 0;

    /// Runs a loop's body, if the call `checks_numerics`.
    virtual Status run_checked(const numerics::PlanView&, Execution) const noexcept { return {}; }

    bool checks_numerics = false;

protected:
    ~Interruption() = default;

    static constexpr Status timed_out{.code = Status::Code::deadline_exceeded,
                                      .reason = "timed out after {} iterations"};
    static constexpr Status stopped{.code = Status::Code::cancelled,
                                    .reason = "cancelled by a stop token after {} iterations"};
};

/// That of a call without a Session: the timeouts and the stop token among its arguments.
template <class... Arguments>
class InterruptionBy final : public Interruption {
public:
    explicit InterruptionBy(const Arguments&... arguments) noexcept : arguments_(arguments...) {}

    Status poll(bool) const noexcept override {
        Status status;
        std::apply([&](const auto&... each) { (heed(each, status), ...); }, arguments_);
        return status;
    }

private:
    template <class A>
    void heed([[maybe_unused]] const A& argument, [[maybe_unused]] Status& status) const noexcept {
        if constexpr (std::same_as<A, Timeout>) {
            if (std::chrono::steady_clock::now() - start_ >= argument.duration())
                status = timed_out;
        } else if constexpr (is_stop_token<A>) {
            if (argument.stop_requested()) status = stopped;
        }
    }

    std::tuple<const Arguments&...> arguments_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Passes on any status but an interruption, which it raises.
inline Status unless_interrupted(const Status& status) {
    if (status.code == Status::Code::deadline_exceeded)
        raise<DeadlineExceededError>(status.message());
    if (status.code == Status::Code::cancelled) raise<CancelledError>(status.message());
    return status;
}

}  // namespace weft::detail
