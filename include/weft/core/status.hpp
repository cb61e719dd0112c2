#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/str_cat.hpp>

namespace weft {

/// How a step or a frozen call ended. Neither throws, so a failure is a value that costs no
/// allocation. Only `message` allocates.
struct [[nodiscard]] Status {
    /// The kind of failure, if any.
    enum class Code : std::uint8_t {
        ok,
        out_of_range,
        division_by_zero,
        too_short,
        sizes_differ,
        empty_range,
        refused,  ///< By a custom op, for its own `reason`.
        thrown,   ///< By a host op's callable. Its call has the exception.
        not_a_fraction,
        // Only a frozen model gives the rest. A Session throws instead.
        wrong_size,
        too_many_rows,
        number_does_not_fit,
        buffers_overlap,
        no_weights,
        other_target,
        // A loop was told to end, for this `reason`. Its call raises.
        deadline_exceeded,
        cancelled,
        cache_full,  ///< Of an attention that streams.
    };

    Code code = Code::ok;
    std::string_view op{};  ///< The op, node or size at fault.
    std::int64_t value = 0;
    std::int64_t limit = 0;
    int step = -1;            ///< The position among a plan's steps of the one that failed.
    const char* reason = "";  ///< Static text, whose `{}`s stand for `value` and `limit`.

    /// Whether it succeeded.
    [[nodiscard]] constexpr bool ok() const noexcept { return code == Code::ok; }

    /// Names the op or node, and the cause. Allocates.
    [[nodiscard, gnu::cold]] std::string message() const {
        using detail::str_cat;
        switch (code) {
            case Code::out_of_range:
                return str_cat({"weft: ", op, " ", value, " is outside [0, ", limit, ")"});
            case Code::division_by_zero:
                return str_cat({"weft: ", op, ": integer division by zero"});
            case Code::too_short:
                return str_cat({"weft: ", op, " needs an axis of size ", limit,
                                " or more, but it has size ", value});
            case Code::cache_full:
                return str_cat({"weft: the cache of '", op, "' is full: it holds ", value,
                                " positions, and this call needs ", limit});
            case Code::sizes_differ:
                return str_cat(
                    {"weft: ", op, " needs an axis of size ", limit, ", but it has size ", value});
            case Code::empty_range:
                return str_cat({"weft: ", op, ": the range [", value, ", ", limit, ") is empty"});
            case Code::not_a_fraction:
                return str_cat({"weft: ", op, " is outside [0, 1)"});
            case Code::refused:
            case Code::deadline_exceeded:
            case Code::cancelled:
                return str_cat({"weft: ", op, ": ", filled_reason()});
            case Code::thrown:
                return str_cat({"weft: the callable of host op '", op, "' threw an exception"});
            case Code::wrong_size:
                return str_cat({"weft: the size ", value, " does not fit '", op, "'"});
            case Code::too_many_rows:
                return str_cat({"weft: the size '", op, "' is ", value,
                                ", but the model was frozen for at most ", limit});
            case Code::number_does_not_fit:
                return str_cat({"weft: the feed of '", op, "' does not fit its element type"});
            case Code::buffers_overlap:
                return str_cat({"weft: the buffer of '", op, "' overlaps another buffer"});
            case Code::no_weights:
                return "weft: the frozen model has no weights; load some, or use weft::freeze";
            case Code::other_target:
                return "weft: the frozen model was made by code that was compiled with another "
                       "-march; load or freeze it where it is called";
            case Code::ok:
                break;
        }
        return "ok";
    }

private:
    [[nodiscard, gnu::cold]] std::string filled_reason() const {
        std::string filled;
        std::string_view rest = reason;
        for (const std::int64_t number : {value, limit}) {
            const auto gap = rest.find("{}");
            if (gap == std::string_view::npos) break;
            filled += detail::str_cat({rest.substr(0, gap), number});
            rest.remove_prefix(gap + 2);
        }
        return detail::str_cat({filled, rest});
    }
};

namespace detail {

using weft::Status;

template <class = OnDemand>
[[noreturn, gnu::cold]] void raise_failure(const Status& status) {
    raise<InvalidArgumentError>(status.message());
}

}  // namespace detail
}  // namespace weft
