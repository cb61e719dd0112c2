#pragma once

#include <string_view>

#include <weft/graph/after.hpp>

namespace weft {
namespace detail {

struct OnHost : PassesGradient {
    static constexpr std::string_view name = "on_host";
    static constexpr Role role = Role::view;
};

}  // namespace detail

/// `a`, whose step a `gpu::Session` runs on the CPU, with the ops that are fused into that step.
/// Its inputs and its gradient stay where they were. Elsewhere it changes nothing.
constexpr auto on_host(auto a) noexcept {
    using In = decltype(detail::operand(a));
    return detail::make_node<detail::OnHost, typename In::Element, typename In::Shape>(In{});
}

}  // namespace weft
