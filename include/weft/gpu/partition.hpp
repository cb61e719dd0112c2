#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <weft/backend/gpu/step_ir.hpp>
#include <weft/exec/execution.hpp>

// Places each step of a plan, and finds the copies that this takes. It depends on no run-time size.

namespace weft::detail::gpu {

enum class Site : std::uint8_t { host, device };

/// Consecutive steps at one site. On the device they are one launch, between its copies. Those
/// leave out variables, which are copied only when they are out of date.
struct Segment {
    Site site = Site::host;
    StepRange steps;
    bool can_fail = false;
    std::vector<Value> uploads{};
    std::vector<Value> downloads{};
};

/// Whether the device has all that a step needs.
inline bool has_kernel(const StepIr& step, bool has_double) {
    // Every OpenCL device takes 128 arguments, of which an array is two. The rest are for sizes.
    constexpr std::size_t most_arrays = 44;
    const auto is_refused = [=](const Record* node) {
        return !has_double && node->value->element == element_name<double>();
    };
    const auto is_out_of_reach = [&](const Value& value) {
        return value.place == Place::object || is_refused(value.node);
    };
    const auto lacks_code = [&](const LoopOp& op) {
        return is_refused(op.node) ||
               (op.kind == IrOp::Kind::apply && op.formula.for_reals.empty());
    };
    return (step.kernel == nullptr || step.generate != nullptr) &&
           (step.loop.empty() || step.reads.size() + step.writes.size() <= most_arrays) &&
           std::none_of(step.loop.begin(), step.loop.end(), lacks_code) &&
           std::none_of(step.reads.begin(), step.reads.end(), is_out_of_reach) &&
           std::none_of(step.writes.begin(), step.writes.end(), is_out_of_reach);
}

class Partitioner {
public:
    Partitioner(const PlanIr& plan, bool has_double) {
        for (const StepIr& step : plan.steps) {
            const bool stays = step.is_kept_on_host || step.can_be_undone ||
                               !has_kernel(step, has_double) || only_hands_back(step);
            add(step, stays ? Site::host : Site::device);
        }
    }

    std::vector<Segment> segments;

private:
    struct Whereabouts {
        int producer = none;  ///< The segment that made it on the device, if any.
        bool is_on_host = true;
        bool is_on_device = false;
    };

    /// Whether a step only copies a value of the host's into a result, as a dequeue's does.
    bool only_hands_back(const StepIr& step) {
        return step.kernel == nullptr && step.loop.size() == 2 && step.reads.size() == 1 &&
               step.reads[0].place != Place::variable && step.writes[0].place == Place::result &&
               values_[step.reads[0].holder].is_on_host;
    }

    void add(const StepIr& step, Site site) {
        const int position = segments.empty() ? 0 : segments.back().steps.end;
        if (segments.empty() || segments.back().site != site)
            segments.push_back({site, {position, position}});
        Segment& segment = segments.back();
        ++segment.steps.end;
        segment.can_fail = segment.can_fail || step.can_fail();

        for (const Value& value : step.reads) bring(value, site);
        if (site == Site::host) return;
        for (const Value& value : step.writes) {
            values_[value.holder] = {static_cast<int>(segments.size()) - 1, false, true};
            if (value.place == Place::result) bring(value, Site::host);
        }
    }

    void bring(const Value& value, Site site) {
        Whereabouts& known = values_[value.holder];
        bool& is_there = site == Site::host ? known.is_on_host : known.is_on_device;
        if (value.place == Place::variable || is_there) return;
        is_there = true;
        if (site == Site::device) {
            segments.back().uploads.push_back(value);
        } else {
            segments[static_cast<std::size_t>(known.producer)].downloads.push_back(value);
        }
    }

    std::map<int, Whereabouts> values_;  ///< By holder.
};

/// A plan as one Session runs it.
struct Partition {
    PlanIr plan;
    std::vector<Segment> segments;
    std::vector<std::size_t> variables;  ///< For each of the plan's, its position in the Session.

    [[nodiscard]] std::span<const StepIr> steps(StepRange range) const noexcept {
        return {plan.steps.begin() + range.begin, plan.steps.begin() + range.end};
    }

    [[nodiscard]] std::size_t variable_of(const Value& value) const noexcept {
        return variables[static_cast<std::size_t>(value.slot)];
    }

    /// Visits what each step on the device reads or writes.
    void for_each_device_value(const auto& visit) const {
        for (const Segment& segment : segments) {
            if (segment.site == Site::host) continue;
            for (const StepIr& step : steps(segment.steps)) {
                for (const Value& value : step.reads) visit(value);
                for (const Value& value : step.writes) visit(value);
            }
        }
    }
};

}  // namespace weft::detail::gpu
