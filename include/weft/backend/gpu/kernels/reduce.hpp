#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <weft/backend/gpu/step_writer.hpp>

// Reductions and softmax. The order of their additions depends only on the sizes.

namespace weft::detail::gpu {

/// The lines along the middle axis of an [outer, length, inner] array.
struct Lines {
    Size outer;
    Size length;
    Size inner;

    static Lines of(const Array& in, int begin, int end) noexcept {
        return {in.count(0, begin), in.count(begin, end), in.count(end)};
    }

    [[nodiscard]] Size count() const noexcept { return outer * inner; }
    [[nodiscard]] bool are_contiguous() const noexcept {
        return inner.is_static && inner.value == 1;
    }

    /// How many threads share a line. Neighbouring threads read neighbouring elements.
    [[nodiscard]] Index team() const noexcept {
        if (length.value <= 16) return 1;
        if (!are_contiguous()) return 8;
        return length.value < 2048 ? 32 : group_size;
    }
};

struct Fold {
    std::string_view identity;
    std::string_view combined;        ///< Of `a` and `b`.
    std::string_view term = "in[i]";  ///< Of element `i`, which is `j` along line `line`.
};

/// A kernel in which a team of threads works on each `line` of `in`, or on one `part` of it.
class LineKernel {
public:
    LineKernel(StepWriter& step, const Span& in, const Lines& lines, Index parts = 1)
        : k(step.kernel()), step_(step), team_(lines.team()), parts_(parts) {
        const Index teams = group_size / team_;
        groups_ = divide_up(lines.count().value, teams);
        k.input("in", in);
        k.size("lines", run_time(lines.count().value));
        k.size("extent", lines.length);
        k.size("inner", lines.inner);
        k.constant("team", team_);
        k.constant("teams", teams);
        k.constant("spacing", lines.are_contiguous() ? 1 : teams);
        k.declare({"const int member = THREAD / spacing % team;"});
        const char* const slot = lines.are_contiguous() ? "THREAD / team;" : "THREAD % teams;";
        if (parts == 1) {
            k.declare({"const Int part = 0, chunk = extent, line = GROUP * teams + ", slot});
        } else {
            k.size("groups", run_time(groups_));
            k.size("chunk", run_time(divide_up(lines.length.value, parts)));
            k.declare({"const Int part = GROUP / groups, line = GROUP % groups * teams + ", slot});
        }
        k.declare({"const bool has_line = is_live && line < lines;"});
        k.declare({"const Int end = !has_line ? 0 : min(extent, (part + 1) * chunk);"});
        k.declare({"const Int first = line / inner * extent * inner + line % inner;"});
    }

    /// Runs `statement` for each element that this thread has.
    void for_each(std::string_view statement) {
        body_ += str_cat({R"(
    for (Int j = part * chunk + member; j < end; j += team) {
        const Int i = first + j * inner;
        )",
                          statement, "\n    }"});
    }

    /// Declares `name`, in which every thread of a team finds the fold of its line.
    void fold(std::string_view type, std::string_view name, const Fold& fold) {
        const auto combine = [&](std::string_view a, std::string_view b) {
            return str_cat({"{ const ", type, " a = ", a, ", b = ", b, "; ", a, " = (", type, ")(",
                            fold.combined, "); }"});
        };
        body_ += str_cat({"\n    ", type, " ", name, " = ", fold.identity, ";"});
        for_each(combine(name, fold.term));
        if (team_ == 1) return;

        const std::string all = str_cat({name, "_of"});
        const std::string own = all + "[THREAD]";
        k.declare({"SHARED ", type, " ", all, "[", group_size, "];"});
        body_ += str_cat({"\n    ", own, " = ", name, ";\n    BARRIER();"});
        for (Index gap = team_ / 2; gap > 0; gap /= 2) {
            body_ += str_cat({"\n    if (member < ", gap, ") ",
                              combine(own, str_cat({all, "[THREAD + ", gap, " * spacing]"})),
                              "\n    BARRIER();"});
        }
        body_ += str_cat({"\n    ", name, " = ", all, "[THREAD - member * spacing];"});
    }

    /// Has one thread of each team store `value`, in an array of [parts, lines].
    void store(const Span& out, std::string_view value) {
        k.output("out", out);
        body_ +=
            str_cat({"\n    if (member == 0 && has_line) out[part * lines + line] = ", value, ";"});
    }

    void launch() { step_.launch(k, groups_ * parts_, body_); }

    KernelWriter k;

private:
    StepWriter& step_;
    Index team_;
    Index parts_;
    Index groups_ = 0;
    std::string body_;
};

/// Folds axes `begin` up to `end`. A long line is folded in parts, and then those are, which also
/// keeps the rounding error small. Further operands are `unit`, `pivot` and `offset`, for each
/// line.
inline void reduce(StepWriter& step, int begin, int end, Fold fold) {
    constexpr Index longest_chain = 64;
    constexpr std::array given{"unit", "pivot", "offset"};
    Lines lines = Lines::of(step.operand(0), begin, end);
    Span in = step.operand(0);
    for (bool is_first = true;; is_first = false) {
        const Index parts =
            std::max(Index{1}, divide_up(lines.length.value, lines.team() * longest_chain));
        const Span out =
            parts == 1 ? Span(step.result()) : step.scratch(*in.type, parts * lines.count().value);
        LineKernel pass(step, in, lines, parts);
        for (int i = 1; is_first && i < step.operand_count(); ++i)
            pass.k.input(given[static_cast<std::size_t>(i - 1)], step.operand(i));
        pass.fold("T", "total", fold);
        pass.store(out, "total");
        pass.launch();
        if (parts == 1) return;
        in = out;
        lines = {Size{}, run_time(parts), lines.count()};
        fold.term = Fold{}.term;
    }
}

/// The first position of the largest or smallest element. NaNs are skipped.
inline void arg_reduce(StepWriter& step, int axis, bool largest) {
    const Array in = step.operand(0);
    LineKernel kernel(step, in, Lines::of(in, axis, axis + 1));
    kernel.fold(
        in.type->name, "best",
        largest ? Fold{in.type->lowest, "b > a ? b : a"} : Fold{in.type->highest, "b < a ? b : a"});
    kernel.fold("Int", "position", {"extent", "b < a ? b : a", "in[i] == best ? j : extent"});
    kernel.store(step.result(), "position == extent ? 0 : (T)position");
    kernel.launch();
}

/// Gives each row's largest logit, or a NaN, as `shift`, and the sum of the shifted exponentials as
/// `total`.
inline LineKernel softmax_totals(StepWriter& step) {
    const Array in = step.operand(0);
    LineKernel kernel(step, in, Lines::of(in, in.rank() - 1, in.rank()));
    kernel.fold("T", "shift", {in.type->lowest, "isnan(b) || b > a ? b : a"});
    kernel.fold("T", "total", {"0", "a + b", "exp(in[i] - shift)"});
    return kernel;
}

/// `result` is an expression of `in[i]`, `shift` and `total`.
inline void softmax(StepWriter& step, std::string_view result) {
    LineKernel kernel = softmax_totals(step);
    kernel.k.output("out", step.result());
    kernel.for_each(str_cat({"out[i] = ", result, ";"}));
    kernel.launch();
}

inline void sparse_cross_entropy(StepWriter& step) {
    LineKernel kernel = softmax_totals(step);
    kernel.k.input("labels", step.operand(1));
    kernel.store(step.result(), "log(total) - (in[first + (Int)labels[line]] - shift)");
    kernel.launch();
}

}  // namespace weft::detail::gpu
