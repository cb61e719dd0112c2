#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include <weft/io/system.hpp>

namespace weft::detail {

/// Lines on standard output, and below them a bar that only a terminal gets.
class ProgressBar {
public:
    explicit ProgressBar(bool is_quiet) noexcept
        : is_quiet_(is_quiet), draws_(!is_quiet && files::system::prints_to_terminal()) {}

    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { erase(); }

    /// Cheap enough to ask at every step.
    [[nodiscard]] bool is_due() const noexcept {
        return draws_ && (!is_shown_ || Clock::now() - drawn_ >= std::chrono::milliseconds(50));
    }

    /// Without a total, it shows the count.
    void draw(const std::string& title, std::uint64_t done, std::optional<std::uint64_t> total,
              const std::string& remark) {
        constexpr std::uint64_t width = 24;
        std::string line = title + ' ';
        if (total.value_or(0) > 0) {
            const std::uint64_t filled = width * std::min(done, *total) / *total;
            line += '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
        } else {
            line += "step " + std::to_string(done) + ": ";
        }
        // With wrapping off, a narrow terminal cuts the line and `\r` still finds its start.
        write(("\r\33[K\33[?7l" + line + remark + "\33[?7h").c_str());
        is_shown_ = true;
        drawn_ = Clock::now();
    }

    void print(const std::string& line) {
        erase();
        if (!is_quiet_) write((line + '\n').c_str());
    }

private:
    using Clock = std::chrono::steady_clock;

    static void write(const char* text) noexcept {
        std::fputs(text, stdout);
        std::fflush(stdout);
    }

    void erase() noexcept {
        if (is_shown_) write("\r\33[K");
        is_shown_ = false;
    }

    bool is_quiet_;
    bool draws_;
    bool is_shown_ = false;
    Clock::time_point drawn_{};
};

}  // namespace weft::detail
