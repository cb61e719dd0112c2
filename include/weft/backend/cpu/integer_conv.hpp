#pragma once

// A convolution of bytes whose sums are exact `int`s, over images without padding. A matrix product
// is one with a single tap.
//
// Each block of pixels is copied into a matrix of patches, unless the microkernel can read it as it
// lies. Sums go to an epilogue as in `multiply`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/backend/cpu/conv/form.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/gemm/packed.hpp>
#include <weft/backend/cpu/gemm/sinks.hpp>
#include <weft/backend/cpu/integer/weights.hpp>
#include <weft/backend/cpu/part.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace integer {

template <class Input>
using Panels = gemm::PackedPanels<Word, InputGroup<Input>, WeightGroup<Input>>;

inline constexpr Index most_rows = 22 * gemm::tile_rows;

/// A block of patches, which stays in the second-level cache.
template <class Input>
struct Block {
    Index depth;

    [[nodiscard]] constexpr Index row_terms() const noexcept {
        return round_up(depth, lanes_of<Input>);
    }

    [[nodiscard]] constexpr Index rows() const noexcept {
        const Index fitting = 192 * 1024 / (row_terms() * Index{sizeof(Input)});
        return std::clamp<Index>(fitting - fitting % gemm::tile_rows, gemm::tile_rows, most_rows);
    }

    /// The last row is written up to a register past its end.
    [[nodiscard]] constexpr Index bytes() const noexcept {
        return rows() * row_terms() * Index{sizeof(Input)} + register_bytes;
    }
};

/// All of a convolution that depends on no shape.
template <class A, class Input>
class Product {
public:
    Product(const conv::Weights& sizes, const sliding::Windows& windows, const A* source,
            Input* patches, gemm::Sink<int> sink) noexcept
        : sizes_(sizes), windows_(windows), source_(source), patches_(patches), sink_(sink) {}

    [[gnu::noinline]] void run(const std::uint8_t* packed, typename Panels<Input>::Kernel edge,
                               Part part) noexcept {
        const Index pixels =
            windows_.images * windows_.targets_per_image(sliding::Direction::forward);
        const auto [rows, columns] = gemm::part_of_product<Word>(pixels, sizes_.outputs, part);
        const Index block_rows = Block<Input>{depth()}.rows();
        for (Index row = rows.first; row < rows.end() && columns.size > 0; row += block_rows) {
            const Range block = rows.part(row, block_rows);
            for (Index index = 0; index < sizes_.groups; ++index) {
                const PackedWeights<Input> weights(
                    packed + index * packed_bytes(depth(), sizes_.outputs), depth(),
                    sizes_.outputs);
                const Rows a = rows_for(source_ + index * sizes_.inputs, block, weights);
                const auto finish = [&](const gemm::Tile<Word>& tile) {
                    if (weights.has_zero_points())
                        correct(tile, weights, row_sums_ + (tile.row - row));
                    sink_({reinterpret_cast<const int*>(tile.sums), tile.stride, tile.row,
                           index * sizes_.outputs + tile.column, tile.rows, tile.columns});
                };
                gemm::multiply_packed(
                    a, block,
                    Panels<Input>{weights.panels(), weights.words(), edge, weights.starts()},
                    columns, gemm::Sink<Word>(&finish));
            }
        }
    }

private:
    using Rows = gemm::StridedRows<const InputGroup<Input>>;

    [[nodiscard]] Index depth() const noexcept { return sizes_.taps * sizes_.inputs; }

    /// The left operand for some pixels, with its row sums if the weights need them.
    Rows rows_for(const A* source, Range pixels, const PackedWeights<Input>& weights) noexcept {
        const auto as_rows = [](const void* first, Index stride) {
            return Rows{static_cast<const InputGroup<Input>*>(first), stride / group<Input>};
        };
        const bool is_matrix =
            sizes_.taps * sizes_.groups * windows_.down.stride * windows_.across.stride == 1;
        if (std::is_same_v<A, Input> && is_matrix && depth() % group<Input> == 0 &&
            !weights.has_zero_points())
            return as_rows(source + pixels.first * depth(), depth());

        gather_patches(source, pixels, weights.input_shift());
        if (weights.has_zero_points()) sum_rows(pixels.size);
        return as_rows(patches_, Block<Input>{depth()}.row_terms());
    }

    void gather_patches(const A* source, Range pixels, Input shift) const noexcept {
        const sliding::Axis down = windows_.down;
        const sliding::Axis across = windows_.across;
        const Index channels = sizes_.groups * sizes_.inputs;
        // Taps that lie side by side are copied as one run.
        const Index run_taps = sizes_.groups == 1 && across.dilation == 1 ? across.window : 1;
        const Index run_length = run_taps * sizes_.inputs;
        const Index terms = Block<Input>{depth()}.row_terms();
        const A* const end = source_ + windows_.images * down.inputs * across.inputs * channels;

        Index x = pixels.first % across.outputs;
        Index y = pixels.first / across.outputs % down.outputs;
        Index image = pixels.first / across.outputs / down.outputs;
        for (Index i = 0; i < pixels.size; ++i) {
            Input* patch = patches_ + i * terms;
            for (Index row = 0; row < down.window; ++row) {
                const Index line = image * down.inputs + y * down.stride + row * down.dilation;
                const A* const left =
                    source + (line * across.inputs + x * across.stride) * channels;
                for (Index tap = 0; tap < across.window; tap += run_taps, patch += run_length)
                    copy_run(left + tap * across.dilation * channels, run_length, end, shift,
                             patch);
            }
            Register<Input>{}.store(patch, whole<Input>);
            if (++x < across.outputs) continue;
            x = 0;
            if (++y < down.outputs) continue;
            y = 0;
            ++image;
        }
    }

    /// It moves whole registers where it can. What follows overwrites the excess.
    [[gnu::always_inline]] static void copy_run(const A* source, Index length, const A* end,
                                                Input shift, Input* patch) noexcept {
        Index j = 0;
        for (; j < length && end - (source + j) >= lanes_of<Input>; j += lanes_of<Input>)
            (load_terms<Input>(source + j) - Register<Input>(shift)).store(patch + j, whole<Input>);
        for (; j < length; ++j) patch[j] = static_cast<Input>(source[j] - shift);
    }

    void sum_rows(Index rows) noexcept {
        const Register<Word> ones(group<Input> == 2 ? 0x0001'0001 : 0x0101'0101);
        const Index terms = Block<Input>{depth()}.row_terms();
        for (Index i = 0; i < rows; ++i) {
            Register<Word> total;
            for (Index k = 0; k < terms; k += lanes_of<Input>) {
                const auto inputs = Register<Input>::load(patches_ + i * terms + k, whole<Input>);
                total = multiply_add(
                    Inputs<Input>{Register<Word>::from_raw(Register<Word>::Raw(inputs.raw))}, ones,
                    total);
            }
            row_sums_[i] = fold_lanes(total, [](auto a, auto b) { return a + b; });
        }
    }

    static void correct(gemm::Tile<Word> tile, const PackedWeights<Input>& weights,
                        const Word* row_sums) noexcept {
        const auto load = [](const Word* at) { return Register<Word>::load(at, whole<Word>); };
        const Word* const zero_points = weights.zero_points() + tile.column;
        for (Index i = 0; i < tile.rows; ++i) {
            // The tile is the product's own scratch memory.
            Word* const sums = const_cast<Word*>(tile.sums) + i * tile.stride;
            const Register<Word> row_sum(row_sums[i]);
            for (Index j = 0; j < tile.columns; j += lanes_of<Word>) {
                (load(sums + j) - load(zero_points + j) * row_sum).store(sums + j, whole<Word>);
            }
        }
    }

    conv::Weights sizes_;
    const sliding::Windows& windows_;
    const A* source_;
    Input* patches_;
    gemm::Sink<int> sink_;
    Word row_sums_[most_rows]{};
};

}  // namespace integer

template <conv::Weights W>
class IntegerConvolution {
    static constexpr Index depth = W.taps * W.inputs;
    static constexpr Index group_bytes = integer::packed_bytes(depth, W.outputs);

public:
    static constexpr Index packed_bytes = W.groups * group_bytes;
    static constexpr Index scratch_bytes =
        std::max(integer::Block<integer::InputForAny>{depth}.bytes(),
                 integer::Block<integer::InputForSmall>{depth}.bytes());

    static constexpr Cycles cycles(Index pixels) noexcept {
        return gemm_cost<int>(pixels, W.groups * W.outputs,
                              depth / integer::group<integer::InputForAny> + 1);
    }

    /// There is a zero point for each column of the weights.
    template <class B>
    static void pack(const B* weights, const B* zero_points, auto input_zero,
                     std::uint8_t* packed) noexcept {
        constexpr Index columns = W.groups * W.outputs;
        with_input(integer::are_small(weights, depth * columns), [&]<class Input>(Input) {
            for (Index i = 0; i < W.groups; ++i) {
                integer::PackedWeights<Input>(packed + i * group_bytes, depth, W.outputs)
                    .pack(weights + i * W.outputs, columns, zero_points + i * W.outputs,
                          input_zero);
            }
        });
    }

    template <class A, class Epilogue>
    static void run(const sliding::Windows& windows, const A* source, const std::uint8_t* packed,
                    void* scratch, const Epilogue& epilogue, Part part) noexcept {
        const gemm::ApplyEpilogue<int, Fixed<W.outputs>, Epilogue> apply{
            &epilogue, windows.images * windows.targets_per_image(sliding::Direction::forward)};
        multiply(windows, source, packed, scratch, gemm::Sink<int>(&apply), part);
    }

private:
    static void with_input(bool weights_are_small, const auto& action) noexcept {
        weights_are_small ? action(integer::InputForSmall{}) : action(integer::InputForAny{});
    }

    template <class A>
    static void multiply(const sliding::Windows& windows, const A* source,
                         const std::uint8_t* packed, void* scratch, gemm::Sink<int> sink,
                         Part part) noexcept {
        const integer::PackedWeights<integer::InputForSmall> first(packed, depth, W.outputs);
        with_input(first.were_packed_so(), [&]<class Input>(Input) {
            integer::Product<A, Input>(W, windows, source, static_cast<Input*>(scratch), sink)
                .run(packed, integer::Panels<Input>::template edge_for<W.outputs>, part);
        });
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
