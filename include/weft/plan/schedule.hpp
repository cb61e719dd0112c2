#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// Orders the steps. A step may overwrite a variable only after every reader of the old value and
// every step that can fail. Where the graph does not allow that, as in a swap, the new value is
// staged in a buffer and copied once all steps have run.

namespace weft::detail {

template <std::size_t N>
class Scheduler {
public:
    constexpr explicit Scheduler(Table<N>& table)
        : table_(table),
          pending_(table.rows.size),
          inputs_(table.rows.size),
          users_(table.rows.size),
          readers_(table.rows.size),
          writers_(table.rows.size),
          phase_(table.object_count > 0 ? Phase::early : Phase::late) {}

    constexpr void run() {
        for (int r = 0; r < table_.rows.size; ++r) {
            if (table_.rows.at[r].step != none) link(r);
        }
        for (int r = table_.rows.size - 1; r >= 0; --r) offer(r);

        for (int step = next(); step != none; step = next()) emit(step);

        for (int v = 0; v < table_.variables.size; ++v) {
            VariableUse& variable = table_.variables.at[v];
            if (variable.after == none) continue;
            Row& last = table_.rows.at[variable.after];
            variable.is_staged = !pending_.at[last.step].writes;
            if (variable.is_staged) continue;
            last.place = Place::variable;
            last.slot = v;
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

    constexpr void link(int r) {
        const Row& row = table_.rows.at[r];
        Pending& own = pending_.at[row.step];
        if (row.commits != none) own.writes = true;
        if (can_fail(r)) ++fallible_;

        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            const Row& source = table_.rows.at[edge.row];
            if (source.step != none && source.step != row.step) {
                ++own.inputs;
                inputs_.add(row.step, source.step);
                users_.add(source.step, row.step);
            }
            // A write of some rows expects to find the others where its result goes.
            const bool in_place =
                e == row.first_edge && row.commits != none && writes_rows(row.node->role);
            if (edge.use == Use::value && !in_place) {
                link_to_writer(row, edge, table_.rows.at[source.holder]);
            }
        }
        if (r == row.step && own.must_stage) own.writes = false;
    }

    constexpr void link_to_writer(const Row& reader, const Edge& edge, const Row& holder) {
        if (holder.role != Role::variable) return;
        const int write = table_.variables.at[holder.slot].after;
        if (write == none) return;
        const int writer = table_.rows.at[write].step;
        if (writer != reader.step) {
            ++pending_.at[writer].readers;
            readers_.add(writer, reader.step);
            writers_.add(reader.step, writer);
        } else if (!is_lanewise(reader.role) || !same_layout(edge.as, reader.node)) {
            pending_.at[writer].must_stage = true;  // It would read what it has just overwritten.
        }
    }

    [[nodiscard]] constexpr bool can_fail(int r) const noexcept {
        return r < table_.first_fetch && table_.rows.at[r].node->can_end_call();
    }

    [[nodiscard]] constexpr bool is_waiting(int r) const noexcept {
        return table_.rows.at[r].step == r && pending_.at[r].position == none;
    }

    [[nodiscard]] constexpr bool is_due(int r) const noexcept {
        return table_.rows.at[r].phase <= phase_;
    }

    /// Queues a write that could run now, and makes sure that the scan will meet any other step.
    constexpr void offer(int step) {
        const Pending& pending = pending_.at[step];
        if (pending.inputs > 0 || !is_waiting(step)) return;
        if (!pending.writes) {
            if (step < cursor_ && is_due(step)) late_.push(step);
        } else if (pending.readers == 0) {
            ready_writes_.push(step);
        }
    }

    /// Writes go as early as they may, since they end the lives of gradients. Other steps keep
    /// the order of the rows, phase by phase.
    constexpr int next() {
        if (fallible_ == 0 && ready_writes_.size > 0) return ready_writes_.at[--ready_writes_.size];
        if (late_.size > 0) return late_.at[--late_.size];
        while (cursor_ < table_.rows.size) {
            const int r = cursor_++;
            if (is_waiting(r) && pending_.at[r].inputs == 0 && !pending_.at[r].writes && is_due(r))
                return r;
        }
        if (phase_ == Phase::late) return stage_a_write();
        phase_ = phase_ == Phase::early ? Phase::locked : Phase::late;
        cursor_ = 0;
        return next();
    }

    /// Only writes are left to run, and none may: the first gives up its place.
    constexpr int stage_a_write() {
        while (oldest_ < table_.rows.size && !is_waiting(oldest_)) ++oldest_;
        if (oldest_ == table_.rows.size) return none;
        pending_.at[oldest_].writes = false;
        return oldest_;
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
        users_.for_each(step, [&](int user) {
            if (--pending_.at[user].inputs == 0) offer(user);
        });
        writers_.for_each(step, [&](int writer) {
            if (--pending_.at[writer].readers == 0 && pending_.at[writer].writes) offer(writer);
        });
    }

    Table<N>& table_;
    Scratch<Pending> pending_;
    Buckets inputs_;
    Buckets users_;
    Buckets readers_;  ///< Of a write: the steps that read what it overwrites.
    Buckets writers_;  ///< The other way round.
    Scratch<int> ready_writes_;
    Scratch<int> late_;  ///< Steps that became ready after the scan had passed them.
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
