#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/graph/group.hpp>
#include <weft/graph/queue.hpp>

namespace weft {
namespace detail {

/// Its control inputs are the queue and the effect that fills it.
template <int Threads>
struct RunnerOp : OpBase {
    static constexpr std::string_view name = "queue_runner";
    static constexpr Role role = Role::runner;
    static constexpr int threads = Threads;
};

template <class Graph>
constexpr bool enqueues_to(const Graph& graph, Hash queue) noexcept {
    for (int row = 0; row < Graph::size; ++row) {
        const Record* node = graph.entries[row].node;
        if (node->role == Role::enqueue && node->subject()->id == queue) return true;
    }
    return false;
}

}  // namespace detail

/// What `runner.from(dataset, nodes...)` gives: an argument for `start_queue_runners`.
template <class Runner, class Dataset, class... Fed>
struct [[nodiscard]] RunnerInput {
    Dataset dataset;
};

/// What `weft::queue_runner` gives: a root for a `Session`.
template <class Base>
struct [[nodiscard]] QueueRunner : Base {
    /// Makes the runner's threads share one pass over `dataset`, or any other input range. Each
    /// element's components are fed to `nodes` for one run of its op. The result owns the dataset.
    template <class Dataset, class... Fed>
    auto from(Dataset dataset, [[maybe_unused]] Fed... nodes) const {
        return RunnerInput<Base, Dataset, Fed...>{std::move(dataset)};
    }
};

/// Declares `Threads` threads that each run `fill` over and over, once the Session's
/// `start_queue_runners` is called. A thread ends at an `OutOfRangeError`, and the last one of a
/// queue closes it.
template <int Threads = 1, Name Label, class Base, class... Components, class Fill>
constexpr auto queue_runner(Queue<Label, Base, Components...>, Fill fill) noexcept {
    using Effect = decltype(group(fill));
    constexpr bool sound = !detail::is_poisoned<Base> && !detail::is_poisoned<Effect>;
    constexpr bool fills =
        detail::enqueues_to(detail::Flattened<detail::IdsOf<Effect>>::graph, Base::id);
    static_assert(detail::holds<(Threads > 0)>, "weft: a queue_runner needs at least one thread");
    static_assert(!sound || fills, "weft: a queue_runner's op must enqueue to its queue");

    using Runner =
        detail::Definition<detail::RunnerOp<Threads>, void, Shape<>, List<>, List<Base, Effect>>;
    return QueueRunner<
        std::conditional_t<sound && fills, detail::Defined<Runner>, detail::PoisonEffect>>{};
}

}  // namespace weft
