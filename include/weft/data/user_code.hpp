#pragma once

#include <concepts>
#include <functional>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include <weft/core/errors.hpp>

// How stages call the user's functions.

namespace weft::detail::pipeline {

[[noreturn]] inline void refuse_false_end(const OutOfRangeError& error) {
    throw InvalidArgumentError(std::string("weft: OutOfRangeError in a dataset's function: ") +
                               error.what());
}

/// Runs `code`. An OutOfRangeError that escaped from it would pass for the end of the input.
decltype(auto) in_user_code(const auto& code) {
    try {
        return code();
    } catch (const OutOfRangeError& error) {
        refuse_false_end(error);
    }
}

/// The braces keep a surplus `auto` parameter from being taken for the token's.
template <class Function, class... Arguments>
concept TakesStop = requires(Function& function, const std::stop_token& stop) {
    function(std::declval<Arguments>()..., {stop});
};

template <class Function, class... Arguments>
concept Accepts = std::invocable<Function&, Arguments...> || TakesStop<Function, Arguments...>;

/// Calls `function`, with `stop` after the arguments if it asks for that.
template <class Function, class... Arguments>
    requires Accepts<Function, Arguments...>
decltype(auto) call_with_stop(Function& function, const std::stop_token& stop,
                              Arguments&&... arguments) {
    if constexpr (std::invocable<Function&, Arguments...>) {
        return std::invoke(function, std::forward<Arguments>(arguments)...);
    } else {
        return function(std::forward<Arguments>(arguments)..., {stop});
    }
}

/// Passes the components as arguments: rvalues, unless the function takes only lvalues.
template <class Function, class... Values>
    requires Accepts<const Function, Values...> || Accepts<const Function, Values&...>
decltype(auto) call_unpacked(const Function& function, const std::stop_token& stop,
                             std::tuple<Values...>& values) {
    const auto call = [&](Values&... value) -> decltype(auto) {
        if constexpr (Accepts<const Function, Values...>) {
            return call_with_stop(function, stop, std::move(value)...);
        } else {
            return call_with_stop(function, stop, value...);
        }
    };
    return std::apply(call, values);
}

template <class Function, class Values>
using UnpackedResult = decltype(call_unpacked(std::declval<const Function&>(), std::stop_token{},
                                              std::declval<Values&>()));

template <class Function, class Values>
concept TakesComponents = requires { typename UnpackedResult<Function, Values>; };

}  // namespace weft::detail::pipeline
