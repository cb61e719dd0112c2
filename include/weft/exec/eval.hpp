#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <weft/core/memory.hpp>
#include <weft/core/target.hpp>
#include <weft/exec/call.hpp>
#include <weft/exec/interruption.hpp>

namespace weft {
namespace detail {

/// Borrows the calling thread's memory for `eval`. A nested call finds none and brings its own.
class ThreadWorkspace {
public:
    ThreadWorkspace() = default;
    ThreadWorkspace(const ThreadWorkspace&) = delete;
    ThreadWorkspace& operator=(const ThreadWorkspace&) = delete;

    ~ThreadWorkspace() {
        if (memory_.data() != nullptr && !has_ended) kept() = std::move(memory_);
    }

    std::byte* reserve(Index bytes) {
        if (!has_ended) memory_ = std::move(kept());
        memory_.reserve(bytes);
        return memory_.data();
    }

private:
    struct Kept {
        AlignedBuffer memory;
        ~Kept() { has_ended = true; }
    };

    static AlignedBuffer& kept() noexcept {
        thread_local Kept own;
        return own.memory;
    }

    /// Destructors of static and thread-local objects may run after that of the thread's memory.
    static inline thread_local constinit bool has_ended = false;

    AlignedBuffer memory_;
};

/// Runs a plan, whose loops heed any timeout or stop token among the arguments.
template <class Plan, class... Arguments>
Status run_within(Frame<Plan>& frame, void* scratch,
                  [[maybe_unused]] const Arguments&... arguments) {
    if constexpr (Frame<Plan>::has_loop && !all_of({!WaitOption<Arguments>...})) {
        const InterruptionBy interruption(arguments...);
        frame.interruption = &interruption;
        return unless_interrupted(Executor<Plan>::run(frame, scratch));
    } else {
        return Executor<Plan>::run(frame, scratch);
    }
}

template <Name Resource>
constexpr auto refuse_state() noexcept {
    static_assert(detail::holds<never<decltype(Resource)>>,
                  "weft: eval runs only stateless graphs; a variable, a queue, a critical section, "
                  "a random node, a stateful op or a host op needs a weft::Session");
}

}  // namespace detail

/// Runs a graph without variables or random nodes on the calling thread. It takes and gives what
/// `Session::run` does. Thread-safe, and never blocks. Each thread keeps the memory of its largest
/// call, so after that only large results allocate.
template <class... Arguments, class = detail::Target>
typename detail::Call<Arguments...>::Result eval(const Arguments&... arguments) {
    using Call = detail::Call<Arguments...>;
    static_assert(
        detail::holds<detail::all_of({!std::derived_from<Arguments, detail::StepWatch>...})>,
        "weft: only a Session's run can be profiled");
    constexpr const auto& graph =
        detail::Flattened<typename Call::Roots, typename Call::Fed>::graph;
    constexpr detail::Hash shared = detail::first_node(graph, detail::is_declaration);
    if constexpr (shared != 0) {
        detail::refuse_state<detail::title_of<shared>>();
    } else if constexpr (decltype(Call::check())::value) {
        constexpr const auto& table = Call::Plan::table;
        if constexpr (table.variables.size > 0) {
            detail::refuse_state<detail::title_of<table.variables.at[0].node->id>>();
        } else if constexpr (table.streams.size > 0) {
            detail::refuse_state<
                detail::title_of<table.instructions.at[table.streams.at[0]].node->id>>();
        } else if constexpr (table.object_count > 0) {
            detail::refuse_state<detail::title_of<detail::first_node(graph, detail::is_object)>>();
        } else {
            detail::ThreadWorkspace workspace;
            const auto step = [&](detail::Frame<typename Call::Plan>& frame, void* scratch) {
                return detail::run_within(frame, scratch, arguments...);
            };
            return Call::run(workspace, detail::SettledSizes<>{}, step, arguments...);
        }
    }
    return detail::after_compile_error<typename Call::Result>();
}

}  // namespace weft
