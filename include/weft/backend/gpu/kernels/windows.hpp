#pragma once

#include <string>
#include <string_view>

#include <weft/backend/gpu/kernel_writer.hpp>

// Windows that slide over [batch, height, width, channels]. A sequence is an image of one row.

namespace weft::detail::gpu {

/// Tap `k` of output `i` lies on input `i * stride + k * dilation - before`, if there is one.
struct WindowAxis {
    Index window = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0;
};

/// Each pixel of a target is made from one pixel of a source for each tap. Forward, the targets are
/// the windows' outputs. Backward they are the inputs.
struct Windows {
    WindowAxis down;
    WindowAxis across;
    bool is_forward = true;

    [[nodiscard]] Index taps() const noexcept { return down.window * across.window; }

    /// Statements that take a target's `pixel` and a `tap`. They declare whether that `is_inside`
    /// the source, and its pixel there, `source`.
    [[nodiscard]] std::string locate(KernelWriter& k, const Array& source,
                                     const Array& target) const {
        k.size("source_height", source.count(1, source.rank() - 2));
        k.size("source_width", source.size(-2));
        k.size("target_height", target.count(1, target.rank() - 2));
        k.size("target_width", target.size(-2));
        k.constant("taps_across", across.window);
        return str_cat(
            {"bool is_inside = true;",
             along(down, "y", "pixel / target_width % target_height", "tap / taps_across"),
             along(across, "x", "pixel % target_width", "tap % taps_across"), R"(
        is_inside = is_inside && y >= 0 && y < source_height && x >= 0 && x < source_width;
        const Int source = (pixel / target_width / target_height * source_height + y) * source_width + x;
        )"});
    }

private:
    [[nodiscard]] std::string along(const WindowAxis& axis, std::string_view name,
                                    std::string_view target, std::string_view tap) const {
        const std::string reach =
            str_cat({"(", tap, " * ", axis.dilation, " - ", axis.before, ")"});
        if (is_forward)
            return str_cat({"\n        const Int ", name, " = ", target, " * ", axis.stride, " + ",
                            reach, ";"});
        return str_cat({"\n        Int ", name, " = ", target, " - ", reach,
                        "; is_inside = is_inside && ", name, " % ", axis.stride, " == 0; ", name,
                        " /= ", axis.stride, ";"});
    }
};

}  // namespace weft::detail::gpu
