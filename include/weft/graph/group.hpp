#pragma once

#include <string_view>

#include <weft/graph/arguments.hpp>

namespace weft {
namespace detail {

struct Group : OpBase {
    static constexpr std::string_view name = "group";
    static constexpr Role role = Role::join;
};

template <class Members>
using GroupOf = Defined<Definition<Group, void, Shape<>, List<>, Members>>;

}  // namespace detail

/// An effect that runs all of these nodes, or lists of nodes, and has no value.
template <class... Nodes>
constexpr auto group(Nodes...) noexcept {
    using Members = detail::NodesIn<Nodes...>;
    static_assert(detail::holds<(detail::all_of(
                      {!(detail::is_feed<Nodes> || detail::CallSetting<Nodes>)...}))>,
                  "weft: a feed or a timeout is an argument of run, not of group");
    detail::Listed<Members>::check();
    if constexpr (detail::Listed<Members>::is_valid) {
        return detail::GroupOf<Members>{};
    } else {
        return detail::PoisonEffect{};
    }
}

}  // namespace weft
