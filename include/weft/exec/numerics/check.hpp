#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/exec/execution.hpp>
#include <weft/exec/interruption.hpp>
#include <weft/exec/numerics/explain.hpp>

namespace weft::detail::numerics {

/// Runs a call's steps, on one thread, until one gives a NaN or makes an infinity. It then puts
/// back the variables that earlier steps have overwritten. As the call's `Interruption`, it does
/// the same within loops.
template <class Later = OnDemand>
class Check final : public StepObserver, public Interruption {
public:
    /// Steps from `unlocked` on run after the variables' locks have been released. The plan
    /// `is_stage` if its call uses queues, and so may have run others.
    Check(const PlanView& plan, int unlocked, bool is_stage, const StepObserver* timer,
          const Interruption* outer) noexcept
        : plan_(plan), unlocked_(unlocked), is_stage_(is_stage), timer_(timer), outer_(outer) {
        checks_numerics = true;
    }

    Check(const Check&) = delete;
    Check& operator=(const Check&) = delete;
    [[gnu::cold, gnu::noinline]] ~Check() = default;

    [[gnu::cold]] bool observe(const Execution& execution, int step, void* scratch, kernels::Part,
                               Status& failure) const noexcept override {
        const Values values(plan_, execution.frame, step);
        if (!values.is_taken()) return true;
        try {
            const int saved_before = saved_count_;
            prepare(values);
            const bool has_run = timer_ ? timer_->observe(execution, step, scratch, {}, failure)
                                        : execution.call(step, scratch, {}, failure);
            if (has_run && is_sound(values, saved_before)) return true;
            if (!text_.empty()) failure = fail(values, step < unlocked_);
        } catch (const std::exception&) {
            failure = {.code = Status::Code::refused,
                       .op = "check_numerics",
                       .reason = "there is no memory for a copy of the variables"};
        }
        if (step < unlocked_) restore_down_to(0);
        return false;
    }

    void record(int, std::chrono::steady_clock::time_point) const noexcept override {}

    Status poll(bool thorough) const noexcept override {
        return outer_ != nullptr ? outer_->poll(thorough) : Status{};
    }

    [[gnu::cold]] Status run_checked(const PlanView& body,
                                     Execution execution) const noexcept override {
        const Check inner(body, execution.step_count, false, nullptr, this);
        execution.observer = &inner;
        execution.frame.interruption = &inner;
        const Status status = execution.run_serially({0, execution.step_count});
        if (inner.text_.empty()) return status;
        text_.swap(inner.text_);
        layer_ = inner.layer_;
        return {Status::Code::refused};
    }

    /// Passes on the call's status, or raises what the check has found.
    Status finish(const Status& status, int* throwing_step) const {
        if (text_.empty()) return status;
        if (throwing_step != nullptr) *throwing_step = status.step;
        raise_failure(status);
    }

private:
    using Values = StepValues<Later>;

    struct Saved {
        std::span<std::byte> variable;
        AlignedBuffer copy;
    };

    /// A kernel may leave padding in its result, which must not pass for a NaN.
    [[gnu::cold]] void prepare(const Values& step) const {
        for (const Instruction* member = step.first(); member; member = step.next(member)) {
            if (!member->is_stored || member->is_view) continue;
            const std::span<std::byte> bytes = step.result(*member).bytes();
            if (member->place == Place::buffer && step.kind_of(*member).value->is_floating)
                std::fill(bytes.begin(), bytes.end(), std::byte{0});
            if (member->place != Place::variable) continue;
            saved_.push_front({bytes, AlignedBuffer(std::ssize(bytes))});
            std::copy(bytes.begin(), bytes.end(), saved_.front().copy.data());
            ++saved_count_;
        }
    }

    [[gnu::cold, gnu::noinline]] void restore_down_to(int count) const noexcept {
        for (; saved_count_ > count; --saved_count_, saved_.pop_front()) {
            const Saved& last = saved_.front();
            std::copy_n(last.copy.data(), last.variable.size(), last.variable.begin());
        }
    }

    /// A copy lets a program look at a bad value, or assign one of its own. A loop's result has
    /// been checked in its body.
    [[gnu::cold]] static bool is_checked(const Values& step) noexcept {
        for (const Instruction* member = step.first(); member; member = step.next(member)) {
            if (member->role == Role::copy) {
                for (const Edge& edge : step.edges_of(*member)) {
                    if (member->commits != none && edge.use == Use::value &&
                        step.at(step.at(edge.instr).holder).step != none)
                        return true;
                }
            } else if (member->role != Role::constant && !member->is_view &&
                       step.kind_of(*member).op != "loop_result") {
                return true;
            }
        }
        return false;
    }

    /// Masks pass infinities on. So does a running minimum, from its variable's old value.
    [[gnu::cold]] bool takes_infinity(const Values& step, const Instruction& made) const noexcept {
        if (made.commits != none) {
            Array old = step.variable_of(made);
            const auto copy = std::find_if(saved_.begin(), saved_.end(), [&](const Saved& each) {
                return each.variable.data() == old.data;
            });
            if (copy != saved_.end()) old.data = copy->copy.data();
            return Values::find_not_finite(old) != none;
        }
        for (const Instruction* member = step.first(); member; member = step.next(member)) {
            if (member->role == Role::constant && step.kind_of(*member).value->is_floating &&
                !is_finite(from_bits<double>(step.kind_of(*member).bits)))
                return true;
            for (const Edge& edge : step.edges_of(*member)) {
                if (!is_argument(edge) || step.is_inside(edge)) continue;
                if (edge.use == Use::immediate
                        ? !is_finite(step.immediate(edge))
                        : Values::find_not_finite(step.operand(edge)) != none)
                    return true;
            }
        }
        return false;
    }

    /// The mean of an empty batch is NaN, and does no harm unless it reaches a variable.
    [[gnu::cold]] bool is_sound(const Values& step, int saved_before) const {
        if (!is_checked(step)) return true;
        for (const Instruction* member = step.first(); member; member = step.next(member)) {
            if (!member->is_stored || (member->commits == none && step.has_empty_batch())) continue;
            const Array made = step.result(*member);
            const Index position = Values::find_not_finite(made);
            if (position == none) continue;
            const double value = Values::read(made, position);
            if (!is_nan(value) && takes_infinity(step, *member)) continue;
            restore_down_to(saved_before);
            text_ = Explanation<Later>(step, *member, position, value).text;
            return false;
        }
        return true;
    }

    /// The status points into `text_`. Around a loop's body, this runs once for each level.
    [[gnu::cold]] Status fail(const Values& step, bool is_locked) const {
        const Kind& leader = step.kind_of(*step.first());
        if (leader.control == Control::loop) text_ += str_cat({", within ", leader.op});
        if (layer_.empty()) {
            layer_ = Explanation<Later>::layer_of(step);
            if (!layer_.empty()) text_ = str_cat({"at the layer '", layer_, "', ", text_});
        }
        const char* const outcome = is_stage_ ? "no variable has changed since the last queue op"
                                              : "no variable has changed";
        return {
            .code = Status::Code::refused,
            .op = text_,
            .reason = is_locked ? outcome : "a host op ran this after the variables had changed"};
    }

    const PlanView& plan_;
    int unlocked_;
    bool is_stage_;
    const StepObserver* timer_;
    const Interruption* outer_;

    mutable std::forward_list<Saved> saved_;  ///< The latest comes first.
    mutable int saved_count_ = 0;
    mutable std::string text_;  ///< Empty until a step is found at fault.
    mutable std::string_view layer_;
};

}  // namespace weft::detail::numerics
