#pragma once

#include <string_view>

#include <weft/graph/after.hpp>

namespace weft {
namespace detail {

struct OnHost : PassesGradient {
    static constexpr std::string_view name = "on_host";
    static constexpr Role role = Role::view;
};

struct KeepOnHost {
    constexpr auto operator()(auto a) const noexcept {
        using In = decltype(operand(a));
        return make_node<OnHost, typename In::Element, typename In::Shape>(In{});
    }
};

}  // namespace detail

/// `on_host(a)` is `a`, whose step a `gpu::Session` runs on the CPU, with the ops that are fused
/// into that step. Its inputs and its gradient stay where they were. It also serves as a layer.
inline constexpr detail::KeepOnHost on_host{};

}  // namespace weft
