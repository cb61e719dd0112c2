#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/for_each.hpp>

#include <weft/exec/call.hpp>
#include <weft/runtime/queues/call_driver.hpp>
#include <weft/runtime/queues/fast_path.hpp>
#include <weft/runtime/queues/staged.hpp>
#include <weft/runtime/run_plan.hpp>

namespace weft::detail {

template <class Node>
void set_sizes(Value& value, const auto& frame) noexcept {
    std::ranges::copy(frame.template extents<typename Node::Shape>().all(), value.sizes.begin());
}

/// One stage's frame, between its call's values.
template <class Stages, int Position, bool = Stages::staging.stages.at[Position].has_work>
struct StageFrame {};

template <class Stages, int Position>
struct StageFrame<Stages, Position, true> {
    using Plan = typename Stages::template Plan<Position>;
    using Flat = typename Plan::Flat;

    static constexpr const auto& graph = Flat::graph;
    static constexpr int first_export = graph.root_count - graph.export_count;

    Frame<Plan> frame;

    void measure(Value* values, auto settled) {
        SizeSolver solver(frame, settled);
        [&]<int... I>(std::integer_sequence<int, I...>) {
            all_of({(take<I>(solver, values), true)...});
        }(std::make_integer_sequence<int, graph.fed_count>{});
        solver.finish();
        [&]<int... I>(std::integer_sequence<int, I...>) {
            all_of({(set_sizes<NodeAt<graph.roots[first_export + I]>>(
                         values[Fixed<Flat::export_values[I]>::value], frame),
                     true)...});
        }(std::make_integer_sequence<int, graph.export_count>{});
    }

    void bind(const Value* values) noexcept {
        int slot = 0;
        for (const int value : fed_values)
            frame.template bind<Place::feed>(slot++, value == none ? nullptr : values[value].data);
        slot = first_export;
        for (const int value : export_values)
            frame.template bind<Place::result>(slot++, values[value].data);
    }

    /// For each step, the dequeues whose elements it looks at.
    static constexpr auto content_of_steps = [] {
        std::array<Mask, Plan::table.steps.size> contents{};
        int position = 0;
        for (Mask& content : contents) {
            const int instr = Plan::table.steps.at[position++].instr;
            if (instr < graph.size)
                content = Stages::staging.instructions[Flat::sources[instr]].content;
        }
        return contents;
    }();

private:
    template <int Entry>
    using NodeAt = NodeOf<graph.entries[Entry].node->id>;

    static constexpr auto fed_values = first_of<graph.fed_count>(Flat::fed_values);
    static constexpr auto export_values = first_of<graph.export_count>(Flat::export_values);

    template <int Entry>
    static void take([[maybe_unused]] auto& solver, [[maybe_unused]] const Value* values) {
        if constexpr (!is_static_shape<typename NodeAt<Entry>::Shape>) {
            std::array<Index, NodeAt<Entry>::rank> sizes{};
            std::copy_n(values[fed_values[Entry]].sizes.begin(), sizes.size(), sizes.begin());
            solver.template take<NodeAt<Entry>>(sizes);
        }
    }
};

/// A call that uses queues or critical sections.
template <class TheLayout, class... Args>
class StagedCall final : StageCode {
    using Plain = Call<Args...>;
    using Stages = Staged<typename Plain::Roots, typename Plain::Fed>;
    using Result = typename Plain::Result;
    using Positions = std::make_integer_sequence<int, Stages::staging.stages.size>;

public:
    StagedCall(Resources& resources, const WaitLimits& limits, const Args&... args)
        : resources_(resources),
          limits_(limits),
          args_{args...},
          fed_(Plain::bind_feeds(args...)),
          workspace_(resources.workspaces()) {}

    Result run(Index dequeue_count) {
        const CallMemory memory{values_, small_, workspace_};
        take_feeds(memory);
        if (!try_fast_path()) drive(memory, dequeue_count);
        return *std::move(result_);
    }

private:
    static constexpr std::size_t value_count = Stages::staging.values.size;
    static constexpr const CallSpec& spec = SpecOfCall<TheLayout, Stages>::spec;
    static constexpr bool is_watched = !all_of({!std::derived_from<Args, StepWatch>...});

    template <int... I>
    static auto frames(std::integer_sequence<int, I...>)
        -> boost::hana::basic_tuple<StageFrame<Stages, I>...>;

    /// Checks every feed before the call claims anything. They are its first values.
    void take_feeds([[maybe_unused]] const CallMemory& memory) {
        if constexpr (Stages::graph.fed_count > 0) {
            Frame<Planned<Ids<>, typename Plain::Fed>> frame;
            solve_sizes(frame, resources_.sizes<TheLayout>(), fed_);
            std::size_t next = 0;
            boost::hana::for_each(fed_, [&]<class F>(const F& feed) {
                std::byte* staging = memory.for_value(next, feed.staging_bytes());
                Value& value = values_[next++];
                value.data = const_cast<typename F::T*>(feed.elements(staging));
                set_sizes<typename F::Node>(value, frame);
            });
        }
    }

    [[gnu::noinline]] void drive(const CallMemory& memory, Index dequeue_count) {
        std::array<QueueTransfer, Stages::staging.events.size> transfers;
        drive_call(resources_, spec, memory, transfers, limits_, dequeue_count, *this);
    }

    /// If false, the queue is as it was.
    bool try_fast_path() {
        if constexpr (!is_watched && may_take_fast_path<TheLayout, Stages>) {
            SessionQueue& queue = resources_.queue(spec.events[0].queue);
            if (queue.fast_path() == nullptr || resources_.checks_numerics()) return false;
            measure(final_stage);
            auto& frame = boost::hana::at_c<final_stage>(frames_).frame;
            bool has_passed = false;
            std::ignore = with_memory(frame, workspace_, 0, [&](void* scratch, std::byte*) {
                has_passed = pass_element(queue, scratch);
                return Status{};
            });
            return has_passed;
        }
        return false;
    }

    bool pass_element(SessionQueue& queue, void* scratch) {
        QueueItem item{};
        const std::span held(&item, 1);
        if constexpr (spec.events[0].role == Role::enqueue) {
            queue.acquire(held);
            compute_with(item, queue.format(), scratch);
            if (queue.fast_path()->try_push_fast(item, Blocking::yes)) return true;
            queue.release(held);
            return false;
        } else {
            const auto receive = [&](QueueItem&& first) { item = first; };
            if (!queue.fast_path()->try_pop_fast(receive, Blocking::yes)) return false;
            compute_with(item, queue.format(), scratch);
            queue.release(held);
            return true;
        }
    }

    /// Runs the only stage, which reads or fills `item`.
    void compute_with(QueueItem& item, const ElementFormat& format, void* scratch) noexcept {
        constexpr const EventSpec& event = spec.events[0];
        for (std::size_t v = 0; v < value_count; ++v) {
            if (spec.values[v].event == none) continue;
            const std::size_t component = event.role == Role::enqueue
                                              ? v - static_cast<std::size_t>(event.first_value)
                                              : spec.values[v].component;
            values_[v].data = format.component(item, component).data;
        }
        auto& stage = boost::hana::at_c<final_stage>(frames_);
        stage.bind(values_.data());
        std::ignore =
            Executor<typename Stages::template Plan<final_stage>>::run(stage.frame, scratch);
    }

    void with_stage(int stage, auto visit) {
        [&]<int... I>(std::integer_sequence<int, I...>) {
            const auto visit_if_wanted =
                [&]<int At, bool Works>(StageFrame<Stages, At, Works>& each) {
                    if constexpr (Works) {
                        if (stage == At) visit(each, std::bool_constant < At == final_stage > {});
                    }
                };
            (visit_if_wanted(boost::hana::at_c<I>(frames_)), ...);
        }(Positions{});
    }

    void measure(int stage) override {
        with_stage(stage, [this](auto& each, auto is_final) {
            each.measure(values_.data(), resources_.sizes<TheLayout>());
            if constexpr (is_final) {
                if (!result_) result_.emplace(Output<Result>::make(each.frame));
                boost::hana::unpack(args_, [&](const auto&... args) {
                    Plain::bind_results(each.frame, *result_, fed_, args...);
                });
            }
        });
    }

    template <class Plan>
    Status run_stage(Frame<Plan>& frame, int& throwing_step) {
        const auto timer = boost::hana::unpack(
            args_, [](const auto&... args) { return timer_among<Plan>(args...); });
        return with_memory(frame, workspace_, 0, [&](void* scratch, std::byte*) {
            return run_plan<TheLayout>(resources_, frame, scratch, limits_, timer, &throwing_step);
        });
    }

    Status step(int stage, Mask& culprits) override {
        Status status;
        with_stage(stage, [&]<class Each>(Each& each, auto) {
            each.bind(values_.data());
            int failed_step = none;
            const auto blame = [&] {
                if (failed_step != none) culprits = Each::content_of_steps.data()[failed_step];
            };
            try {
                status = run_stage(each.frame, failed_step);
            } catch (...) {
                blame();
                throw;
            }
            failed_step = status.step;
            blame();
        });
        return status;
    }

    Resources& resources_;
    const WaitLimits& limits_;
    boost::hana::basic_tuple<const Args&...> args_;
    decltype(Plain::bind_feeds(std::declval<const Args&>()...)) fed_;
    WorkspacePool::Lease workspace_;
    std::array<Value, value_count> values_;
    std::array<CallMemory::Small, value_count> small_;
    decltype(frames(Positions{})) frames_;
    std::optional<Result> result_;
};

}  // namespace weft::detail
