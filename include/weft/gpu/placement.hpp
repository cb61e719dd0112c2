#pragma once

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <weft/gpu/context.hpp>
#include <weft/train/plan_summary.hpp>

namespace weft {
namespace detail::gpu {

class PlacementWriter;

}  // namespace detail::gpu

namespace gpu {

/// Where a call's steps run, and what it copies. The steps are those of `plan_of`.
class Placement {
public:
    /// How many steps run on the device, and how many on the CPU.
    [[nodiscard]] std::size_t on_device() const noexcept { return on_device_; }
    [[nodiscard]] std::size_t on_host() const noexcept { return on_host_; }

    /// A line for each step and each copy, in order.
    [[nodiscard]] const std::string& text() const noexcept { return text_; }

    friend std::ostream& operator<<(std::ostream& out, const Placement& placement) {
        return out << placement.text_;
    }

private:
    friend detail::gpu::PlacementWriter;

    std::size_t on_device_ = 0;
    std::size_t on_host_ = 0;
    std::string text_;
};

}  // namespace gpu

namespace detail::gpu {

class PlacementWriter {
public:
    void start_stage(int number) { placement.text_ += str_cat({"== stage ", number, "\n"}); }

    /// A null `context` puts every step on the CPU.
    void add(const PlanIr& plan, const pictures::StageSummary& summary, const Context* context) {
        const std::string_view device = context ? context->device().name() : cpu_name;
        const std::vector<Segment> segments =
            context ? Partitioner(plan, context->device().driver().has_double()).segments
                    : std::vector<Segment>{{Site::host, {0, plan.own_steps}}};
        for (const Segment& segment : segments) {
            const bool is_on_device = segment.site == Site::device;
            for (const Value& value : segment.uploads) add_copy(device, value);
            for (int step = segment.steps.begin; step < std::min(segment.steps.end, plan.own_steps);
                 ++step) {
                const auto position = static_cast<std::size_t>(step);
                if (context && !is_on_device) add_variables(plan.steps[position]);
                ++(is_on_device ? placement.on_device_ : placement.on_host_);
                placement.text_ +=
                    str_cat({"step ", step, " on ", is_on_device ? device : cpu_name, ": ",
                             pictures::joined(summary.steps[position].ops), "\n"});
            }
            for (const Value& value : segment.downloads) add_copy(cpu_name, value);
        }
    }

    weft::gpu::Placement placement;

private:
    void add_copy(std::string_view to, const Value& value, std::string_view when = "") {
        placement.text_ += str_cat({"copy to ", to, when, ": ", pictures::caption_of(*value.node),
                                    " ", pictures::type_of(*value.node), "\n"});
    }

    void add_variables(const StepIr& step) {
        for (const Value& value : step.reads) {
            if (value.place == Place::variable) add_copy(cpu_name, value, ", if it has changed");
        }
    }
};

}  // namespace detail::gpu
}  // namespace weft
