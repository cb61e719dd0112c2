#pragma once

#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>

#include <weft/runtime/collective_hook.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/scores.hpp>

// The processes with which `fit` and `evaluate` work. A graph's link to others names their class.

namespace weft::detail {

/// Those of a process that works alone. With others, each call but the first three waits for them.
struct NoPeers {
    explicit NoPeers(const auto& /*session*/) noexcept {}

    static int count() noexcept { return 1; }
    static int rank() noexcept { return 0; }

    /// Whether this process is the one that reads and writes files, and prints.
    static bool leads() noexcept { return true; }

    /// Throws unless all have one graph, one activity, and the same text from `describe()`.
    static void meet(std::string_view /*activity*/, const auto& /*describe*/) noexcept {}

    /// Calls `action`, in which others count on this process.
    static decltype(auto) together(const auto& action) { return action(); }

    static bool any(bool holds) noexcept { return holds; }

    /// A range that is equally long for all.
    static auto& in_step(auto& batches) noexcept { return batches; }

    /// The scores of all their batches as one.
    template <std::size_t Count>
    static BatchScores<Count> joined(const BatchScores<Count>& batch) noexcept {
        return batch;
    }

    /// The argument of the process of that rank.
    static std::string text_from(int /*rank*/, const std::string& text) { return text; }

    /// Gives every Session the leader's state, and returns the leader's argument.
    template <class Metadata>
    static Metadata follow_leader(const Metadata& leaders) {
        return leaders;
    }
};

/// With a `Step`, there are peers only if that node too uses the Session's link.
template <class TheSession, class... Step>
auto peers_of(TheSession& session, Step...) {
    constexpr Hash link = link_in(LayoutOf<TheSession>::Variables::graph);
    if constexpr (link == 0) {
        return NoPeers(session);
    } else if constexpr (((link_in(Flattened<typename Arguments<Step>::Roots>::graph) == 0) ||
                          ...)) {
        return NoPeers(session);
    } else {
        return typename OpOf<link>::template Peers<TheSession>(session);
    }
}

}  // namespace weft::detail
