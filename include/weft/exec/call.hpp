#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/for_each.hpp>

#include <weft/core/errors.hpp>
#include <weft/exec/buffers.hpp>
#include <weft/exec/executor.hpp>
#include <weft/exec/feed_source.hpp>
#include <weft/exec/into.hpp>
#include <weft/exec/results.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/plan/diagnose.hpp>
#include <weft/plan/pipeline.hpp>

namespace weft::detail {

/// A feed during one call.
template <class Target, class Value>
struct BoundFeed {
    using Node = Target;
    using T = typename Target::Element;

    SourceFor<Target, Value> source;

    explicit BoundFeed(const Feed<Target, Value>& feed)
        : source(feed.value, NodeText<Target>::title) {}

    /// The room for a row-major copy, if the elements cannot be read where they are.
    [[nodiscard]] Index staging_bytes() const {
        if (source.in_place() != nullptr) return 0;
        return round_up(checked_product(source.count(), sizeof(T)), alignment);
    }

    /// Takes what it needs from the front of `staging`.
    const T* elements(std::byte*& staging) const {
        if (const T* in_place = source.in_place()) return in_place;
        T* copy = reinterpret_cast<T*>(staging);
        staging += staging_bytes();
        source.copy_to(copy);
        return copy;
    }
};

template <class Argument>
constexpr auto check_argument() noexcept {
    if constexpr (is_feed<Argument>) {
        using Node = typename Argument::Node;
        return check_feed<title_of<Node::id>, Node,
                          std::remove_cvref_t<decltype(Argument::value)>>();
    } else {
        return std::true_type{};
    }
}

/// Works out a frame's sizes from some bound feeds.
template <class Plan, class Names, class Limits>
void solve_sizes(SizeSolver<Plan, Names, Limits>& solver, const auto& fed) {
    boost::hana::for_each(fed, [&]<class F>(const F& feed) {
        solver.template take<typename F::Node>(feed.source.leading_sizes());
    });
    boost::hana::for_each(fed, [&]<class F>(const F& feed) {
        solver.template infer<typename F::Node>(feed.source.count(), false);
    });
    boost::hana::for_each(fed, [&]<class F>(const F& feed) {
        constexpr const Dims& dims = F::Node::Shape::dims;
        if constexpr (dims.dynamic_count() > 1 || dims.static_size() == 0) {
            solver.template infer<typename F::Node>(feed.source.count(), true);
        }
    });
    solver.finish();
}

/// Throws if they do not fit.
template <class Plan, class Names>
void solve_sizes(Frame<Plan>& frame, SettledSizes<Names> settled, const auto& fed) {
    SizeSolver<Plan, Names> solver(frame, settled);
    solve_sizes(solver, fed);
}

/// Binds a frame's buffers and tables, and calls `use(scratch, extra)`, where `extra` points to
/// `extra_bytes` more. `workspace.reserve(bytes)` lends the memory, unless it fits the stack.
template <class Plan>
Status with_memory(Frame<Plan>& frame, auto& workspace, Index extra_bytes, auto use) {
    constexpr Index stack_bytes = 2048;
    constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
    const BufferLayout<Plan> buffers(frame);
    const Index bytes = scratch_bytes + buffers.bytes() + extra_bytes;
    alignas(alignment) std::byte local[stack_bytes];
    std::byte* const memory = bytes <= stack_bytes ? local : workspace.reserve(bytes);

    buffers.bind(frame, memory + scratch_bytes);
    bind_tables(frame);
    return use(static_cast<void*>(memory), memory + scratch_bytes + buffers.bytes());
}

/// Everything about a call but its resources: feeds in, sizes and memory, results out.
template <class... Args>
class Call {
    using Sorted = Arguments<Args...>;

    static constexpr Selection<sizeof...(Args)> feeds{is_feed<Args>...};
    static constexpr Selection<sizeof...(Args)> fetches{!(is_feed<Args> || CallSetting<Args>)...};

    /// One fetch stands for itself, and several for a tuple.
    template <std::size_t... I>
    static auto fetched(std::index_sequence<I...>) -> List<TypeAt<fetches.at[I], Args...>...>;
    static auto fetched(std::index_sequence<0>) -> TypeAt<fetches.at[0], Args..., Done>;

public:
    using Roots = typename Sorted::Roots;
    using Fed = typename Sorted::Fed;
    using Plan = Planned<Roots, Fed>;
    using Result = ResultOf<decltype(fetched(std::make_index_sequence<fetches.count>{}))>;

    /// Reports the call's first mistake, if any. The result's type says whether it can run.
    template <class Plans = Plan, class Names = NoSizeNames>
    static constexpr auto check() noexcept {
        if constexpr (!Sorted::is_valid) {
            Sorted::check();
            return std::false_type{};
        } else if constexpr (Plans::is_poisoned) {
            return std::false_type{};
        } else if constexpr (constexpr Problem problem = Plans::template problem_with<Names>;
                             problem.kind != Problem::Kind::nothing) {
            diagnose<problem.kind, problem.node, problem.other>();
            return std::false_type{};
        } else {
            return std::bool_constant<all_of({decltype(check_argument<Args>())::value...})>{};
        }
    }

    static auto bind_feeds(const Args&... args) {
        [[maybe_unused]] const boost::hana::basic_tuple<const Args&...> all{args...};
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return boost::hana::make_basic_tuple(BoundFeed(boost::hana::at_c<feeds.at[I]>(all))...);
        }(std::make_index_sequence<feeds.count>{});
    }

    static void bind_results(auto& frame, Result& result, [[maybe_unused]] const auto& fed,
                             [[maybe_unused]] const Args&... args) {
        void** next_result = frame.template addresses_of<Place::result>();
        Output<Result>::bind(result, next_result);
        if constexpr (!all_of({!has_into<Args>...})) bind_caller_buffers(frame, fed, args...);
    }

    /// Runs a call that is one step. `step(frame, scratch)` binds the resources, runs the plan and
    /// returns its status. All that can throw for another reason happens before it.
    static Result run(auto& workspace, auto settled, auto&& step, const Args&... args) {
        const auto fed = bind_feeds(args...);
        Frame<Plan> frame;
        solve_sizes(frame, settled, fed);
        Result result = Output<Result>::make(frame);
        bind_results(frame, result, fed, args...);

        Index staging_bytes = 0;
        boost::hana::for_each(fed,
                              [&](const auto& feed) { staging_bytes += feed.staging_bytes(); });
        const Status status =
            with_memory(frame, workspace, staging_bytes, [&](void* scratch, std::byte* staging) {
                int slot = 0;
                boost::hana::for_each(fed, [&](const auto& feed) {
                    frame.template bind<Place::feed>(slot++, feed.elements(staging));
                });
                return step(frame, scratch);
            });
        if (!status.ok()) raise_failure(status);
        return result;
    }
};

/// The body of a call that has already failed to compile.
template <class Result>
[[noreturn]] Result after_compile_error() {
    raise<Error>("weft: this call does not compile");
}

}  // namespace weft::detail
