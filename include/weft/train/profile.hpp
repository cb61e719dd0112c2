#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iomanip>
#include <locale>
#include <ostream>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/graph/arguments.hpp>
#include <weft/graph/identity.hpp>
#include <weft/io/json_string.hpp>
#include <weft/train/profile_log.hpp>

namespace weft {
namespace detail {

struct Profiled : StepWatch {
    ProfileLog<>* log = nullptr;

    template <class Plan>
    [[nodiscard]] auto watch() const {
        const std::size_t first = log->first_entry(
            type_hash<Plan>, [] { return pictures::summarize(pictures::TableView(Plan::table)); });
        return
            [log = log, first](const StepTiming& timing) noexcept { log->record(first, timing); };
    }
};

}  // namespace detail

/// The time that each step takes in the calls that get `weft::profiled(profile)`. Other calls
/// compile no timing code. All members are thread-safe, and those that report allocate.
class Profile {
public:
    /// The trace keeps the first `trace_limit` spans, and allocates for them now. The table counts
    /// them all.
    template <class = detail::OnDemand>
    explicit Profile(std::size_t trace_limit = 100'000) : log_(trace_limit) {}

    /// The steps that have run, the slowest first.
    template <class = detail::OnDemand>
    [[nodiscard]] std::vector<ProfiledStep> steps() const {
        std::vector<ProfiledStep> all = log_.contents().steps;
        std::erase_if(all, [](const ProfiledStep& step) { return step.runs == 0; });
        std::sort(all.begin(), all.end(), [](const ProfiledStep& a, const ProfiledStep& b) {
            return std::tie(b.total, a.plan, a.step) < std::tie(a.total, b.plan, b.step);
        });
        return all;
    }

    /// The same as text, with each step's share of the time.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string table() const {
        const std::vector<ProfiledStep> all = steps();
        double total = 0;
        for (const ProfiledStep& step : all) total += microseconds(step.total);

        std::ostringstream out = plain_stream();
        out << "  share    us/run     runs plan step  ops\n";
        for (const ProfiledStep& step : all) {
            const double time = microseconds(step.total);
            out << std::setprecision(1) << std::setw(6) << (total > 0 ? 100 * time / total : 0)
                << '%' << std::setprecision(2) << std::setw(10)
                << time / static_cast<double>(step.runs) << std::setw(9) << step.runs
                << std::setw(5) << step.plan << std::setw(5)
                << (step.step < 0 ? "" : std::to_string(step.step)) << "  " << step.ops
                << (step.output.empty() ? "" : " -> ") << step.output << '\n';
        }
        return out.str();
    }

    /// JSON for `chrome://tracing` and Perfetto, with a track for each thread.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string chrome_trace() const {
        using detail::files::json_string;
        const auto [all, spans] = log_.contents();
        auto origin = detail::StepTiming::Time::max();
        for (const auto& span : spans) origin = std::min(origin, span.start);

        std::vector<std::thread::id> threads;
        std::ostringstream out = plain_stream();
        out << std::setprecision(3) << R"({"displayTimeUnit":"ns","traceEvents":[)";
        for (const auto& span : spans) {
            const ProfiledStep& step = all[span.entry];
            detail::pictures::add_once(threads, span.thread);
            out << (&span == spans.data() ? "\n" : ",\n") << R"({"ph":"X","pid":1,"tid":)"
                << std::find(threads.begin(), threads.end(), span.thread) - threads.begin() + 1
                << R"(,"ts":)" << microseconds(span.start - origin) << R"(,"dur":)"
                << microseconds(span.end - span.start) << R"(,"name":)" << json_string(step.ops)
                << R"(,"args":{"plan":)" << step.plan << R"(,"step":)" << step.step
                << R"(,"output":)" << json_string(step.output) << "}}";
        }
        out << "\n]}\n";
        return out.str();
    }

    /// Forgets the times so far, such as those of a warm-up.
    void clear() noexcept { log_.clear(); }

    template <class = detail::OnDemand>
    friend std::ostream& operator<<(std::ostream& out, const Profile& profile) {
        return out << profile.table();
    }

    friend detail::Profiled profiled(Profile& profile) noexcept;

private:
    static double microseconds(std::chrono::nanoseconds time) noexcept {
        return std::chrono::duration<double, std::micro>(time).count();
    }

    /// A program's own locale could put commas into the numbers.
    static std::ostringstream plain_stream() {
        std::ostringstream out;
        out.imbue(std::locale::classic());
        out << std::fixed;
        return out;
    }

    detail::ProfileLog<> log_;
};

/// An argument for `Session::run` that times the call's steps. Only the first call of each plan
/// allocates for it.
[[nodiscard]] inline detail::Profiled profiled(Profile& profile) noexcept {
    return {{}, &profile.log_};
}

}  // namespace weft
