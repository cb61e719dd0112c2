#pragma once

#include <concepts>
#include <type_traits>

#include <weft/nn/attention_masks.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/dropout.hpp>
#include <weft/nn/kv_cache.hpp>
#include <weft/nn/rotary.hpp>

namespace weft {
namespace detail {

/// Draws a kernel as the matrix that it acts as, whose fans are not those of its own three axes.
template <auto Inputs, auto Outputs>
struct GlorotAsMatrix : Initializer {
    template <Name Label, class T, class S>
    static constexpr auto build() noexcept {
        return reshape_to<S>(DefaultKernel::build<Label, T, ShapeOf<Dim(Inputs), Dim(Outputs)>>());
    }
};

template <class A>
inline constexpr bool is_dropout = false;
template <Name Label, class Rate>
inline constexpr bool is_dropout<Dropout<Label, Rate>> = true;

template <class A>
concept AttentionOption = std::same_as<A, CausalMask> || std::same_as<A, NoBias> || is_dropout<A> ||
                          is_rotary<A> || is_kv_cache<A>;

template <class A>
concept Sequence = HasValue<A> && Real<typename A::Element>;

template <Name Label, Index Heads, Index KeyHeads, Index KeySize, Index ValueSize, class... Options>
class MultiHeadAttention {
public:
    template <class... Arguments>
    constexpr auto operator()(Arguments...) const noexcept {
        constexpr List<Arguments...> all;
        constexpr auto inputs = filter<Sequence<Arguments>...>(all);
        constexpr auto masks = filter<(HasValue<Arguments> && !Sequence<Arguments>)...>(all);
        constexpr auto modes = filter<LayerMode<Arguments>...>(all);
        constexpr bool known = inputs.size() >= 1 && inputs.size() <= 3 && modes.size() <= 1 &&
                               inputs.size() + masks.size() + modes.size() == all.size();
        static_assert(known,
                      "weft: multi_head_attention takes a float or double query, perhaps a value "
                      "and a key, then any masks and a mode");

        if constexpr (known) {
            // As in Keras, the key defaults to the value. The value defaults to the query.
            using Query = decltype(get<0>(inputs));
            using Attended = decltype(get<(inputs.size() > 1 ? 1 : 0)>(inputs));
            using Key = decltype(get<inputs.size() - 1>(inputs));
            return decltype(check_and_attend<Query, Attended, Key>(masks, modes)){};
        } else {
            return Poison<float, Shape<>>{};
        }
    }

private:
    static constexpr bool is_causal = (std::same_as<Options, CausalMask> || ...);
    static constexpr bool has_bias = !(std::same_as<Options, NoBias> || ...);

    static constexpr auto rotaries = filter<is_rotary<Options>...>(List<Options...>{});
    static constexpr auto caches = filter<is_kv_cache<Options>...>(List<Options...>{});

    template <class In, class T>
    static constexpr bool is_batch_of =
        In::rank == 3 && outlasts_calls(dims_of<In>[2]) && std::same_as<typename In::Element, T>;

    template <class Query, class Value, class Key, class... Masks, class... Mode>
    static constexpr auto check_and_attend(List<Masks...> masks, List<Mode...>) noexcept {
        using T = typename Query::Element;
        using Scores = ShapeOf<dims_of<Query>[0], Heads, dims_of<Query>[1], dims_of<Key>[1]>;
        constexpr bool sound = !is_poisoned<Query> && !is_poisoned<Value> && !is_poisoned<Key> &&
                               !(is_poisoned<Masks> || ...);
        constexpr bool typed =
            is_batch_of<Query, T> && is_batch_of<Value, T> && is_batch_of<Key, T>;
        constexpr bool aligned = typed && dims_of<Value>[0] == dims_of<Query>[0] &&
                                 dims_of<Value>.between(0, 2) == dims_of<Key>.between(0, 2);
        constexpr bool masks_fit = aligned && (is_mask_for<Scores, KindOf<Masks>>() && ...);
        constexpr bool is_self = Query::id == Key::id || Query::id == Value::id;
        constexpr bool needs_past =
            (is_causal || is_self || rotaries.size() > 0) && (std::same_as<Mode, Streaming> || ...);
        constexpr bool can_stream = is_causal && caches.size() > 0 && sizeof...(Masks) == 0 &&
                                    dims_of<Query>[0].is_static() &&
                                    dims_of<Key>[1] == dims_of<Query>[1];
        constexpr bool valid = masks_fit && (!needs_past || can_stream);

        static_assert(!sound || typed,
                      "weft: multi_head_attention needs inputs [batch, time, features] of one "
                      "element type, whose features are not the batch");
        static_assert(
            detail::holds<(!sound || !typed || aligned), shape_text<typename Key::Shape>,
                          shape_text<typename Value::Shape>>,
            "weft: multi_head_attention needs one batch size, and as many keys as values");
        static_assert(
            detail::holds<(!sound || !aligned || masks_fit), shape_text<typename Key::Shape>,
                          shape_text<typename Masks::Shape>...>,
            "weft: an attention mask is bool [batch, keys], [batch, queries, keys] or "
            "[batch, heads, queries, keys], or integer lengths [batch]");
        static_assert(!sound || !masks_fit || valid,
                      "weft: to stream, attention needs causal_mask and a kv_cache, no other mask, "
                      "a static batch size, and a key for each query");

        if constexpr (valid && needs_past) {
            return stream(Query{}, Value{}, Key{});
        } else if constexpr (valid) {
            constexpr auto of_keys = filter<KeyMask<Masks>...>(List<Masks...>{});
            constexpr auto of_queries = filter<(is_self && KeyMask<Masks>)...>(List<Masks...>{});
            return attend<Scores>(cleared_padding<Label, true>(Query{}, of_queries),
                                  cleared_padding<Label, false>(Value{}, of_keys),
                                  cleared_padding<Label, false>(Key{}, of_keys), masks, Mode{}...);
        } else {
            return Poison<T, typename Query::Shape>{};
        }
    }

    template <class Scores, class Query, class... Masks, class... Mode>
    static constexpr auto attend(Query query, auto value, auto key, List<Masks...>,
                                 Mode...) noexcept {
        return output<Query>(mix<Mode...>(
            rotated(queries_of(query), 0_w), repeat_heads<Heads>(rotated(keys_of(key), 0_w)),
            repeat_heads<Heads>(values_of(value)), allowed_by<Label, Scores::dims[3]>(Masks{})...));
    }

    template <class Query>
    static constexpr auto stream(Query query, auto value, auto key) noexcept {
        using Cache = decltype(get<0>(caches));
        const auto start = Cache::template past<Label, dims_of<Query>[1]>();
        return output<Query>(Cache::template attend<Label>(
            rotated(queries_of(query), start), rotated(keys_of(key), start), values_of(value)));
    }

    // These give [batch, time, heads, size].

    static constexpr auto queries_of(auto in) noexcept {
        constexpr Literal<1 / square_root(KeySize)> scale;
        return split_heads<Heads>(project<"/query", Heads, KeySize>(in) * scale);
    }
    static constexpr auto keys_of(auto in) noexcept {
        return split_heads<KeyHeads>(project<"/key", KeyHeads, KeySize>(in));
    }
    static constexpr auto values_of(auto in) noexcept {
        return split_heads<KeyHeads>(project<"/value", KeyHeads, ValueSize>(in));
    }

    static constexpr auto rotated(auto heads, [[maybe_unused]] auto start) noexcept {
        if constexpr (rotaries.size() > 0) {
            return get<0>(rotaries)(heads, start);
        } else {
            return heads;
        }
    }

    template <class Query>
    static constexpr auto output(auto heads) noexcept {
        using T = typename Query::Element;
        constexpr Index width = Heads * ValueSize;
        constexpr Dim features = dims_of<Query>[2];
        const auto kernel =
            variable<Label + "/attention_output/kernel", T, Heads, ValueSize, features>(
                GlorotAsMatrix<width, legible<features>>{});
        const auto joined = reshape<dims_of<Query>[0], dims_of<Query>[1], width>(heads);
        return plus_bias<"/attention_output", features>(
            matmul(joined, reshape<width, features>(kernel)));
    }

    /// A dropout needs every weight stored. Without one, this is a single step.
    template <class... Mode>
    static constexpr auto mix(auto queries, auto keys, auto values, auto... allowed) noexcept {
        if constexpr ((is_dropout<Options> || ...) && (std::same_as<Mode, Training> || ...)) {
            const auto turned = [](auto a) { return transpose<0, 2, 1, 3>(a); };
            const auto weights = attention_weights<is_causal>(
                matmul(turned(queries), matrix_transpose(turned(keys))), allowed...);
            return turned(matmul(dropped<Options...>(weights, Mode{}...), turned(values)));
        } else if constexpr (is_causal) {
            return attention(queries, keys, values, causal_mask, allowed...);
        } else {
            return attention(queries, keys, values, allowed...);
        }
    }

    /// One product for all the heads: [batch, time, heads * size].
    template <Name Part, Index Count, Index Size, class In>
    static constexpr auto project(In in) noexcept {
        constexpr Dim features = dims_of<In>[2];
        const auto kernel =
            variable<Label + Part + "/kernel", typename In::Element, features, Count, Size>(
                GlorotAsMatrix<legible<features>, Count * Size>{});
        return plus_bias<Part, Count, Size>(matmul(in, reshape<features, Count * Size>(kernel)));
    }

    template <Name Part, Dim... Sizes, class In>
    static constexpr auto plus_bias(In in) noexcept {
        if constexpr (has_bias) {
            using T = typename In::Element;
            return in + reshape<-1>(variable<Label + Part + "/bias", T, Sizes...>(zeros));
        } else {
            return in;
        }
    }

    template <Index Count, class In>
    static constexpr auto split_heads(In in) noexcept {
        return reshape<dims_of<In>[0], dims_of<In>[1], Count, dims_of<In>[2].size() / Count>(in);
    }

    /// Applies the dropout among some options.
    template <class First, class... Rest>
    static constexpr auto dropped(auto weights, auto mode) noexcept {
        if constexpr (is_dropout<First>) {
            return First{}(weights, mode);
        } else {
            return dropped<Rest...>(weights, mode);
        }
    }
};

template <Name Label, Index Heads, Index KeyHeads, Index KeySize, Index ValueSize, class... Options>
constexpr auto attention_layer(Options...) noexcept {
    constexpr bool sized = Heads > 0 && KeyHeads > 0 && KeySize > 0 && ValueSize > 0;
    constexpr bool grouped = sized && Heads % (sized ? KeyHeads : 1) == 0;
    constexpr bool known =
        (AttentionOption<Options> && ...) && (0 + ... + int{is_dropout<Options>}) <= 1 &&
        (0 + ... + int{is_rotary<Options>}) <= 1 && (0 + ... + int{is_kv_cache<Options>}) <= 1;
    static_assert(sized, "weft: multi_head_attention needs at least one head, of a positive size");
    static_assert(!sized || grouped,
                  "weft: grouped_query_attention needs as many query heads for each key head");
    static_assert(
        !grouped || known,
        "weft: the options of multi_head_attention are causal_mask, no_bias, one "
        "dropout, one rotary_embedding, and one kv_cache of a positive size and a real type");
    return std::conditional_t<
        grouped, MultiHeadAttention<Label, Heads, KeyHeads, KeySize, ValueSize, Options...>,
        MultiHeadAttention<Label, 1, 1, 1, 1>>{};
}

}  // namespace detail

/// Keras's `MultiHeadAttention`. The options, in any order, are `causal_mask`, `no_bias`, a
/// `dropout` for the attention weights, a `rotary_embedding`, and the `kv_cache` with which it
/// streams.
///
/// The layer takes `(query, [value, [key]], masks..., [mode])`, each input [batch, time, features],
/// and gives the shape of the query. A mask is true where attention is allowed: [batch, keys],
/// [batch, queries, keys] or [batch, heads, queries, keys]. An integer node [batch] gives the
/// number of keys in each example. A query that may attend to nothing gets weights of zero.
///
/// It owns a "kernel" and a "bias" under each of "name/query", "name/key", "name/value" and
/// "name/attention_output".
template <Name Label, detail::Index Heads, detail::Index KeySize, detail::Index ValueSize = KeySize,
          class... Options>
constexpr auto multi_head_attention(Options... options) noexcept {
    return detail::attention_layer<Label, Heads, Heads, KeySize, ValueSize>(options...);
}

/// The same with only `KeyHeads` heads of keys and values, which neighbouring heads of the query
/// share.
template <Name Label, detail::Index Heads, detail::Index KeyHeads, detail::Index HeadSize,
          class... Options>
constexpr auto grouped_query_attention(Options... options) noexcept {
    return detail::attention_layer<Label, Heads, KeyHeads, HeadSize, HeadSize>(options...);
}

}  // namespace weft
