// Normalisation, dropout and attention.

#include <weft/frozen.hpp>
#include <weft/plan/plan.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 7, 12>();
constexpr auto narrow = weft::placeholder<"narrow", float, weft::dynamic, 9, 5>();
[[maybe_unused]] constexpr auto ragged = weft::placeholder<"ragged", float, 4, weft::dynamic>();
constexpr auto padding = weft::placeholder<"padding", bool, weft::dynamic, 9>();
constexpr auto attend = weft::multi_head_attention<"attend", 2, 3>();

void use(auto) {}

void a_layer_has_one_width() {
#if CASE == 1
    // shows: norm/gamma
    // shows: 12
    // shows: 5
    use(weft::plan_of(weft::batch_norm<"norm">()(x), weft::batch_norm<"norm">()(narrow)));
#elif CASE == 0
    use(weft::plan_of(weft::batch_norm<"norm">()(x), weft::batch_norm<"other">()(narrow)));
#endif
}

void normalisation_is_not_over_the_batch() {
#if CASE == 2
    // shows: "norm"
    // shows: batch
    use(weft::layer_norm<"norm">()(ragged));
#elif CASE == 0
    use(weft::layer_norm<"norm">()(x));
#endif
}

void dropout_keeps_something() {
#if CASE == 3
    // shows: less than 1
    use(weft::dropout(1_w)(x, weft::training));
#elif CASE == 0
    use(weft::dropout(0.9_w)(x, weft::training));
#endif
}

void keys_and_values_pair_up() {
#if CASE == 4
    // shows: "attend"
    // culprit: 7, 12]
    // culprit: 9, 5]
    use(attend(x, narrow, x));
#elif CASE == 0
    use(attend(x, narrow, narrow));
#endif
}

void a_mask_fits_the_keys() {
#if CASE == 5
    // shows: "attend"
    // culprit: 7, 12]
    // culprit: 9]
    use(attend(x, padding));
#elif CASE == 0
    use(attend(x, narrow, padding));
#endif
}

void self_attention_does_not_stream() {
#if CASE == 6
    // shows: "attend"
    // shows: a kv_cache
    use(weft::sequential(attend)(x, weft::streaming));
#elif CASE == 0
    use(attend(x, narrow, weft::streaming));
#endif
}

void query_heads_share_key_heads_evenly() {
#if CASE == 7
    // shows: as many query heads for each key head
    use(weft::grouped_query_attention<"grouped", 3, 2, 4>()(x));
#elif CASE == 0
    use(weft::grouped_query_attention<"grouped", 4, 2, 4>()(x));
#endif
}

void rotation_needs_pairs() {
#if CASE == 8
    // shows: even depth
    use(weft::rotary_embedding()(narrow));
#elif CASE == 0
    use(weft::rotary_embedding()(x));
#endif
}

void rotation_keeps_no_position() {
#if CASE == 9
    // shows: keeps no position
    use(weft::sequential(weft::rotary_embedding())(x, weft::streaming));
#elif CASE == 0
    use(weft::rotary_embedding()(x, 5_w));
#endif
}
