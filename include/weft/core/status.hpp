#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::detail {

/// How a step ended. Kernels do not throw, so a failure is a value that costs no allocation.
struct [[nodiscard]] Status {
    enum class Code : std::uint8_t { ok, out_of_range, division_by_zero, too_short, empty_range };

    Code code = Code::ok;
    std::string_view op{};
    std::int64_t value = 0;
    std::int64_t limit = 0;
    int step = -1;  ///< The position among a plan's steps of the one that failed.

    [[nodiscard]] constexpr bool ok() const noexcept { return code == Code::ok; }

    [[nodiscard]] std::string message() const {
        const std::string subject = "weft: " + std::string(op);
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
            case Code::ok:
                break;
        }
        return "ok";
    }
};

}  // namespace weft::detail
