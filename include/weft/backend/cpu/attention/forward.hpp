#pragma once

#include <algorithm>
#include <type_traits>

#include <weft/backend/cpu/attention/tiles.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::attention {

/// Attention for one block of queries. An object is its scratch memory.
template <class T, Index Depth, Index ValueDepth, class Stored = T>
class Forward {
public:
    /// The rows of `out` are those of all queries, `stride` apart.
    [[gnu::noinline]] void run(const Head<T, Stored>& head, Range queries, T* out,
                               Index stride) noexcept {
        for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
            panel.pack(head.queries, Depth, queries_[index]);
            std::fill_n(sums_[index], ValueDepth * panel.width, T{});
            statistics_[index].start();
        });
        for_each_key_block(head, queries, [&](Range keys) {
            // Rows of all heads are a multiple of a cache's way apart, and would evict each other.
            copy_block<ValueDepth>(head.values, keys, values_);
            if constexpr (converts) copy_block<Depth>(head.keys, keys, keys_);
            for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
                if (keys.first < head.keys_for(panel.queries).size)
                    attend(head, index, panel, keys);
            });
        });
        for_each_panel<T>(queries, [&](Index index, const Panel<T>& panel) {
            Statistics<T>& own = statistics_[index];
            panel.for_each_register([&](Index j) {
                Scores<T>::inverse(load(own.totals + j)).store(own.factors + j, whole<T>);
            });
            scale_sums(index, panel);
            panel.unpack(sums_[index], ValueDepth, out, stride);
        });
    }

private:
    static constexpr bool converts = !std::is_same_v<T, Stored>;

    template <Index Width>
    static void copy_block(const Matrix<Stored>& source, Range rows, T* block) noexcept {
        for (Index i = 0; i < rows.size; ++i) {
            for_each_vector<lanes_of<T>>(Fixed<Width>{}, [&](Index d, auto count) {
                gemm::load_as<T>(source.at(rows.first + i, d), count)
                    .store(block + i * Width + d, count);
            });
        }
    }

    [[nodiscard]] Matrix<T> key_rows(const Head<T, Stored>& head, Range keys) const noexcept {
        if constexpr (converts) {
            return {keys_, Depth, 1};
        } else {
            return head.keys.from(keys.first, 0);
        }
    }

    void attend(const Head<T, Stored>& head, Index index, const Panel<T>& panel,
                Range keys) noexcept {
        Statistics<T>& own = statistics_[index];
        scores_.compute(head, Depth, panel, queries_[index], keys, key_rows(head, keys));
        scores_.update_softmax(panel, keys.size, own.peaks, own.totals, own.factors);
        if (keys.first > 0) scale_sums(index, panel);
        multiply_panel(Matrix<T>{values_, 1, ValueDepth}, ValueDepth, keys.size, scores_.at,
                       panel.width, panel.width, sums_[index], true);
    }

    void scale_sums(Index index, const Panel<T>& panel) noexcept {
        panel.for_each_register([&](Index j) {
            const Register<T> factor = load(statistics_[index].factors + j);
            T* sums = sums_[index] + j;
            for (Index d = 0; d < ValueDepth; ++d, sums += panel.width)
                (load(sums) * factor).store(sums, whole<T>);
        });
    }

    Scores<T> scores_;
    Statistics<T> statistics_[panel_count<T>];
    alignas(alignment) T queries_[panel_count<T>][Depth * panel_width<T>];
    alignas(alignment) T sums_[panel_count<T>][ValueDepth * panel_width<T>];
    alignas(alignment) T values_[key_block * ValueDepth];
    alignas(alignment) T keys_[converts ? key_block * Depth : 1];
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::attention
