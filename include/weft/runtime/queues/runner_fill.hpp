#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <stop_token>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/graph/queue_runner.hpp>
#include <weft/runtime/components.hpp>
#include <weft/runtime/run.hpp>
#include <weft/sync/shared_pass.hpp>

// What a runner's threads do over and over.

namespace weft::detail {

/// Runs a runner's op once, or throws `OutOfRangeError` at the end of its input. Each thread has
/// its own copy.
using Refill = std::function<void(Resources&, const std::stop_token&)>;

template <Hash Runner>
inline constexpr auto op_of_runner = get<1>(typename DefinitionOf<Runner>::Controls{});

/// A coordinator's stop ends weft's own waits by itself. Only a host op's callable needs the token.
template <class TheLayout, Hash Runner>
void run_op_of(Resources& resources, [[maybe_unused]] const std::stop_token& stop,
               const auto&... feeds) {
    if constexpr (TheLayout::Callables::count == 0) {
        run_call<TheLayout>(resources, op_of_runner<Runner>, feeds...);
    } else {
        run_call<TheLayout>(resources, op_of_runner<Runner>, feeds..., stop);
    }
}

template <class TheLayout, class Runner, class Range, class... Fed>
Refill fill_from(RunnerInput<Runner, Range, Fed...>& input) {
    using Drawn = std::ranges::range_value_t<Range>;
    constexpr bool fits = component_count<Drawn> == sizeof...(Fed);
    static_assert(fits, "weft: a runner's dataset needs one node to feed for each component");
    if constexpr (fits) {
        return [pass = std::make_shared<SharedPass<Range>>(std::move(input.dataset),
                                                           AfterFailure::same_error),
                element = std::optional<Drawn>()](Resources& resources,
                                                  const std::stop_token& stop) mutable {
            // Assigning reuses the memory of the element before.
            if (!pass->draw([&](auto&& drawn) { element = std::forward<decltype(drawn)>(drawn); }))
                throw OutOfRangeError("weft: the runner's dataset has no more elements");
            with_feeds<Fed...>(*element, [&](const auto&... feeds) {
                run_op_of<TheLayout, Runner::id>(resources, stop, feeds...);
            });
        };
    } else {
        return {};
    }
}

template <class Input>
inline constexpr Hash runner_of = 0;
template <class Runner, class... Rest>
inline constexpr Hash runner_of<RunnerInput<Runner, Rest...>> = Runner::id;

template <class TheLayout, Hash Runner, class... Inputs>
Refill fill_of(Inputs&... inputs) {
    constexpr Selection<sizeof...(Inputs)> own{(runner_of<Inputs> == Runner)...};
    static_assert(detail::holds<(own.count <= 1)>,
                  "weft: a runner takes one dataset; join several with zip");
    if constexpr (own.count == 0) {
        return [](Resources& resources, const std::stop_token& stop) {
            run_op_of<TheLayout, Runner>(resources, stop);
        };
    } else {
        return fill_from<TheLayout>(std::get<own.at[0]>(std::tie(inputs...)));
    }
}

/// A `Refill` for each of a Session's runners, in their order.
template <class TheLayout, class... Inputs>
auto fills_of(Inputs&... inputs) {
    using Runners = typename TheLayout::Runners;
    constexpr bool are_inputs = ((runner_of<Inputs> != 0) && ...);
    static_assert(are_inputs,
                  "weft: after the coordinator, start_queue_runners takes only "
                  "runner.from(dataset, placeholders...)");
    if constexpr (!are_inputs) {
        return std::array<Refill, 0>{};
    } else if constexpr (!(decltype(check_owned<TheLayout, runner_of<Inputs>>())::value && ...)) {
        return std::array<Refill, 0>{};
    } else {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return std::array<Refill, sizeof...(I)>{
                fill_of<TheLayout, Runners::record(I)->id>(inputs...)...};
        }(std::make_index_sequence<Runners::count>{});
    }
}

}  // namespace weft::detail
