#pragma once

#include <weft/graph/group.hpp>
#include <weft/graph/variable.hpp>

namespace weft {

/// An effect that gives each variable in a list the value at the same place in another, such as
/// `assign(trainable_variables(target), trainable_variables(online))`.
template <class Variables, class Values>
constexpr auto assign(const Variables& variables, const Values& values) noexcept {
    return []<class... V, class... X>(List<V...>, List<X...>) {
        constexpr bool valid =
            sizeof...(V) == sizeof...(X) && detail::all_of({detail::is_variable<V>...});
        static_assert(valid, "weft: assign takes a list of variables and as many values");
        if constexpr (valid) {
            return group(V{}.assign(X{})...);
        } else {
            return detail::PoisonEffect{};
        }
    }(detail::as_list(variables), detail::as_list(values));
}

}  // namespace weft
