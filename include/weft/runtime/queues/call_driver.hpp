#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>

#include <weft/core/on_demand.hpp>
#include <weft/core/status.hpp>
#include <weft/runtime/queues/call_queues.hpp>
#include <weft/runtime/queues/call_spec.hpp>
#include <weft/runtime/queues/section_hold.hpp>

namespace weft::detail {

/// The compiled part of a call with stages. Both members work on the call's values.
class StageCode {
public:
    /// Works out a stage's sizes, and sets those of the values that it gives. Throws if they clash.
    virtual void measure(int stage) = 0;

    /// Runs it. If a check fails or a callable throws, `culprits` are the dequeues whose elements
    /// that looked at.
    virtual Status step(int stage, Mask& culprits) = 0;

protected:
    ~StageCode() = default;
};

/// Memory that lasts as long as one call with stages.
struct CallMemory {
    struct Small {
        alignas(16) std::byte bytes[16];
    };

    std::span<Value> values;
    std::span<Small> small_values;  ///< One for each value, which is enough for a scalar.
    WorkspacePool::Lease& workspace;

    [[nodiscard]] std::byte* for_value(std::size_t value, Index bytes) const {
        return bytes <= Index{sizeof(Small)} ? small_values[value].bytes
                                             : workspace.slot(value, bytes);
    }

    [[nodiscard]] std::byte* for_event(int event, Index bytes) const {
        return workspace.slot(values.size() + static_cast<std::size_t>(event), bytes);
    }
};

/// Takes a call through its phases. Each stage claims elements and then room, runs its step, and
/// publishes. Whatever can start is started before the call sleeps.
template <class = OnDemand>
class CallDriver {
public:
    CallDriver(Resources& resources, const CallSpec& spec, const CallMemory& memory,
               std::span<QueueTransfer> transfers, const WaitLimits& limits,
               Index dequeue_count) noexcept
        : spec_(spec),
          memory_(memory),
          limits_(limits),
          dequeue_count_(dequeue_count),
          sections_(resources, spec.sections),
          queues_(resources, spec, transfers, limits) {}

    void run(StageCode& code) {
        const Mask all_stages = every(static_cast<int>(spec_.stages.size()));
        while (finished_ != all_stages) {
            const Progress before = progress();
            start_events();
            receive(queues_.collect());
            for (const int stage : members(all_stages & ~finished_)) advance(stage, code);
            leave_finished_sections();
            if (progress() == before && !enter_sections()) queues_.sleep();
        }
    }

private:
    using Progress = std::array<Mask, 5>;

    [[nodiscard]] Progress progress() const noexcept {
        return {started_, done_, prepared_, stepped_, finished_};
    }

    [[nodiscard]] const EventSpec& event(int e) const noexcept {
        return spec_.events[static_cast<std::size_t>(e)];
    }

    [[nodiscard]] bool is_met(const Prerequisites& needs) const noexcept {
        return contains(done_, needs.events) && contains(stepped_, needs.stages);
    }

    [[nodiscard]] Mask ready(Role role) const noexcept {
        Mask found = 0;
        for (const int e : members(every(static_cast<int>(spec_.events.size())) & ~started_)) {
            if (event(e).role == role && is_met(event(e).needs)) found |= bit(e);
        }
        return found;
    }

    [[nodiscard]] Mask among(Mask events, Role role) const noexcept {
        for (const int e : members(events)) {
            if (event(e).role != role) events &= ~bit(e);
        }
        return events;
    }

    /// Looks come first, so that they show a queue as it was before the call.
    void start_events() {
        while (const Mask looks = ready(Role::observe)) {
            for (const int e : members(looks)) observe(e);
            started_ |= looks;
            done_ |= looks;
        }
        const Mask due = ready(Role::dequeue);
        const Mask dequeues = happening(due);
        if (dequeues != due) skip_dequeues(due & ~dequeues);
        if (dequeues == 0) return;
        for (const int e : members(dequeues)) {
            const QueueAccess& access = event(e).access;
            queues_.use(e).prepare_take(
                access.count == count_of_call ? dequeue_count_ : access.count, access.batching,
                [&](Index bytes) { return memory_.for_event(e, bytes); });
        }
        queues_.post_takes(dequeues);
        started_ |= dequeues;
    }

    /// Those that are in no untaken branch. Their conditions must have been computed.
    [[nodiscard]] Mask happening(Mask events) const noexcept {
        for (const int e : members(events)) {
            const int v = event(e).condition;
            if (v != none &&
                !*static_cast<const bool*>(memory_.values[static_cast<std::size_t>(v)].data))
                events &= ~bit(e);
        }
        return events;
    }

    [[nodiscard]] bool any_in_a_branch(Mask events) const noexcept {
        for (const int e : members(events)) {
            if (event(e).condition != none) return true;
        }
        return false;
    }

    /// Their values are zeros.
    void skip_dequeues(Mask skipped) {
        for (std::size_t v = 0; v < spec_.values.size(); ++v) {
            const ValueSpec& value = spec_.values[v];
            if (value.event == none || !contains(skipped, bit(value.event))) continue;
            std::byte* const zeros = memory_.for_value(v, value.static_bytes);
            std::fill_n(zeros, value.static_bytes, std::byte{0});
            memory_.values[v].data = zeros;
        }
        started_ |= skipped;
        done_ |= skipped;
    }

    void observe(int e) {
        const auto v = static_cast<std::size_t>(event(e).first_value);
        const QueueCounts counts = queues_.use(e).core().counts();
        void* const place = memory_.values[v].data = memory_.small_values[v].bytes;
        if (event(e).access.gives_size) {
            std::construct_at(static_cast<int*>(place), static_cast<int>(counts.size));
        } else {
            std::construct_at(static_cast<bool*>(place), counts.is_closed);
        }
    }

    void receive(Mask served) {
        done_ |= served;
        const Mask dequeues = served & spec_.dequeues;
        for (std::size_t v = 0; dequeues != 0 && v < spec_.values.size(); ++v) {
            const ValueSpec& value = spec_.values[v];
            if (value.event == none || !contains(dequeues, bit(value.event))) continue;
            memory_.values[v] =
                queues_.use(value.event)
                    .taken(value.component, event(value.event).access.batching, value.element_bytes,
                           [&](Index bytes) { return memory_.for_value(v, bytes); });
        }
    }

    void advance(int s, StageCode& code) {
        const Stage& stage = spec_.stages[static_cast<std::size_t>(s)];
        const Mask enqueues = among(stage.publishes, Role::enqueue);
        if (!contains(prepared_, bit(s))) {
            if (!is_met(stage.needs) || !is_current()) return;
            if (stage.has_work) prepare(s, enqueues, code);
            if (claims_room(stage, enqueues)) queues_.reserve(enqueues);
            prepared_ |= bit(s);
        }
        if (!contains(stepped_, bit(s))) {
            if (!queues_.has_room(enqueues)) return;
            step(s, stage, code);
            publish(enqueues);
            stepped_ |= bit(s);
            receive(queues_.collect());
        }
        if (contains(done_, enqueues) && close_queues(stage.publishes & ~enqueues)) {
            if (enqueues != 0 || s == final_stage) queues_.consume(stage.needs.events);
            finished_ |= bit(s);
        }
    }

    void publish(Mask enqueues) {
        const Mask wanted = happening(enqueues);
        done_ |= enqueues & ~wanted;
        for (const int e : members(wanted))
            queues_.use(e).finish_put(operands(e), event(e).access.batching);
        // Only the step could tell whether the room that a dequeue has left is needed.
        if (any_in_a_branch(enqueues) && queues_.has_kept_room(wanted)) queues_.reserve(wanted);
        queues_.publish(wanted);
    }

    /// Whether no look is due, which a stage's publishing would overtake.
    [[nodiscard]] bool is_current() const noexcept { return ready(Role::observe) == 0; }

    /// A single enqueue whose step leaves no trace waits with its elements in hand, and so lands
    /// exactly in its turn. Any other claims its room first, so that giving up changes nothing.
    [[nodiscard]] bool claims_room(const Stage& stage, Mask enqueues) const noexcept {
        return enqueues != 0 && !any_in_a_branch(enqueues) &&
               (stage.has_effects || stage.uses_variables || stage.enters_sections ||
                !std::has_single_bit(enqueues) || queues_.has_kept_room(enqueues));
    }

    [[nodiscard]] std::span<Value> operands(int e) noexcept {
        return memory_.values.subspan(static_cast<std::size_t>(event(e).first_value),
                                      queues_.use(e).queue().format().component_count());
    }

    /// All that a stage needs memory for, before it claims room or changes anything.
    void prepare(int s, Mask enqueues, StageCode& code) {
        code.measure(s);
        for (const int e : members(enqueues)) {
            queues_.use(e).prepare_put(operands(e), count_elements(e), event(e).access.batching,
                                       [&](Index bytes) { return memory_.for_event(e, bytes); });
        }
        for (std::size_t v = 0; v < spec_.values.size(); ++v) {
            const ValueSpec& spec = spec_.values[v];
            const bool is_in_element =
                spec.event != none && event(spec.event).access.batching == Batching::single;
            if (spec.stage != s || is_in_element) continue;
            Value& value = memory_.values[v];
            value.data = memory_.for_value(v, value.byte_count(spec.element_bytes));
        }
    }

    /// An element whose own sizes do not fit the next queue is consumed, or it would fail for ever.
    Index count_elements(int e) {
        const std::span<const Value> values = operands(e);
        try {
            return queues_.use(e).queue().format().count(values, event(e).access.batching);
        } catch (const InvalidArgumentError&) {
            for (const ValueSpec& value : spec_.values.subspan(
                     static_cast<std::size_t>(event(e).first_value), values.size())) {
                for (const int source : members(value.content)) {
                    if (!queues_.use(source).queue().format().is_static())
                        queues_.consume(bit(source));
                }
            }
            throw;
        }
    }

    void step(int s, const Stage& stage, StageCode& code) {
        if (stage.enters_sections) {
            queues_.release_kept_room();
            sections_.enter(limits_);
        }
        Mask culprits = 0;
        const Status status = stage.has_work ? run_code(s, code, culprits) : Status{};
        leave_finished_sections();
        if (!status.ok()) {
            queues_.consume(culprits);
            throw InvalidArgumentError(status.message());
        }
        if (stage.has_effects) queues_.consume(stage.needs.events);
    }

    /// An element that makes a callable throw is consumed, unless that only gave up a wait.
    Status run_code(int s, StageCode& code, Mask& culprits) {
        try {
            return code.step(s, culprits);
        } catch (const CancelledError&) {
            throw;
        } catch (const DeadlineExceededError&) {
            throw;
        } catch (...) {
            queues_.consume(culprits);
            throw;
        }
    }

    /// False if some close must first wait for an enqueue of another stage.
    bool close_queues(Mask closes) noexcept {
        for (const int e : members(closes & ~done_)) {
            if (!contains(done_, event(e).earlier)) return false;
            const Closing how = event(e).access.drains ? Closing::drain : Closing::cancel;
            if (happening(bit(e)) != 0) queues_.use(e).core().close(how);
            done_ |= bit(e);
        }
        return true;
    }

    /// Entering blocks, so it comes only when nothing else can start.
    bool enter_sections() {
        const Mask entries = ready(Role::enter);
        if (entries == 0) return false;
        queues_.release_kept_room();
        sections_.enter(limits_);
        started_ |= entries;
        done_ |= entries;
        inside_ |= entries;
        return true;
    }

    void leave_finished_sections() noexcept {
        for (const int e : members(inside_)) {
            if (is_met(event(e).inside)) inside_ &= ~bit(e);
        }
        if (inside_ == 0) sections_.leave();
    }

    const CallSpec& spec_;
    const CallMemory& memory_;
    const WaitLimits& limits_;
    Index dequeue_count_;
    SectionHold sections_;  // Left last, so that the next caller finds any returned elements.
    CallQueues queues_;

    // Events.
    Mask started_ = 0;
    Mask done_ = 0;
    Mask inside_ = 0;

    // Stages.
    Mask prepared_ = 0;
    Mask stepped_ = 0;
    Mask finished_ = 0;
};

template <class Later = OnDemand>
void drive_call(Resources& resources, const CallSpec& spec, const CallMemory& memory,
                std::span<QueueTransfer> transfers, const WaitLimits& limits, Index dequeue_count,
                StageCode& code) {
    CallDriver<Later>(resources, spec, memory, transfers, limits, dequeue_count).run(code);
}

}  // namespace weft::detail
