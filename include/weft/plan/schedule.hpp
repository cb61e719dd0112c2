#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// Orders the steps. A step may overwrite a variable only after every reader of the old value and
// every step that can fail, unless it can be undone. Where the graph does not allow that, as in a
// swap, the new value is staged in a buffer and copied once all steps have run.

namespace weft::detail {

template <std::size_t N>
class Scheduler {
public:
    constexpr explicit Scheduler(Table<N>& table)
        : table_(table),
          pending_(table.instructions.size),
          inputs_(table.instructions.size),
          users_(table.instructions.size),
          readers_(table.instructions.size),
          writers_(table.instructions.size),
          phase_(table.object_count > 0 ? Phase::early : Phase::late) {}

    constexpr void run() {
        for (int index = 0; index < table_.instructions.size; ++index) {
            if (table_.instructions.at[index].step != none) link(index);
        }
        for (int index = table_.instructions.size - 1; index >= 0; --index) offer(index);

        for (int step = next(); step != none; step = next()) emit(step);

        for (int v = 0; v < table_.variables.size; ++v) {
            VariableUse& variable = table_.variables.at[v];
            if (variable.after == none) continue;
            variable.is_staged = !pending_.at[at(variable.after).step].writes;
            int write =
                variable.before == none ? variable.after : overwriter_of(at(variable.before));
            for (; write != none && pending_.at[at(write).step].writes;
                 write = at(write).overwritten_by) {
                at(write).place = Place::variable;
                at(write).slot = v;
            }
        }
    }

private:
    /// What a step still waits for.
    struct Pending {
        int inputs = 0;
        int readers = 0;
        bool writes = false;
        bool must_stage = false;
        int position = none;
        int last_needed_by = none;
    };

    [[nodiscard]] constexpr Instruction& at(int index) const noexcept {
        return table_.instructions.at[index];
    }

    /// The write that takes the place of a value, if any.
    [[nodiscard]] constexpr int overwriter_of(const Instruction& value) const noexcept {
        if (value.overwritten_by != none || value.role != Role::variable)
            return value.overwritten_by;
        return value.slot == none ? none : table_.variables.at[value.slot].after;
    }

    constexpr void link(int index) {
        const Instruction& instr = table_.instructions.at[index];
        Pending& own = pending_.at[instr.step];
        if (instr.commits != none) own.writes = true;
        if (can_fail(index)) ++fallible_;

        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            const Instruction& source = table_.instructions.at[edge.instr];
            if (source.step != none && source.step != instr.step) {
                ++own.inputs;
                inputs_.add(instr.step, source.step);
                users_.add(source.step, instr.step);
            }
            // An update expects to find the rest where its result goes.
            const bool in_place =
                e == instr.first_edge && instr.commits != none && updates_part(instr);
            if (edge.use != Use::value || in_place) continue;
            const Instruction& holder = at(source.holder);
            const int whole = holder.is_view ? table_.edges.at[holder.first_edge].instr : none;
            if (whole != none) link_to_writer(instr, at(at(whole).holder), false);
            link_to_writer(instr, holder,
                           is_elementwise(instr.role) && same_layout(edge.as, instr.node));
        }
        if (index == instr.step && own.must_stage) own.writes = false;
    }

    /// `is_aligned` if the reader takes each element where its own result has the same one.
    constexpr void link_to_writer(const Instruction& reader, const Instruction& holder,
                                  bool is_aligned) {
        const int write = overwriter_of(holder);
        if (write == none) return;
        const int writer = table_.instructions.at[write].step;
        if (writer != reader.step) {
            ++pending_.at[writer].readers;
            readers_.add(writer, reader.step);
            writers_.add(reader.step, writer);
        } else if (!is_aligned) {
            pending_.at[writer].must_stage = true;  // It would read what it has just overwritten.
        }
    }

    [[nodiscard]] constexpr bool can_fail(int index) const noexcept {
        return index < table_.first_fetch && table_.instructions.at[index].node->can_end_call();
    }

    [[nodiscard]] constexpr bool is_waiting(int index) const noexcept {
        return table_.instructions.at[index].step == index && pending_.at[index].position == none;
    }

    [[nodiscard]] constexpr bool is_due(int index) const noexcept {
        return table_.instructions.at[index].phase <= phase_;
    }

    /// Queues a write that could run now, and makes sure that the scan will meet any other step.
    constexpr void offer(int step) {
        const Pending& pending = pending_.at[step];
        if (pending.inputs > 0 || !is_waiting(step)) return;
        if (!pending.writes) {
            if (step < cursor_ && is_due(step)) late_.push(step);
        } else if (pending.readers == 0) {
            (at(step).can_be_undone ? late_ : ready_writes_).push(step);
        }
    }

    /// Writes go as early as they may, since they end the lives of gradients. Other steps keep
    /// the order of the instructions, phase by phase.
    constexpr int next() {
        if (fallible_ == 0 && ready_writes_.size > 0) return ready_writes_.at[--ready_writes_.size];
        if (late_.size > 0) return late_.at[--late_.size];
        while (cursor_ < table_.instructions.size) {
            const int index = cursor_++;
            if (is_waiting(index) && pending_.at[index].inputs == 0 && !pending_.at[index].writes &&
                is_due(index))
                return index;
        }
        if (phase_ == Phase::late) return stage_a_write();
        phase_ = phase_ == Phase::early ? Phase::locked : Phase::late;
        cursor_ = 0;
        return next();
    }

    /// Only writes are left to run, and none may: the first gives up its place. An update goes
    /// last, since it would have to copy its whole variable.
    constexpr int stage_a_write() {
        while (oldest_ < table_.instructions.size && !is_waiting(oldest_)) ++oldest_;
        if (oldest_ == table_.instructions.size) return none;
        int step = oldest_;
        while (step < table_.instructions.size &&
               (!is_waiting(step) || pending_.at[step].inputs > 0 || updates_part(at(step))))
            ++step;
        if (step == table_.instructions.size) step = oldest_;
        pending_.at[step].writes = false;
        return step;
    }

    constexpr void emit(int step) {
        Pending& own = pending_.at[step];
        if (own.position != none) return;  // It was staged while it stood in the queue.
        own.position = table_.steps.size;

        const int first_need = table_.needs.size;
        const auto need = [&](int earlier) {
            Pending& other = pending_.at[earlier];
            if (other.last_needed_by != step) table_.needs.push(other.position);
            other.last_needed_by = step;
        };
        inputs_.for_each(step, need);
        if (own.writes) readers_.for_each(step, need);
        table_.steps.push({step, first_need, table_.needs.size, own.writes});

        if (can_fail(step)) --fallible_;
        if (const int next = at(step).overwritten_by; next != none && !own.writes)
            pending_.at[next].writes = false;
        users_.for_each(step, [&](int user) {
            if (--pending_.at[user].inputs == 0) offer(user);
        });
        writers_.for_each(step, [&](int writer) {
            if (--pending_.at[writer].readers == 0 && pending_.at[writer].writes) offer(writer);
        });
    }

    Table<N>& table_;
    ConstexprVector<Pending> pending_;
    AdjacencyLists inputs_;
    AdjacencyLists users_;
    AdjacencyLists readers_;  ///< Of a write: the steps that read what it overwrites.
    AdjacencyLists writers_;  ///< The other way round.
    ConstexprVector<int> ready_writes_;
    ConstexprVector<int> late_;  ///< Steps that became ready after the scan had passed them.
    Phase phase_;
    int cursor_ = 0;
    int oldest_ = 0;
    int fallible_ = 0;
};

template <std::size_t N>
constexpr Table<N> schedule(Table<N> table) {
    Scheduler<N>(table).run();
    return table;
}

}  // namespace weft::detail
