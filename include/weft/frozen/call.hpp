#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/hana/basic_tuple.hpp>

#include <weft/exec/call.hpp>
#include <weft/frozen/model.hpp>
#include <weft/frozen/results.hpp>

// From the arguments of a frozen call to a frame. Nothing here throws or allocates.

namespace weft::detail::frozen {

template <Name Culprit, bool IsFeed>
constexpr auto refuse_argument() noexcept {
    static_assert(detail::holds<(!IsFeed)>,
                  "weft: a frozen model takes a feed only for a placeholder that its fetches use");
    static_assert(detail::holds<IsFeed>,
                  "weft: this node is not among the fetches that were frozen");
}

template <class Argument>
struct IntoNode {
    static constexpr Hash id = 0;
};
template <class Source, class Buffer>
struct IntoNode<Into<Source, Buffer>> {
    static constexpr Hash id = Source::id;
};

/// `weft::Threads`, which this file must not need.
template <class Argument>
concept LendsThreads = requires(const Argument& argument) { pool_source(argument); };

/// Any other argument is taken for a `weft::into`, so that `check_one` can say what is wrong.
template <class Argument>
concept IsBuffer = !is_feed<Argument> && !LendsThreads<Argument>;

template <class TheModel, class... Args>
class Call {
    using Plan = typename TheModel::Plan;
    using Settled = SettledSizes<typename TheModel::SizeNames>;
    using Inputs = typename TheModel::Inputs;
    using Outputs = std::array<std::span<std::byte>, TheModel::fetch_count>;

    static constexpr std::array<Hash, sizeof...(Args)> fed{[] {
        if constexpr (is_feed<Args>) return Args::Node::id;
        return Hash{0};
    }()...};

    static constexpr std::size_t argument_for(std::size_t input) noexcept {
        return static_cast<std::size_t>(std::ranges::find(fed, Inputs::record(input)->id) -
                                        fed.begin());
    }

    /// `fetch_count` if the node is no fetch.
    static constexpr std::size_t fetch_of(Hash id) noexcept {
        std::size_t fetch = 0;
        while (fetch < TheModel::fetch_count && TheModel::fetched[fetch] != id) ++fetch;
        return fetch;
    }

    template <class Argument>
    static constexpr bool is_known = [] {
        if constexpr (is_feed<Argument>)
            return Inputs::position(Argument::Node::id) < Inputs::count;
        return LendsThreads<Argument> || fetch_of(IntoNode<Argument>::id) < TheModel::fetch_count;
    }();

    template <class Argument>
    static constexpr auto check_one() noexcept {
        if constexpr (is_feed<Argument> && is_known<Argument>) {
            using Node = typename Argument::Node;
            return check_feed<title_of<Node::id>,
                              typename TheModel::template Input<Inputs::position(Node::id)>,
                              std::remove_cvref_t<decltype(Argument::value)>>();
        } else if constexpr (is_known<Argument>) {
            return std::true_type{};
        } else {
            if constexpr (is_feed<Argument>) {
                refuse_argument<title_of<Argument::Node::id>, true>();
            } else if constexpr (IntoNode<Argument>::id != 0) {
                refuse_argument<title_of<IntoNode<Argument>::id>, false>();
            } else {
                static_assert(detail::holds<never<Argument>>,
                              "weft: a frozen call takes feeds, `x = value`, buffers for its "
                              "results, `weft::into(y, buffer)`, and `weft::Threads`");
            }
            return std::false_type{};
        }
    }

    static constexpr bool repeats_a_fetch = [] {
        const std::array<Hash, sizeof...(Args)> ids{IntoNode<Args>::id...};
        return std::ranges::any_of(
            ids, [&](Hash id) { return id != 0 && std::ranges::count(ids, id) > 1; });
    }();

    static constexpr Problem problem = [] {
        for (std::size_t i = 0; i != Inputs::count; ++i) {
            const Hash id = Inputs::record(i)->id;
            const auto feeds = std::ranges::count(fed, id);
            if (feeds != 1)
                return Problem{feeds == 0 ? Problem::Kind::missing_feed : Problem::Kind::fed_twice,
                               id};
        }
        return Problem{};
    }();

    static constexpr Selection<sizeof...(Args)> lenders{LendsThreads<Args>...};

public:
    static constexpr bool has_threads = lenders.count > 0;

    static auto& threads(const Args&... args) noexcept {
        return pool_source(std::get<lenders.at[0]>(std::tie(args...)));
    }

    /// Reports the call's first mistake, if any. The result's type says whether it can run.
    static constexpr auto check() noexcept {
        if constexpr (!all_of({decltype(check_one<Args>())::value...})) {
            return std::false_type{};
        } else if constexpr (repeats_a_fetch) {
            static_assert(!repeats_a_fetch, "weft: a frozen call takes one buffer for each fetch");
            return std::false_type{};
        } else {
            diagnose<problem.kind, problem.node, 0>();
            return std::bool_constant<problem.kind == Problem::Kind::nothing>{};
        }
    }

    /// Gives a frame its sizes, feeds and results. `memory` is the model's.
    static Status bind(Frame<Plan>& frame, Settled settled, std::byte* memory, auto& results,
                       const Args&... args) noexcept {
        return bind_in_order(frame, settled, memory, results,
                             std::make_index_sequence<Inputs::count>{}, args...);
    }

private:
    // NOLINTBEGIN(bugprone-exception-escape): what a Session throws for, `accepts` has refused.
    template <std::size_t... I>
    static Status bind_in_order(Frame<Plan>& frame, Settled settled,
                                [[maybe_unused]] std::byte* memory, auto& results,
                                std::index_sequence<I...>, const Args&... args) noexcept {
        [[maybe_unused]] const boost::hana::basic_tuple<const Args&...> all{args...};
        Status status;
        if (!(accepts<I>(boost::hana::at_c<argument_for(I)>(all).value, status) && ...))
            return status;

        const auto feeds = boost::hana::make_basic_tuple(
            bound<I>(boost::hana::at_c<argument_for(I)>(all).value)...);
        SizeSolver<Plan, typename TheModel::SizeNames, typename TheModel::Workspace> solver(
            frame, settled);
        solve_sizes(solver, feeds);
        if (!solver.status().ok()) return solver.status();

        // An input may be the last result, so it is taken before the results get their new sizes.
        [[maybe_unused]] const std::array<std::span<const std::byte>, sizeof...(I)> inputs{
            elements(boost::hana::at_c<I>(feeds), memory + TheModel::staging[I])...};
        Outputs outputs;
        std::size_t next = 0;
        for_each_result(results, [&](auto& result) {
            give_sizes(result, frame);
            outputs[next++] = bytes_of_result(result);
        });
        (redirect(args, outputs), ...);
        if (!(holds_result(args, frame, outputs, status) && ...)) return status;

        (frame.template bind<Place::feed>(
             I, kept_apart(inputs[I], outputs, memory + TheModel::staging[I])),
         ...);
        int slot = 0;
        for (const auto& output : outputs)
            frame.template bind<Place::result>(slot++, output.data());
        return {};
    }

    template <std::size_t I, class Value>
    static bool accepts([[maybe_unused]] const Value& value,
                        [[maybe_unused]] Status& status) noexcept {
        using Node = typename TheModel::template Input<I>;
        if constexpr (requires { SourceFor<Node, Value>::check(value, {}); }) {
            status = SourceFor<Node, Value>::check(value, NodeText<Node>::title);
        }
        return status.ok();
    }

    template <std::size_t I, class Value>
    static auto bound(const Value& value) noexcept {
        using Node = typename TheModel::template Input<I>;
        return BoundFeed(Feed<Node, const Value&>{value});
    }
    // NOLINTEND(bugprone-exception-escape)

    template <class Node, class Value>
    static std::span<const std::byte> elements(const BoundFeed<Node, Value>& feed,
                                               std::byte* staging) noexcept {
        using T = typename Node::Element;
        using Plain = std::remove_cvref_t<Value>;
        T* const copy = reinterpret_cast<T*>(staging);
        const T* first = copy;
        if constexpr (Arithmetic<Plain> || is_literal<Plain>) {
            *copy = feed.source.number;  // Its source does not last for the call.
        } else if (const T* in_place = feed.source.in_place()) {
            first = in_place;
        } else {
            feed.source.copy_to(copy);
        }
        return std::as_bytes(std::span(first, static_cast<std::size_t>(feed.source.count())));
    }

    /// A step may read an input after another has written a result, so one in their way is copied.
    static const std::byte* kept_apart(std::span<const std::byte> input, const Outputs& outputs,
                                       std::byte* staging) noexcept {
        for (const auto& output : outputs) {
            if (overlap(input, output)) [[unlikely]] {
                std::copy_n(input.data(), input.size(), staging);
                return staging;
            }
        }
        return input.data();
    }

    /// Puts the front of a caller's buffer in the place of the model's own result.
    template <class Argument>
    static void redirect([[maybe_unused]] const Argument& argument,
                         [[maybe_unused]] Outputs& outputs) noexcept {
        if constexpr (IsBuffer<Argument>) {
            auto& output = std::get<fetch_of(IntoNode<Argument>::id)>(outputs);
            const auto bytes = std::as_writable_bytes(argument.buffer);
            output = bytes.first(std::min(bytes.size(), output.size()));
        }
    }

    template <class Argument>
    static bool holds_result([[maybe_unused]] const Argument& argument,
                             [[maybe_unused]] const Frame<Plan>& frame,
                             [[maybe_unused]] const Outputs& outputs, Status& status) noexcept {
        if constexpr (IsBuffer<Argument>) {
            constexpr std::size_t own = fetch_of(IntoNode<Argument>::id);
            constexpr std::string_view title = NodeText<NodeOf<IntoNode<Argument>::id>>::title;
            using S = typename TheModel::template Fetch<own>::Shape;
            if (std::ssize(argument.buffer) < frame.template extents<S>().count()) {
                status = {Status::Code::wrong_size, title, std::ssize(argument.buffer)};
            }
            for (std::size_t other = 0; other != outputs.size(); ++other) {
                if (other != own && overlap(outputs[own], outputs[other]))
                    status = {Status::Code::buffers_overlap, title};
            }
        }
        return status.ok();
    }
};

}  // namespace weft::detail::frozen
