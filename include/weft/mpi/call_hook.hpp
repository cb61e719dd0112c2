#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <weft/exec/execution.hpp>
#include <weft/mpi/schedule.hpp>
#include <weft/mpi/session_facts.hpp>

namespace weft::detail::mpi {

/// Takes a call through its collectives. Those run on the calling thread and in the plan's order,
/// whatever the pool does between them, which is what makes that order the same on every rank.
class CallHook {
public:
    CallHook(Resources& resources, Link& link, const SessionFacts& session,
             const Schedule& schedule)
        : resources_(resources),
          link_(link),
          channel_(link.connect(resources.streams())),
          session_(session),
          schedule_(schedule) {}

    /// Throws only before the first step, and on every rank if they disagree. After that, a failure
    /// ends the job, unless there is no other rank.
    Status wrap(const auto& steps, const auto& rethrow) {
        const Channel::Turn turn(*channel_);
        begin();
        return or_end_job([&] {
            const Status status = steps();
            if (!status.ok() && channel_->size() > 1) {
                rethrow();
                end_job(status.message().c_str());
            }
            link_.end_call();
            return status;
        });
    }

    Status run(const Execution& execution, StepRange steps) noexcept {
        int next = steps.begin;
        for (const CollectiveStep& collective : schedule_.steps) {
            if (collective.step < next || collective.step >= steps.end) continue;
            Status status = compute(execution, {next, collective.step});
            link_.step = collective.node;
            next = collective.step + 1;
            if (status.ok()) status = execution.run_here(collective.step);
            if (!status.ok()) return status;
        }
        return compute(execution, {next, steps.end});
    }

private:
    /// About 0.1 ms of work, beside which a look at MPI costs little.
    static constexpr Cycles between_polls = 300'000;

    /// After the first call, the handshake travels while the forward pass runs.
    void begin() {
        const bool compares = !link_.has_compared_weights && !schedule_.replicas.empty();
        const Hash signature = hash_all({session_.graph, schedule_.signature, compares ? 1U : 0U});
        channel_->announce(
            {"running a call with collectives", signature, [this] { return facts_of_call(); }});
        if (!link_.has_met || compares) channel_->settle();
        if (compares) compare_weights();
        link_.has_met = true;
        link_.checks_each_collective = schedule_.may_diverge;
    }

    [[nodiscard]] std::string facts_of_call() const {
        return session_.text() + fact("run different calls",
                                      "has the collectives " + std::to_string(schedule_.signature));
    }

    /// Equal updates never bring together weights that start apart.
    void compare_weights() {
        Hash all = 0;
        for (const std::size_t variable : schedule_.replicas) all = mix(all, checksum(variable));
        channel_->agree({"comparing weights", all, [this] { return facts_of_weights(); }});
        link_.has_compared_weights = true;
    }

    [[nodiscard]] std::string facts_of_weights() const {
        std::string all;
        for (const std::size_t variable : schedule_.replicas) {
            all +=
                fact(str_cat({"start with different values of '", session_.variables[variable].name,
                              "', which weft::mpi::broadcast(session) would make equal"}),
                     "has the checksum " + std::to_string(checksum(variable)));
        }
        return all;
    }

    [[nodiscard]] Hash checksum(std::size_t variable) const {
        return hash_of({reinterpret_cast<const char*>(resources_.variable_on_host(variable)),
                        static_cast<std::size_t>(resources_.variables().slot(variable).bytes)});
    }

    /// Runs steps without collectives, and keeps what is under way moving.
    Status compute(const Execution& execution, StepRange steps) noexcept {
        int next = steps.begin;
        while (next < steps.end && link_.is_under_way()) {
            if (ProgressThread* thread = link_.thread())
                return thread->during([&] { return execution.run({next, steps.end}); });
            const int first = next;
            for (Cycles spent = 0; next < steps.end && spent < between_polls; ++next)
                spent += execution.cycles(next);
            if (const Status status = execution.run({first, next}); !status.ok()) return status;
        }
        return execution.run({next, steps.end});
    }

    Resources& resources_;
    Link& link_;
    std::shared_ptr<Channel> channel_;
    SessionFacts session_;
    const Schedule& schedule_;
};

template <class TheLayout, class Plan>
class CallHookFor : public CallHook {
public:
    explicit CallHookFor(Resources& resources)
        : CallHook(resources, link_from<TheLayout>(resources), session_facts<TheLayout>(resources),
                   ScheduleOf<TheLayout, Plan>::value) {}
};

}  // namespace weft::detail::mpi
