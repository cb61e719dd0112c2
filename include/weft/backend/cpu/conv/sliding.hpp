#pragma once

// Windows that slide over a batch of images, as convolution and pooling need them.
//
// Each pixel of a target is made from some pixels of a source, one for each tap of a window.
// Borders and strides cut the target into regions whose pixels all use the same taps. Within one,
// every address is linear in the loop counters: no loop tests for padding, or multiplies by it.

#include <algorithm>
#include <numeric>

#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::sliding {

/// Tap `k` of output `i` lies on input `i * stride + k * dilation - before`, if there is one.
struct Axis {
    Index inputs = 1;
    Index outputs = 1;
    Index window = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0;
};

/// Forward, the targets are the outputs. Backward they are the inputs, each of which is made from
/// the outputs whose windows cover it.
enum class Direction : bool { forward, backward };

constexpr Direction opposite(Direction direction) noexcept {
    return direction == Direction::forward ? Direction::backward : Direction::forward;
}

constexpr Index targets_of(const Axis& axis, Direction direction) noexcept {
    return direction == Direction::forward ? axis.outputs : axis.inputs;
}

constexpr Index sources_of(const Axis& axis, Direction direction) noexcept {
    return targets_of(axis, opposite(direction));
}

/// With a stride of 1, going backward is going forward with the window turned round.
constexpr Axis as_forward(const Axis& axis, Direction direction) noexcept {
    if (direction == Direction::forward) return axis;
    const Index before = (axis.window - 1) * axis.dilation - axis.before;
    return {axis.outputs, axis.inputs, axis.window, axis.stride, axis.dilation, before};
}

struct Plane {
    Index height = 0;
    Index width = 0;

    constexpr Index pixels() const noexcept { return height * width; }
};

/// A sequence is an image of one row.
struct Windows {
    Index images;
    Axis down;
    Axis across;

    constexpr Index taps() const noexcept { return down.window * across.window; }

    constexpr Plane targets(Direction direction) const noexcept {
        return {targets_of(down, direction), targets_of(across, direction)};
    }

    constexpr Index targets_per_image(Direction direction) const noexcept {
        return targets(direction).pixels();
    }
};

/// One loop, and how far each turn moves in the source and in another array.
struct Walk {
    Index count = 1;
    Index source_step = 0;
    Index step = 0;
};

/// Evenly spaced targets along one axis, and the evenly spaced taps that each of them uses.
struct Span {
    Index target = 0;
    Index tap = 0;
    Index source = 0;  ///< Under the first tap of the first target.
    Walk targets{.count = 0};
    Walk taps;
};

/// Cuts an axis into spans whose taps all lie on the source.
class Spans {
public:
    constexpr Spans(const Axis& axis, Direction direction) noexcept
        : axis_(axis), sources_(sources_of(axis, direction)) {
        if (direction == Direction::backward) {
            phases_left_ = std::min(axis.stride, axis.inputs);
        } else {
            rest_ = {0,
                     0,
                     -axis.before,
                     {axis.outputs, axis.stride, 1},
                     {axis.window, axis.dilation, 1}};
        }
    }

    /// False once every target has been given.
    constexpr bool next(Span& span) noexcept {
        if (rest_.targets.count == 0) {
            if (phases_left_ == 0) return false;
            rest_ = phase(--phases_left_);
        }
        span = leading_span();
        rest_.target += span.targets.count * rest_.targets.step;
        rest_.source += span.targets.count * rest_.targets.source_step;
        rest_.targets.count -= span.targets.count;
        return true;
    }

private:
    /// The steps that cover a positive distance. Most steps are 1, and dividing is slow.
    static constexpr Index steps_over(Index distance, Index step) noexcept {
        return step == 1 ? distance : (distance + step - 1) / step;
    }

    /// Inputs that lie a stride apart, from `first` on, meet the same taps. Taken from the last tap
    /// back, those make a window that slides over the outputs with a stride of 1.
    constexpr Span phase(Index first) const noexcept {
        const Index padded = first + axis_.before;
        Index last = axis_.window - 1;
        while (last >= 0 && (padded - last * axis_.dilation) % axis_.stride != 0) --last;
        const Index common = std::gcd(axis_.stride, axis_.dilation);
        const Index period = axis_.stride / common;
        return {first,
                last,
                (padded - last * axis_.dilation) / axis_.stride,
                {steps_over(axis_.inputs - first, axis_.stride), 1, axis_.stride},
                {last < 0 ? 0 : last / period + 1, axis_.dilation / common, -period}};
    }

    /// The targets that remain, up to the one at which a tap enters the source or leaves it.
    constexpr Span leading_span() const noexcept {
        Span span = rest_;
        const Index spacing = rest_.taps.source_step;
        // Counts the taps before an edge, and ends the span where the last of them crosses it.
        const auto taps_before = [&](Index edge) -> Index {
            const Index room = edge - rest_.source;
            if (room <= 0 || rest_.taps.count == 0) return 0;
            const Index taps = std::min(rest_.taps.count, steps_over(room, spacing));
            const Index lasting = steps_over(room - (taps - 1) * spacing, span.targets.source_step);
            span.targets.count = std::min(span.targets.count, lasting);
            return taps;
        };
        const Index skipped = taps_before(0);
        span.taps.count = taps_before(sources_) - skipped;
        span.tap += skipped * span.taps.step;
        span.source += skipped * spacing;
        return span;
    }

    Axis axis_;
    Index sources_;
    Index phases_left_ = 0;
    Span rest_;
};

/// Target pixels that use the same taps, of which there may be none. Pixels are numbered through
/// the whole batch, and taps row by row.
struct Region {
    Index target;
    Index tap;
    Index source;
    Walk images;
    Walk rows;
    Walk columns;
    Walk tap_rows;
    Walk tap_columns;

    constexpr Index pixels() const noexcept { return images.count * rows.count * columns.count; }
};

constexpr Region region_of(const Windows& windows, Direction direction, Range images,
                           const Span& down, const Span& across) noexcept {
    const Index targets = windows.targets_per_image(direction);
    const Index sources = windows.targets_per_image(opposite(direction));
    const Index target_width = targets_of(windows.across, direction);
    const Index source_width = sources_of(windows.across, direction);
    const Index window_width = windows.across.window;
    return {images.first * targets + down.target * target_width + across.target,
            down.tap * window_width + across.tap,
            images.first * sources + down.source * source_width + across.source,
            {images.size, sources, targets},
            {down.targets.count, down.targets.source_step * source_width,
             down.targets.step * target_width},
            across.targets,
            {down.taps.count, down.taps.source_step * source_width, down.taps.step * window_width},
            across.taps};
}

/// Calls `visit(region, pixels)` with one part's share of each region. A region takes in at most
/// `at_once` images, so that the next finds them in the cache.
void for_each_region(const Windows& windows, Direction direction, Index at_once, Part part,
                     const auto& visit) noexcept {
    // Whole images are shared out if there are enough to do it evenly.
    const bool by_images = windows.images >= 4 * part.count || windows.images % part.count == 0;
    const Range own = (by_images ? part : Part{}).of(windows.images);
    Span down;
    Span across;
    for (Index image = own.first; image < own.end(); image += at_once) {
        for (Spans rows(windows.down, direction); rows.next(down);) {
            for (Spans columns(windows.across, direction); columns.next(across);) {
                const Region region =
                    region_of(windows, direction, own.part(image, at_once), down, across);
                visit(region, (by_images ? Part{} : part).of(region.pixels()));
            }
        }
    }
}

/// Calls `visit(source, target)` for some pixels of a region.
[[gnu::always_inline]] inline void for_each_pixel(const Region& region, Range pixels,
                                                  const auto& visit) noexcept {
    const Walk columns = region.columns;
    Index image = 0;
    Index row = 0;
    Index column = 0;
    if (pixels.first != 0) {
        column = pixels.first % columns.count;
        row = pixels.first / columns.count % region.rows.count;
        image = pixels.first / columns.count / region.rows.count;
    }
    for (Index left = pixels.size; left > 0; column = 0) {
        const Index source =
            region.source + image * region.images.source_step + row * region.rows.source_step;
        const Index target = region.target + image * region.images.step + row * region.rows.step;
        const Index end = std::min(columns.count, column + left);
        left -= end - column;
        for (; column < end; ++column) {
            visit(source + column * columns.source_step, target + column * columns.step);
        }
        if (++row == region.rows.count) {
            row = 0;
            ++image;
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::sliding
