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

/// Everything about a call but its resources: feeds in, sizes and memory, results out.
template <class... Args>
class Call {
    using Sorted = Arguments<Args...>;
    using Pack = boost::hana::basic_tuple<const Args&...>;

    static constexpr Selection<sizeof...(Args)> feeds{is_feed<Args>...};
    static constexpr Selection<sizeof...(Args)> fetches{!is_feed<Args>...};
    using FeedIndices = std::make_index_sequence<feeds.count>;
    using FetchIndices = std::make_index_sequence<fetches.count>;

    template <std::size_t... I>
    static auto bind_feeds([[maybe_unused]] const Pack& pack, std::index_sequence<I...>) {
        return boost::hana::make_basic_tuple(BoundFeed(boost::hana::at_c<feeds.at[I]>(pack))...);
    }

    /// One fetch stands for itself, and several for a tuple.
    template <std::size_t... I>
    static auto fetched(std::index_sequence<I...>) -> List<TypeAt<fetches.at[I], Args...>...>;
    static auto fetched(std::index_sequence<0>) -> TypeAt<fetches.at[0], Args..., Done>;

public:
    using Plan = Planned<typename Sorted::Roots, typename Sorted::Fed>;
    using Result = ResultOf<decltype(fetched(FetchIndices{}))>;

    /// Reports the call's first mistake, if any. The result's type says whether it can run.
    static constexpr auto check() noexcept {
        if constexpr (!Sorted::is_valid) {
            Sorted::check();
            return std::false_type{};
        } else if constexpr (Plan::has_mistake) {
            return std::false_type{};
        } else if constexpr (Plan::problem.kind != Problem::Kind::nothing) {
            diagnose<Plan::problem.kind, Plan::problem.node, Plan::problem.other>();
            return std::false_type{};
        } else {
            return std::bool_constant<all_of({decltype(check_argument<Args>())::value...})>{};
        }
    }

    /// `step(frame, scratch)` binds the resources, runs the plan and returns its status. All that
    /// can throw for another reason happens before it. `workspace.reserve(bytes)` lends memory.
    static Result run(auto& workspace, auto&& step, const Args&... args) {
        const Pack pack{args...};
        const auto fed = bind_feeds(pack, FeedIndices{});
        Frame<Plan> frame;
        solve_sizes(frame, fed);

        Result result = Output<Result>::make(frame);
        void** next_result = frame.template addresses_of<Place::result>();
        Output<Result>::bind(result, next_result);
        if constexpr (!all_of({!has_into<Args>...})) bind_caller_buffers(frame, fed, args...);

        const BufferLayout<Plan> buffers(frame);
        constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
        Index bytes = scratch_bytes + buffers.bytes();
        boost::hana::for_each(fed, [&](const auto& feed) { bytes += feed.staging_bytes(); });
        alignas(alignment) std::byte local[stack_bytes];
        std::byte* const memory = bytes <= stack_bytes ? local : workspace.reserve(bytes);

        buffers.bind(frame, memory + scratch_bytes);
        bind_tables(frame);
        std::byte* staging = memory + scratch_bytes + buffers.bytes();
        int slot = 0;
        boost::hana::for_each(fed, [&](const auto& feed) {
            frame.template bind<Place::feed>(slot++, feed.elements(staging));
        });

        if (const Status status = step(frame, static_cast<void*>(memory)); !status.ok()) {
            throw InvalidArgumentError(status.message());
        }
        return result;
    }

private:
    /// A call that needs no more than this borrows no workspace.
    static constexpr Index stack_bytes = 2048;

    static void solve_sizes(Frame<Plan>& frame, const auto& fed) {
        SizeSolver<Plan> solver(frame);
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
};

/// The body of a call that has already failed to compile.
template <class Result>
[[noreturn]] Result after_compile_error() {
    throw Error("weft: this call does not compile");
}

}  // namespace weft::detail
