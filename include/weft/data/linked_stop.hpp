#pragma once

#include <weft/core/stop_token.hpp>

namespace weft::detail::pipeline {

/// The stop of a part of a chain: its owner can request it, and a stop of the whole implies it.
class LinkedStop {
public:
    explicit LinkedStop(const std::stop_token& whole) : link_(whole, Forward{source_}) {}

    [[nodiscard]] const std::stop_token& token() const noexcept { return token_; }
    void request() noexcept { source_.request_stop(); }

private:
    struct Forward {
        mutable std::stop_source source;  // Only some libraries make request_stop const.
        void operator()() const noexcept { source.request_stop(); }
    };

    std::stop_source source_;
    std::stop_token token_ = source_.get_token();
    std::stop_callback<Forward> link_;
};

}  // namespace weft::detail::pipeline
