#pragma once

#include <weft/core/stop_token.hpp>

namespace weft::detail::pipeline {

/// The stop of a part of a chain: its owner can request it, and a stop of the whole implies it.
class LinkedStop {
public:
    explicit LinkedStop(const std::stop_token& whole) : link_(whole, Forward{this}) {}

    [[nodiscard]] const std::stop_token& token() const noexcept { return token_; }
    void request() noexcept {
        if (!is_abandoned_) source_.request_stop();
    }

    /// From now on no stop runs the token's callbacks, whose threads stayed behind in a fork.
    void after_fork() noexcept { is_abandoned_ = true; }

private:
    struct Forward {
        LinkedStop* part;
        void operator()() const noexcept { part->request(); }
    };

    bool is_abandoned_ = false;
    std::stop_source source_;
    std::stop_token token_ = source_.get_token();
    std::stop_callback<Forward> link_;
};

}  // namespace weft::detail::pipeline
