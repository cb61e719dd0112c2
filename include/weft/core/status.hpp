#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// How a step or a frozen call ended. Neither throws, so a failure is a value that costs no
/// allocation. Only `message` allocates.
struct [[nodiscard]] Status {
    enum class Code : std::uint8_t {
        ok,
        out_of_range,
        division_by_zero,
        too_short,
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
    };

    Code code = Code::ok;
    std::string_view op{};  ///< The op, node or size at fault.
    std::int64_t value = 0;
    std::int64_t limit = 0;
    int step = -1;            ///< The position among a plan's steps of the one that failed.
    const char* reason = "";  ///< Static text, whose `{}`s stand for `value` and `limit`.

    [[nodiscard]] constexpr bool ok() const noexcept { return code == Code::ok; }

    [[nodiscard]] std::string message() const {
        const std::string subject = "weft: " + std::string(op);
        const std::string quoted = std::string("'").append(op).append("'");
        switch (code) {
            case Code::out_of_range:
                return subject + " " + std::to_string(value) + " is outside [0, " +
                       std::to_string(limit) + ")";
            case Code::division_by_zero:
                return subject + ": integer division by zero";
            case Code::too_short:
                return subject + " needs an axis of size " + std::to_string(limit) +
                       " or more, but it has size " + std::to_string(value);
            case Code::empty_range:
                return subject + ": the range [" + std::to_string(value) + ", " +
                       std::to_string(limit) + ") is empty";
            case Code::not_a_fraction:
                return subject + " is outside [0, 1)";
            case Code::refused:
                return subject + ": " + filled_reason();
            case Code::thrown:
                return "weft: the callable of host op " + quoted + " threw an exception";
            case Code::wrong_size:
                return "weft: the size " + std::to_string(value) + " does not fit " + quoted;
            case Code::too_many_rows:
                return "weft: the size " + quoted + " is " + std::to_string(value) +
                       ", but the model was frozen for at most " + std::to_string(limit);
            case Code::number_does_not_fit:
                return "weft: the feed of " + quoted + " does not fit its element type";
            case Code::buffers_overlap:
                return "weft: the buffer of " + quoted + " overlaps another buffer";
            case Code::no_weights:
                return "weft: the frozen model has no weights; load some, or use weft::freeze";
            case Code::ok:
                break;
        }
        return "ok";
    }

private:
    [[nodiscard]] std::string filled_reason() const {
        std::string text = reason;
        for (const std::int64_t number : {value, limit}) {
            if (const auto gap = text.find("{}"); gap != std::string::npos)
                text.replace(gap, 2, std::to_string(number));
        }
        return text;
    }
};

namespace detail {

using weft::Status;

}  // namespace detail
}  // namespace weft
