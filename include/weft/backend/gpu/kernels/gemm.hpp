#pragma once

#include <algorithm>
#include <climits>
#include <functional>
#include <string>
#include <string_view>

#include <weft/backend/gpu/step_writer.hpp>

// One GEMM serves products and convolutions, since it reads its operands through pieces of text.

namespace weft::detail::gpu {

struct Loads {
    std::string a;  ///< Statements that set `a` for `z`, `m` and `k`, unless it is zero.
    std::string b;  ///< The same for `b`, from `z`, `k` and `n`.
};

/// For each `z` of a batch, the product of a [rows, depth] and a [depth, columns] matrix.
struct Gemm {
    Size batches;
    Size rows;
    Size columns;
    Size depth;

    /// The result is [rows, batches, columns], as for the groups of a convolution.
    bool is_interleaved = false;

    /// Declares the names that the loads use, and gives them.
    std::function<Loads(KernelWriter&)> loads;

    bool a_runs_along_depth = true;
    bool b_runs_along_depth = false;

    [[nodiscard]] Size results() const noexcept { return batches * rows * columns; }
};

/// Gives the result the sum of `slices` arrays that lie end to end.
inline void add_slices(StepWriter& step, const Span& in, Index slices, Size count) {
    KernelWriter k = step.kernel();
    k.input("in", in);
    k.size("slices", run_time(slices));
    k.size("count", run_time(count.value));
    step.for_each(k, count,
                  str_cat({R"(
    U total = 0;
    for (Int slice = 0; slice < slices; ++slice) total += (U)in[slice * count + i];
    const T value = (T)total;)",
                           step.store(k)}));
}

namespace gemm {

/// Enough work-groups to fill a large GPU. It is the same for all, so all add in the same order.
inline constexpr Index wanted_groups = 256;

/// A work-group is a square of threads with this side. It walks the depth in steps of as many.
inline constexpr Index side = 16;

/// How many results each thread has, down and across.
struct Tile {
    Index down = 1;
    Index across = 1;

    [[nodiscard]] Index groups(const Gemm& gemm) const noexcept {
        return gemm.batches.value * divide_up(gemm.rows.value, side * down) *
               divide_up(gemm.columns.value, side * across);
    }
};

/// The largest tile that is not mostly padding, and leaves enough groups once the depth is split.
inline Tile choose_tile(const Gemm& gemm, Index most_slices) noexcept {
    for (const Tile tile : {Tile{8, 4}, Tile{4, 4}, Tile{8, 2}, Tile{2, 2}, Tile{8, 1}}) {
        if (gemm.rows.value > side * tile.down / 2 &&
            (tile.across == 1 || gemm.columns.value > side * tile.across / 2) &&
            tile.groups(gemm) * most_slices >= wanted_groups)
            return tile;
    }
    return {};
}

/// Declares the range of the depth for `slice`.
inline constexpr std::string_view depth_range = R"(
    const Int k_begin = slice * chunk, k_end = is_live ? min(depth, k_begin + chunk) : 0;)";

/// A thread for each result and slice. `store` takes `value`, at `i` of [slices, results].
inline std::string direct_body(const Loads& loads, std::string_view store) {
    return str_cat({R"(
    const Int slice = i / results, n = i % columns, row = i % results / columns;
    const Int z = is_interleaved ? row % batches : row / rows;
    const Int m = is_interleaved ? row / batches : row % rows;)",
                    depth_range, R"(
    U total = 0;
    for (Int k = k_begin; k < k_end; ++k) {
        T a = 0, b = 0;
        { )",
                    loads.a, " }\n        { ", loads.b, R"( }
        total += (U)a * (U)b;
    }
    const T value = (T)total;)",
                    store});
}

/// A work-group for each tile and slice, which stages its operands in shared memory.
inline std::string tiled_body(const Loads& loads, std::string_view store) {
    return str_cat({R"(
    enum { height = side * down, width = side * across };
    SHARED T left[side][height + 1];
    SHARED T right[side][width + 1];
    const Int tiles_down = (rows + height - 1) / height, tiles_across = (columns + width - 1) / width;
    const Int n0 = GROUP % tiles_across * width, m0 = GROUP / tiles_across % tiles_down * height;
    const Int z = GROUP / tiles_across / tiles_down % batches;
    const Int slice = GROUP / tiles_across / tiles_down / batches;
    const int own_row = THREAD / side, own_column = THREAD % side;)",
                    depth_range, R"(
    U sums[down][across] = {{0}};
    for (Int k0 = k_begin; k0 < k_end; k0 += side) {
        #pragma unroll
        for (int turn = 0; turn < down; ++turn) {
            const int r = turn * side + (a_along_depth ? own_row : own_column);
            const int d = a_along_depth ? own_column : own_row;
            const Int m = m0 + r, k = k0 + d;
            T a = 0;
            if (m < rows && k < k_end) { )",
                    loads.a, R"( }
            left[d][r] = a;
        }
        #pragma unroll
        for (int turn = 0; turn < across; ++turn) {
            const int c = turn * side + (b_along_depth ? own_row : own_column);
            const int d = b_along_depth ? own_column : own_row;
            const Int n = n0 + c, k = k0 + d;
            T b = 0;
            if (n < columns && k < k_end) { )",
                    loads.b, R"( }
            right[d][c] = b;
        }
        BARRIER();
        for (int d = 0; d < side; ++d) {
            #pragma unroll
            for (int e = 0; e < down * across; ++e) {
                sums[e / across][e % across] += (U)left[d][e / across * side + own_row] *
                                                (U)right[d][e % across * side + own_column];
            }
        }
        BARRIER();
    }
    #pragma unroll
    for (int e = 0; e < down * across; ++e) {
        const Int m = m0 + e / across * side + own_row, n = n0 + e % across * side + own_column;
        if (m >= rows || n >= columns || !is_live) continue;
        const Int i = slice * results + (is_interleaved ? m * batches + z : z * rows + m) * columns + n;
        const T value = (T)sums[e / across][e % across];)",
                    store, "\n    }"});
}

}  // namespace gemm

/// With too few results to fill the device, the depth is cut into slices, which a second kernel
/// adds.
inline void multiply(StepWriter& step, const Gemm& product) {
    const Size results = product.results();
    if (results.value == 0) return;
    const Index depth = product.depth.value;
    const Index most_slices = depth < 256 ? 1 : depth / 64;
    const bool is_direct = std::min(product.rows.value, product.columns.value) <= 4 || depth <= 16;
    const gemm::Tile tile = gemm::choose_tile(product, most_slices);
    const Index groups = is_direct ? divide_up(results.value, group_size) : tile.groups(product);
    const Index slices = std::clamp(gemm::wanted_groups / groups, Index{1}, most_slices);

    KernelWriter k = step.kernel();
    const Loads loads = product.loads(k);
    k.size("batches", product.batches);
    k.size("rows", product.rows);
    k.size("columns", product.columns);
    k.size("depth", product.depth);
    k.size("results", results);
    k.size("chunk",
           slices == 1 ? product.depth : run_time(round_up(divide_up(depth, slices), gemm::side)));
    k.constant("is_interleaved", product.is_interleaved ? 1 : 0);

    Span partial;
    if (slices > 1) {
        partial = step.scratch(*step.result().type, slices * results.value);
        k.output("partial", partial);
    }
    const std::string store = slices > 1 ? "\n    partial[i] = value;" : step.store(k);
    if (is_direct) {
        step.for_each(k, results * run_time(slices), gemm::direct_body(loads, store));
    } else {
        k.constant("side", gemm::side);
        k.constant("down", tile.down);
        k.constant("across", tile.across);
        k.constant("a_along_depth", product.a_runs_along_depth ? 1 : 0);
        k.constant("b_along_depth", product.b_runs_along_depth ? 1 : 0);
        step.launch(k, groups * slices, gemm::tiled_body(loads, store));
    }
    if (slices > 1) add_slices(step, partial, slices, results);
}

/// Has BLAS compute a large product. It knows nothing of epilogues, conditions or failures, so it
/// writes to scratch, and a kernel does the rest.
inline bool try_blas(StepWriter& step, const Gemm& product, const Array& a, const Array& b) {
    const Index rows = product.rows.value;
    const Index columns = product.columns.value;
    const Index depth = product.depth.value;
    const Index batches = product.batches.value;
    const auto is_regular = [&](const Array& operand, Index each) {
        return operand.elements == each || operand.elements == each * batches;
    };
    if (!a.type->is_real() || batches == 0 || rows * columns * depth < Index{1} << 24U ||
        std::max({rows, columns, depth, batches}) > INT_MAX || !is_regular(a, rows * depth) ||
        !is_regular(b, depth * columns) || !step.device().has_blas())
        return false;

    const auto matrices = [](const Span& span, bool is_transposed, Index height, Index width) {
        return BlasProduct::Matrices{span.address, is_transposed,
                                     static_cast<int>(is_transposed ? height : width),
                                     span.elements == height * width ? 0 : height * width};
    };
    const Span sums = step.scratch(*a.type, product.results().value);
    // A row-major matrix is its own transpose in column-major order, so the factors swap.
    step.add(BlasProduct{a.type->bytes == sizeof(double), static_cast<int>(columns),
                         static_cast<int>(rows), static_cast<int>(depth), static_cast<int>(batches),
                         matrices(b, b.is_transposed, depth, columns),
                         matrices(a, a.is_transposed, rows, depth),
                         matrices(sums, false, rows, columns)});
    add_slices(step, sums, 1, product.results());
    return true;
}

inline void matmul(StepWriter& step) {
    const Array a = step.operand(0);
    const Array b = step.operand(1);
    const Array out = step.result();
    // Against one matrix, a batch of matrices is just more rows.
    const int batch_rank = b.rank() == 2 && !a.is_transposed ? 0 : out.rank() - 2;
    const auto loads = [&](KernelWriter& k) {
        const auto matrix_of = [&](const Array& operand) {
            return k.broadcast_index("z", out, batch_rank, varying_axes(*operand.dims, *out.dims));
        };
        k.input("as", a);
        k.input("bs", b);
        return Loads{str_cat({"a = as[(", matrix_of(a), ") * rows * depth + ",
                              a.is_transposed ? "k * rows + m];" : "m * depth + k];"}),
                     str_cat({"b = bs[(", matrix_of(b), ") * depth * columns + ",
                              b.is_transposed ? "n * depth + k];" : "k * columns + n];"})};
    };
    const Gemm product{.batches = out.count(0, batch_rank),
                       .rows = out.count(batch_rank, out.rank() - 1),
                       .columns = out.size(-1),
                       .depth = a.size(-1),
                       .loads = loads,
                       .a_runs_along_depth = !a.is_transposed,
                       .b_runs_along_depth = b.is_transposed};
    if (!try_blas(step, product, a, b)) multiply(step, product);
}

}  // namespace weft::detail::gpu
