#pragma once

#include <array>
#include <cstddef>

#include <weft/core/errors.hpp>
#include <weft/exec/buffers.hpp>
#include <weft/exec/executor.hpp>
#include <weft/runtime/layout.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/random_streams.hpp>
#include <weft/runtime/variable_store.hpp>
#include <weft/runtime/workers.hpp>
#include <weft/runtime/workspace_pool.hpp>

namespace weft::detail {

/// Everything that a Session owns, and the step phase of its calls.
template <class TheLayout>
class Resources {
public:
    explicit Resources(const SessionOptions& options)
        : variables_(TheLayout::slots, TheLayout::bytes),
          streams_(options.seed),
          workers_(options) {}

    WorkspacePool& workspaces() noexcept { return workspaces_; }

    /// Runs a plan whose feeds, results and buffers are bound, with its variables locked.
    template <class Plan>
    Status step(Frame<Plan>& frame, void* scratch) {
        Positions<Plan> positions;
        bind(frame, positions, [this](Hash name) { return streams_.next(name); });

        const VariableStore::Step locked(variables_, Binding<TheLayout, Plan>::accesses);
        locked.require_values();
        const Status status = workers_.run(frame, scratch);
        if (status.ok()) locked.commit();
        return status;
    }

    void initialize() {
        using Plan = typename TheLayout::InitialPlan;
        Frame<Plan> frame;
        const BufferLayout<Plan> buffers(frame);
        constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
        // Not a pooled workspace, which would stay as large as the largest variable.
        const AlignedBuffer memory(scratch_bytes + buffers.bytes());
        buffers.bind(frame, memory.data() + scratch_bytes);
        bind_tables(frame);
        Positions<Plan> positions;
        bind(frame, positions, [this](Hash name) { return streams_.initial(name); });

        const VariableStore::Step locked(variables_, TheLayout::write_all);
        if (const Status status = Executor<Plan>::run(frame, memory.data()); !status.ok()) {
            throw InvalidArgumentError(status.message());
        }
        locked.commit_initial_values();
    }

private:
    template <class Plan>
    using Positions = std::array<StreamPosition, Plan::table.streams.size>;

    template <class Plan>
    static constexpr auto stream_names = [] {
        constexpr const auto& table = Plan::table;
        std::array<Hash, table.streams.size> names{};
        int slot = 0;
        for (Hash& name : names)
            name = hash_of(table.rows.at[table.streams.at[slot++]].node->label);
        return names;
    }();

    template <class Plan>
    void bind(Frame<Plan>& frame, Positions<Plan>& positions, [[maybe_unused]] auto draw) {
        for (const VariableAccess& access : Binding<TheLayout, Plan>::accesses) {
            frame.template bind<Place::variable>(access.slot, variables_.address(access.variable));
        }
        for (std::size_t slot = 0; slot != positions.size(); ++slot) {
            positions[slot] = draw(stream_names<Plan>[slot]);
            frame.template bind<Place::stream>(static_cast<int>(slot), positions[slot].data());
        }
    }

    VariableStore variables_;
    RandomStreams streams_;
    WorkspacePool workspaces_;
    Workers workers_;
};

}  // namespace weft::detail
