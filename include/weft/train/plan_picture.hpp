#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/plan/plan.hpp>
#include <weft/runtime/queues/stages.hpp>
#include <weft/train/dot_writer.hpp>
#include <weft/train/plan_summary.hpp>

namespace weft {
namespace detail::pictures {

/// `dequeue on fifo_queue 'jobs'`.
inline std::string event_text(const Record& event) {
    const Record* subject = event.subject();
    if (subject->role == Role::request) subject = subject->subject();
    return one_line(event.op) + " on " + caption_of(*subject);
}

template <class Plans, int Position>
StageSummary summary_of_stage() {
    constexpr const Stage& stage = Plans::staging.stages.at[Position];
    StageSummary summary;
    if constexpr (stage.has_work)
        summary = summarize(TableView(Plans::template Plan<Position>::table));
    const auto text = [](int event) {
        return event_text(*Plans::graph.entries[Plans::staging.events.at[event].instr].node);
    };
    for (const int event : members(stage.needs.events)) summary.waits.push_back(text(event));
    for (const int event : members(stage.publishes)) summary.publishes.push_back(text(event));
    return summary;
}

using Summaries = std::shared_ptr<const std::vector<StageSummary>>;

template <class = OnDemand>
Summaries summarize_alone(const TableView& table) {
    return std::make_shared<std::vector<StageSummary>>(1, summarize(table));
}

/// The final stage comes first among a call's, and last here.
template <class Plans>
Summaries summaries_of() {
    if constexpr (requires { Plans::table; }) {
        return summarize_alone(TableView(Plans::table));
    } else {
        return []<int... I>(std::integer_sequence<int, I...>) {
            return std::make_shared<std::vector<StageSummary>>(
                std::vector<StageSummary>{summary_of_stage<Plans, (I + 1) % sizeof...(I)>()...});
        }(std::make_integer_sequence<int, Plans::staging.stages.size>{});
    }
}

/// What a stage waits for and locks, a line each.
template <class = OnDemand>
std::string heading_of(const StageSummary& stage) {
    std::string lines;
    const auto add = [&](const char* title, const std::vector<std::string>& items) {
        if (!items.empty()) lines += title + joined(items) + '\n';
    };
    add("waits for: ", stage.waits);
    add("enters: ", stage.sections);
    add("locks to read: ", stage.shared_locks);
    add("locks to write: ", stage.exclusive_locks);
    add("publishes: ", stage.publishes);
    return lines;
}

inline std::string memory_of(const StageSummary& stage) {
    std::string lines;
    for (std::size_t b = 0; b < stage.buffers.size(); ++b)
        lines += "buffer " + std::to_string(b) + ": " + stage.buffers[b] + '\n';
    return lines;
}

inline std::string name_of(const StepSummary& step, std::size_t position) {
    return "step " + std::to_string(position) + (step.is_conditional ? " (in a branch)" : "");
}

template <class = OnDemand>
std::string text_of(const StageSummary& stage) {
    std::string lines = heading_of(stage);
    for (std::size_t s = 0; s < stage.steps.size(); ++s) {
        const StepSummary& step = stage.steps[s];
        lines += name_of(step, s) + ": " + joined(step.ops) + '\n';
        for (const int need : step.needs) lines += "    after step " + std::to_string(need) + '\n';
        for (const StoredValue& input : step.inputs) lines += "    reads " + input.text() + '\n';
        for (const StoredValue& output : step.outputs)
            lines += "    writes " + output.text() + '\n';
    }
    return lines + memory_of(stage);
}

/// Draws one stage, with `prefix` in front of each id.
template <class = OnDemand>
class StageDrawing {
public:
    StageDrawing(DotWriter& dot, std::string prefix, const StageSummary& stage)
        : dot_(dot), prefix_(std::move(prefix)) {
        if (const std::string notes = heading_of(stage) + memory_of(stage); !notes.empty())
            dot_.node(prefix_ + "notes", wrapped(notes), "shape=note fillcolor=lightyellow");
        int position = 0;
        for (const StepSummary& step : stage.steps) draw(position++, step);
    }

private:
    /// Breaks long lists after a comma.
    static std::string wrapped(std::string text) {
        std::size_t line_start = 0;
        for (std::size_t i = 1; i < text.size(); ++i) {
            if (text[i] == ' ' && text[i - 1] == ',' && i - line_start > 40) text[i] = '\n';
            if (text[i] == '\n') line_start = i;
        }
        return text;
    }

    [[nodiscard]] std::string id_of(int step) const { return prefix_ + "s" + std::to_string(step); }

    void draw(int position, const StepSummary& step) {
        const std::string id = id_of(position);
        dot_.node(id, name_of(step, static_cast<std::size_t>(position)) + '\n' +
                          wrapped(joined(step.ops)));
        for (const StoredValue& input : step.inputs) {
            if (input.producer == none) {
                dot_.edge(outer(input, "fillcolor=palegreen"), id);
            } else {
                dot_.edge(id_of(input.producer), id, input.place + '\n' + input.type);
            }
        }
        for (const StoredValue& output : step.outputs) {
            if (!output.is_temporary) dot_.edge(id, outer(output, "fillcolor=wheat"));
        }
        for (const int need : step.needs) {
            const auto comes_from_it = [=](const StoredValue& in) { return in.producer == need; };
            if (std::none_of(step.inputs.begin(), step.inputs.end(), comes_from_it))
                dot_.edge(id_of(need), id, "", "style=dashed");
        }
    }

    /// The id of a value that comes from outside the stage, or leaves it.
    std::string outer(const StoredValue& value, const std::string& attributes) {
        const auto known = std::find(outer_.begin(), outer_.end(), value);
        std::string id = prefix_ + "v" + std::to_string(known - outer_.begin());
        if (known == outer_.end()) {
            outer_.push_back(value);
            dot_.node(id, value.place + '\n' + value.type, "shape=ellipse " + attributes);
        }
        return id;
    }

    DotWriter& dot_;
    std::string prefix_;
    std::vector<StoredValue> outer_;
};

template <class = OnDemand>
std::string plan_text(const std::vector<StageSummary>& stages) {
    std::string lines;
    for (std::size_t s = 0; s < stages.size(); ++s) {
        if (stages.size() > 1) lines += "== stage " + std::to_string(s) + '\n';
        lines += text_of(stages[s]);
    }
    return lines;
}

template <class Later = OnDemand>
std::string plan_dot(const std::vector<StageSummary>& stages) {
    DotWriter dot;
    for (std::size_t s = 0; s < stages.size(); ++s) {
        const std::string number = std::to_string(s);
        if (stages.size() > 1) dot.open_cluster(number, "stage " + number);
        const StageDrawing<Later> drawing(dot, 'p' + number, stages[s]);
        if (stages.size() > 1) dot.close_cluster();
    }
    return dot.finish();
}

}  // namespace detail::pictures

/// A plan's fused steps, memory and locks, to print or to draw: `weft::PlanPicture(plan)`. Making
/// one allocates, as do its members. They are thread-safe.
class PlanPicture {
public:
    template <class Last, class Whole>
    explicit PlanPicture(Plan<Last, Whole>) : stages_(detail::pictures::summaries_of<Whole>()) {}

    /// Each step with what it reads and writes, as streaming the plan prints it.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string text() const {
        return detail::pictures::plan_text(*stages_);
    }

    /// For Graphviz. Boxes are steps, and dashed edges give only order.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string dot() const {
        return detail::pictures::plan_dot(*stages_);
    }

    template <class = detail::OnDemand>
    friend std::ostream& operator<<(std::ostream& out, const PlanPicture& plan) {
        return out << plan.text();
    }

private:
    detail::pictures::Summaries stages_;
};

/// Prints `PlanPicture(plan).text()`.
template <class Last, class Whole>
std::ostream& operator<<(std::ostream& out, Plan<Last, Whole> plan) {
    return out << PlanPicture(plan);
}

}  // namespace weft
