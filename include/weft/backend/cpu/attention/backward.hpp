#pragma once

#include <algorithm>

#include <weft/backend/cpu/attention/tiles.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::attention {

/// One head's result and its gradient, and where the gradients of its operands go. Each has the
/// strides of the operand that it belongs to.
template <class T>
struct Gradients {
    Matrix<T> result;
    Matrix<T> of_result;
    T* of_queries;
    T* of_keys;
    T* of_values;
};

/// The gradients of one head, from weights that it computes again. An object is its scratch memory.
template <class T, Index Depth, Index ValueDepth>
class Backward {
public:
    [[gnu::noinline]] void run(const Head<T>& head, const Gradients<T>& gradients) noexcept {
        for (Index key = 0; key < head.key_count; ++key) {
            std::fill_n(gradients.of_keys + key * head.keys.row_stride, Depth, T{});
            std::fill_n(gradients.of_values + key * head.values.row_stride, ValueDepth, T{});
        }
        const Range all{0, head.query_count};
        for (Index first = 0; first < all.size; first += query_block<T>) {
            const Range queries = all.part(first, query_block<T>);
            for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
                start(head, gradients, panels_[index], panel);
            });
            for_each_key_block(head, queries,
                               [&](Range keys) { add_block(head, gradients, queries, keys); });
            for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
                panel.unpack(panels_[index].of_queries, Depth, gradients.of_queries,
                             head.queries.row_stride);
            });
        }
    }

private:
    struct PanelState {
        Scores<T> weights;
        Statistics<T> statistics;
        alignas(alignment) T of_scores[key_block * panel_width<T>];
        alignas(alignment) T queries[Depth * panel_width<T>];
        alignas(alignment) T of_queries[Depth * panel_width<T>];
        alignas(alignment) T of_result[ValueDepth * panel_width<T>];
        alignas(alignment) T means[panel_width<T>];  ///< Of each query's gradients of weights.
    };

    void start(const Head<T>& head, const Gradients<T>& gradients, PanelState& state,
               const Panel<T>& panel) noexcept {
        panel.pack(head.queries, Depth, state.queries);
        panel.pack(gradients.of_result, ValueDepth, state.of_result);
        panel.pack(gradients.result, ValueDepth, tile_);
        panel.for_each_register([&](Index j) {
            Register<T> mean;
            for (Index at = j; at < ValueDepth * panel.width; at += panel.width)
                mean = multiply_add(load(tile_ + at), load(state.of_result + at), mean);
            mean.store(state.means + j, whole<T>);
        });
        std::fill_n(state.of_queries, Depth * panel.width, T{});

        Statistics<T>& own = state.statistics;
        own.start();
        for_each_key_block(head, panel.queries, [&](Range keys) {
            state.weights.compute(head, Depth, panel, state.queries, keys,
                                  head.keys.from(keys.first, 0));
            state.weights.update_softmax(panel, keys.size, own.peaks, own.totals, own.factors);
        });
    }

    void add_block(const Head<T>& head, const Gradients<T>& gradients, Range queries,
                   Range keys) noexcept {
        for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
            PanelState& state = panels_[index];
            const Index width = panel.width;
            state.weights.compute(head, Depth, panel, state.queries, keys,
                                  head.keys.from(keys.first, 0));
            state.weights.normalize(panel, keys.size, state.statistics.peaks,
                                    state.statistics.totals);
            multiply_panel(head.values.from(keys.first, 0), keys.size, ValueDepth, state.of_result,
                           width, width, state.of_scores, false);
            panel.for_each_register([&](Index j) {
                const Register<T> mean = load(state.means + j);
                for (Index at = j; at < keys.size * width; at += width) {
                    (load(state.weights.at + at) * (load(state.of_scores + at) - mean))
                        .store(state.of_scores + at, whole<T>);
                }
            });
            multiply_panel(head.keys.from(keys.first, 0).transposed(), Depth, keys.size,
                           state.of_scores, width, width, state.of_queries, true);
        });
        const auto weights = [this](Index index) { return panels_[index].weights.at; };
        const auto of_scores = [this](Index index) { return panels_[index].of_scores; };
        add_product(weights, gradients.of_result, ValueDepth, queries, keys, gradients.of_values);
        add_product(of_scores, head.queries, Depth, queries, keys, gradients.of_keys);
    }

    /// Adds the product of some tiles [keys, queries] and the rows of `b` to those of `target`.
    void add_product(auto tile_of, const Matrix<T>& b, Index columns, Range queries, Range keys,
                     T* target) noexcept {
        for (Index column = 0; column < columns; column += panel_width<T>) {
            const Index own = std::min(panel_width<T>, columns - column);
            for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
                multiply_panel(Matrix<T>{tile_of(index), panel.width, 1}, keys.size,
                               panel.queries.size, b.at(panel.queries.first, column), b.row_stride,
                               own, tile_, index > 0);
            });
            for (Index key = 0; key < keys.size; ++key) {
                T* const row = target + (keys.first + key) * b.row_stride + column;
                const T* const terms = tile_ + key * round_up(own, lanes_of<T>);
                for_each_vector<lanes_of<T>>(own, [&](Index j, auto count) {
                    (Register<T>::load(row + j, count) + load(terms + j)).store(row + j, count);
                });
            }
        }
    }

    PanelState panels_[panel_count<T>];
    alignas(alignment) T tile_[std::max(key_block, ValueDepth) * panel_width<T>];
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::attention
