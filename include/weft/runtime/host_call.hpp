#pragma once

#include <exception>
#include <memory>
#include <stop_token>
#include <string_view>

#include <weft/backend/cpu/simd/float_mode.hpp>
#include <weft/core/status.hpp>
#include <weft/core/stop_token.hpp>
#include <weft/runtime/op_objects.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// What a host op's kernel finds behind its leaf, for the length of one step of a call.
struct HostCall {
    HostSlot* slot = nullptr;
    std::shared_ptr<HostCallable> callable;
    const WaitLimits* limits = nullptr;
    kernels::FloatMode callers_mode = kernels::FloatMode::current();
    std::exception_ptr thrown;
    ObjectAddress address = address_of_object(this);  ///< The value of the leaf.

    /// Runs the user's code in the caller's floating-point mode, and keeps what it throws.
    Status attempt(std::string_view op, auto action) noexcept {
        const kernels::FloatMode kernels_mode = kernels::FloatMode::current();
        callers_mode.make_current();
        Status status;
        try {
            action();
        } catch (...) {
            thrown = std::current_exception();
            status = {Status::Code::thrown, op};
        }
        kernels_mode.make_current();
        return status;
    }
};

/// Calls `use` with a token that stops when the Session closes or the call's own token stops.
/// Allocates if the call has one.
decltype(auto) with_stop_token(const WaitLimits& limits, auto use) {
    if (limits.token == nullptr) return use(*limits.session_closed);
    std::stop_source either = new_stop_source();
    const auto stop = [&either]() noexcept { either.request_stop(); };
    const std::stop_callback on_close(*limits.session_closed, stop);
    const std::stop_callback on_token(*limits.token, stop);
    return use(either.get_token());
}

}  // namespace weft::detail
