#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/tensor.hpp>
#include <weft/exec/frame.hpp>
#include <weft/graph/arguments.hpp>

// What each kind of fetch gives back. `make` builds the result before any step runs, so that
// running out of memory changes no variable, and `bind` points the plan at it.

namespace weft {

/// The result of a fetch that has no value.
struct Done {
    friend constexpr bool operator==(Done, Done) noexcept = default;
};

namespace detail {

/// Keyed on the result and not on the fetch, so that all results of one type share their code.
template <class Result>
struct Output {
    static Result make(const auto&) noexcept { return {}; }

    static void bind(Result& result, void**& next) noexcept { *next++ = &result; }
};

template <class T, Dim... Sizes>
struct Output<Tensor<T, Sizes...>> {
    using Result = Tensor<T, Sizes...>;

    static Result make(const auto& frame) {
        return Result(Uninitialized{}, frame.template extents<ShapeOf<Sizes...>>());
    }

    static void bind(Result& result, void**& next) noexcept { *next++ = result.data(); }
};

template <class... Parts>
struct Output<std::tuple<Parts...>> {
    using Result = std::tuple<Parts...>;

    static Result make([[maybe_unused]] const auto& frame) {
        return Result{Output<Parts>::make(frame)...};
    }

    static void bind(Result& results, void**& next) noexcept {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            all_of({(Output<Parts>::bind(std::get<I>(results), next), true)...});
        }(std::index_sequence_for<Parts...>{});
    }
};

template <class Fetch>
struct ResultFor {
    using Type = Done;
};

template <class Fetch>
using ResultOf = typename ResultFor<std::remove_cvref_t<Fetch>>::Type;

template <class Fetch>
    requires HasValue<Fetch> || is_literal<Fetch>
struct ResultFor<Fetch> {
    using T = CommonElement<KindOf<Fetch>>;
    using S = typename AsNode<T, Fetch>::Shape;
    using Type = std::conditional_t<S::rank == 0, T, TensorOf<T, S>>;
};

template <class... Fetches>
struct ResultFor<List<Fetches...>> {
    using Type = std::tuple<ResultOf<Fetches>...>;
};

template <class... Fetches>
struct ResultFor<std::tuple<Fetches...>> : ResultFor<List<Fetches...>> {};

}  // namespace detail
}  // namespace weft
