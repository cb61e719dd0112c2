#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/graph/after.hpp>
#include <weft/nn/initializers.hpp>
#include <weft/ops/cached_attention.hpp>
#include <weft/ops/dynamic_slice.hpp>

namespace weft {
namespace detail {

/// `Stored` is void for the layer's own element type.
template <Index Capacity, class Stored>
struct KvCache {
    /// The number of earlier positions, if there is room for `Time` more.
    template <Name Layer, Dim Time>
    static constexpr auto past() noexcept {
        return checked_start<CheckStart<Layer, Status::Code::cache_full>, Time, Capacity>(
            length<Layer>());
    }

    /// Appends a block's keys and values, and attends to all so far.
    template <Name Layer, class Q, class K, class V>
    static constexpr auto attend(Q queries, K keys, V values) noexcept {
        using T = typename Q::Element;
        constexpr Dim time = dims_of<Q>[1];
        const auto start = past<Layer, time>();
        const auto old_keys = cache<Layer + "/key_cache", KindOf<K>>();
        const auto old_values = cache<Layer + "/value_cache", KindOf<V>>();
        using Kept = typename decltype(old_keys)::Element;
        const auto all_keys = updated<UpdateSlice<1>>(old_keys, start, cast<Kept>(keys));
        const auto all_values = updated<UpdateSlice<1>>(old_values, start, cast<Kept>(values));

        using S = ShapeFrom<dims_of<Q>.with(3, dims_of<V>[3])>;
        using Heads = decltype(narrowed<T>(make_node<CachedAttention, Computed<T>, S>(
            widened(queries), all_keys, all_values, start)));
        return WithEffects<
            Heads, decltype(old_keys.assign(all_keys)), decltype(old_values.assign(all_values)),
            decltype(length<Layer>().assign(start + size_node<std::int64_t, time>()))>{};
    }

private:
    template <Name Layer>
    static constexpr auto length() noexcept {
        return variable<Layer + "/length", std::int64_t>(zeros, untrainable, unsaved);
    }

    template <Name Label, class Block>
    static constexpr auto cache() noexcept {
        using T = std::conditional_t<std::is_void_v<Stored>, typename Block::Element, Stored>;
        constexpr const Dims& dims = dims_of<Block>;
        return variable<Label, T, dims[0], Capacity, dims[2], dims[3]>(zeros, untrainable, unsaved);
    }
};

template <class A>
inline constexpr bool is_kv_cache = false;
template <Index Capacity, class Stored>
inline constexpr bool is_kv_cache<KvCache<Capacity, Stored>> =
    Capacity > 0 && (std::is_void_v<Stored> || Half<Stored> || std::is_same_v<Stored, float>);

}  // namespace detail

/// An option of a causal attention layer, with which it streams: it keeps the keys and values of up
/// to `Capacity` positions, in the layer's element type or in `Stored`, such as `float16`. A call
/// that does not fit fails with `Status::Code::cache_full`, and changes nothing.
template <detail::Index Capacity, class Stored = void>
inline constexpr detail::KvCache<Capacity, Stored> kv_cache{};

}  // namespace weft
