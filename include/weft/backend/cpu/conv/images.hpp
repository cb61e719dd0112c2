#pragma once

// A convolution or its transpose. A tile's rows are pixels, and its terms are taps and channels.

#include <algorithm>

#include <weft/backend/cpu/conv/form.hpp>
#include <weft/backend/cpu/conv/indirect_gemm.hpp>
#include <weft/backend/cpu/conv/lists.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/blocked.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// Copies some columns of one group's weights into panels, each of which holds every tap.
template <class T>
void pack_weights(const Form& form, sliding::Direction direction, const T* weights, Index group,
                  Range columns, T* packed) noexcept {
    const bool transposes = form.transposes(direction);
    const Index outputs = transposes ? form.depth : form.columns;
    for (Index column = columns.first; column < columns.end(); column += panel_width<T>) {
        const Index width = columns.part(column, panel_width<T>).size;
        for (Index tap = 0; tap < form.taps; ++tap) {
            const T* first = weights + tap * form.depth * form.target_channels() + group * outputs;
            const gemm::Matrix<T> stored{first, form.groups * outputs, 1};
            gemm::pack_panels((transposes ? stored.transposed() : stored).from(0, column),
                              form.depth, width, packed);
            packed += form.depth * round_up(width, lanes_of<T>);
        }
    }
}

/// Without `scratch`, the weights are packed already: all the columns of one group after another.
template <class T>
class ImageProduct {
public:
    ImageProduct(const Method<T>& method, const sliding::Windows& windows,
                 sliding::Direction direction, const T* source, const T* weights, T* scratch,
                 gemm::Sink<T> sink) noexcept
        : method_(method),
          form_(method.form),
          windows_(windows),
          direction_(direction),
          source_(source),
          weights_(weights),
          packed_(scratch),
          sink_(sink),
          pixels_(windows.images * windows.targets_per_image(direction)),
          packs_(scratch != nullptr && form_.template is_worth_packing<T>(direction, pixels_)) {}

    /// Leaves out the top left corner `done` of each image, which must be whole regions.
    [[gnu::noinline]] void run(Part part, sliding::Plane done = {}) const noexcept {
        const sliding::Plane plane = windows_.targets(direction_);
        method_.for_each_block(pixels_, part, [&](Index group, Range columns, Part share) {
            if (packs_) pack_weights(form_, direction_, weights_, group, columns, packed_);
            sliding::for_each_region(
                windows_, direction_, images_at_once, share,
                [&](const sliding::Region& region, Range pixels) {
                    if (done.pixels() == 0 || region.target % plane.width >= done.width ||
                        region.target / plane.width % plane.height >= done.height) {
                        sweep(region, pixels, group, columns);
                    }
                });
        });
    }

private:
    void sweep(const sliding::Region& region, Range pixels, Index group,
               Range columns) const noexcept {
        const Index channels = form_.source_channels();
        const Terms terms = Terms{scaled(region.tap_rows, channels, form_.depth),
                                  scaled(region.tap_columns, channels, form_.depth),
                                  {form_.depth, 1, 1}}
                                .tightened();
        // The stores of a short list drain while the next is summed, if that takes long enough.
        const Index length = form_.weight_rows() < 32 ? list_length : 2 * tile_rows;
        for_each_list(region, pixels, channels, length, [&](const RowList& rows) {
            finish(rows, terms, region.tap, group, columns);
        });
    }

    /// Takes some pixels across the panels of a block.
    [[gnu::noinline]] void finish(const RowList& rows, const Terms& terms, Index tap, Index group,
                                  Range block) const noexcept {
        alignas(alignment) T sums[list_length * strip_width<T>];
        const bool has_terms = !terms.empty();
        if (!has_terms) std::fill_n(sums, rows.count * strip_width<T>, T{});
        for (Index first = block.first; first < block.end(); first += strip_width<T>) {
            const Range strip = block.part(first, strip_width<T>);
            for (Index done = 0; has_terms && done < strip.size; done += panel_width<T>) {
                const Range columns = strip.part(first + done, panel_width<T>);
                method_.kernels.of_width(columns.size)(
                    rows, terms, panel_at(tap, group, block, columns), sums + done);
            }
            give(sink_, rows, sums, strip_width<T>,
                 {group * form_.columns + strip.first, strip.size});
        }
    }

    /// The operands of some columns of a block, from one tap on.
    Panel<T> panel_at(Index tap, Index group, Range block, Range columns) const noexcept {
        Index stride = round_up(columns.size, lanes_of<T>);
        const T* weights = weights_;
        if (packs_) {
            weights = packed_ + (columns.first - block.first) * form_.weight_rows();
        } else if (packed_ == nullptr) {
            weights +=
                group * form_.template packed_group_size<T>() + columns.first * form_.weight_rows();
        } else {
            stride = form_.target_channels();
            weights += group * form_.columns + columns.first;
        }
        return {source_ + form_.source_channel(group, columns.first),
                weights + tap * form_.depth * stride, stride};
    }

    const Method<T>& method_;
    Form form_;
    const sliding::Windows& windows_;
    sliding::Direction direction_;
    const T* source_;
    const T* weights_;
    T* packed_;
    gemm::Sink<T> sink_;
    Index pixels_;
    bool packs_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
