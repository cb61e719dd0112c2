#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <string>
#include <utility>

namespace example {

/// A bar on standard output that erases itself. It draws nothing unless that is a terminal.
class ProgressBar {
public:
    ProgressBar(std::string label, std::size_t total) : label_(std::move(label)), total_(total) {}

    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    ~ProgressBar() {
        if (!line_.empty())
            std::cout << '\r' << std::string(line_.size(), ' ') << '\r' << std::flush;
    }

    /// Redraws only when the percentage changes, so it can be called at every step.
    void advance(std::size_t amount) {
        if (!on_terminal_ || total_ == 0) return;
        done_ = std::min(done_ + amount, total_);
        const std::size_t percent = 100 * done_ / total_;
        if (percent == percent_ && !line_.empty()) return;
        percent_ = percent;

        std::string bar(width, '.');
        std::fill_n(bar.begin(), width * percent / 100, '#');
        line_ = label_ + " [" + bar + "] " + std::to_string(percent) + '%';
        std::cout << '\r' << line_ << std::flush;
    }

private:
    static constexpr std::size_t width = 40;

    std::string label_;
    std::string line_;
    std::size_t total_;
    std::size_t done_ = 0;
    std::size_t percent_ = 0;
    bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
};

}  // namespace example
