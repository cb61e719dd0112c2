#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/attention/one_query.hpp>
#include <weft/ops/attention.hpp>
#include <weft/ops/reduce.hpp>

namespace weft::detail {

/// Causal attention over caches [batch, capacity, heads, depth], of any real type. The last operand
/// is the number of positions before the first query. The cost does not depend on the capacity.
struct CachedAttention : AttentionBase<true> {
    static constexpr std::string_view name = "cached_attention";
    static constexpr bool only_moves = true;

    template <class Q, class V>
    using Code = kernels::attention::Forward<typename Q::Element, depth_of<Q>, depth_of<V>,
                                             typename V::Element>;

    template <class Q, class V>
    static constexpr Index scratch_bytes(auto, Q, auto, V, auto) noexcept {
        return sizeof(Code<Q, V>);
    }

    /// An estimate sees no values, so it takes some of the cache to be filled.
    template <class Q, class V>
    static constexpr kernels::Cycles cycles(auto, Q q, auto, V v, auto) noexcept {
        const Index keys = std::min<Index>(v.template extent<1>(), 512);
        return q.template extent<0>() * q.template extent<2>() *
               kernels::gemm_cost<typename Q::Element>(q.template extent<1>() + 2, keys,
                                                       depth_of<Q> + depth_of<V> + 16);
    }

    template <class Q, class V>
    static void run(auto out, Q q, auto k, V v, auto past, void* scratch,
                    kernels::Part part) noexcept {
        using T = typename Q::Element;
        using Stored = typename V::Element;
        const kernels::Range queries{0, q.template extent<1>()};
        const bool is_few = queries.size < kernels::lanes_of<T> / 2;
        const Index block = is_few ? 1 : kernels::attention::query_block<T>;
        const Index blocks = round_up(queries.size, block) / block;
        const Index group = q.template extent<2>() / v.template extent<2>();

        const kernels::Range own =
            part.of(q.template extent<0>() * q.template extent<2>() * blocks);
        for (Index unit = own.first; unit < own.end(); ++unit) {
            const Index index = unit / blocks;
            const kernels::attention::Head<T, Stored> head{matrix_of(q, index),
                                                           matrix_of(k, index / group),
                                                           matrix_of(v, index / group),
                                                           {},
                                                           queries.size,
                                                           *past.data + queries.size,
                                                           true,
                                                           *past.data};
            T* const first = out.data + start_of(out, index);
            const Index stride = out.template count<2>();
            if (is_few) {
                kernels::attention::OneQuery<T, Stored, depth_of<Q>, depth_of<V>>::run(
                    head, unit % blocks, first + unit % blocks * stride);
            } else {
                static_cast<Code<Q, V>*>(scratch)->run(
                    head, queries.part(unit % blocks * block, block), first, stride);
            }
        }
    }

    /// That of attention over the whole cache, with a mask.
    template <int I, class Q, class K, class V>
    static constexpr auto gradient(auto dy, auto y, Q q, K k, V v, auto past) noexcept {
        using T = typename Q::Element;
        constexpr Dim heads = dims_of<Q>[2];
        const auto allowed = expand_dims<1>(iota<dims_of<Q>[1], std::int64_t>() + past) >=
                             iota<dims_of<K>[1], std::int64_t>();
        const auto of_each = Attention<false>::gradient<I>(
            dy, y, q, repeat_heads<heads>(cast<T>(k)), repeat_heads<heads>(cast<T>(v)),
            as_score_bias<T, dims_of<K>[1]>(allowed));
        using A = TypeAt<I, Q, K, V>;
        constexpr const Dims& dims = dims_of<A>;
        return cast<typename A::Element>(
            sum<3>(reshape<dims[0], dims[1], dims[2], -1, dims[3]>(of_each)));
    }
};

}  // namespace weft::detail
