// The shape and type rules of ops, layers and optimizers.

#include <array>
#include <string>
#include <vector>

#include <weft/frozen.hpp>
#include <weft/nn/optimizers.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto series = weft::placeholder<"series", float, weft::dim<"time">, 784>();
constexpr auto w = weft::variable<"w", float, 783, 128>(0_w);
constexpr auto row = weft::variable<"row", float, 128>(0_w);
constexpr auto loss = weft::sum(w);

void use(auto) {}

void shapes_broadcast() {
#if CASE == 1
    // shows: Add
    // culprit: [batch, 784]
    // culprit: [128]
    use(x + row);
#elif CASE == 0
    use(w + row);
#endif
}

void run_time_sizes_with_two_names_differ() {
#if CASE == 2
    // shows: broadcast
    // shows: batch
    // shows: time
    use(x * series);
#elif CASE == 0
    use(series * series);
#endif
}

void maths_takes_reals() {
#if CASE == 3
    // shows: Exp
    // shows: float or double
    use(weft::exp(y));
#elif CASE == 0
    use(weft::exp(x));
#endif
}

void arithmetic_takes_no_bool() {
#if CASE == 4
    // shows: not bool
    use(weft::sum(y > 0_w));
#elif CASE == 0
    use(weft::sum(weft::cast<int>(y > 0_w)));
#endif
}

void logic_takes_bool() {
#if CASE == 5
    // shows: takes bool
    use(!y);
#elif CASE == 0
    use(!(y > 0_w));
#endif
}

void where_takes_a_condition() {
#if CASE == 6
    // shows: where
    // shows: condition
    use(weft::where(x, x, 0_w));
#elif CASE == 0
    use(weft::where(x > 0_w, x, 0_w));
#endif
}

void where_broadcasts() {
#if CASE == 7
    // shows: where
    // shows: 784
    // shows: 128
    use(weft::where(x > 0_w, row, 0_w));
#elif CASE == 0
    use(weft::where(w > 0_w, row, 0_w));
#endif
}

void cast_takes_an_element_type() {
#if CASE == 8
    // shows: cast
    // shows: char
    use(weft::cast<char>(x));
#elif CASE == 0
    use(weft::cast<int>(x));
#endif
}

void matmul_needs_equal_inner_sizes() {
#if CASE == 9
    // shows: matmul
    // culprit: [batch, 784]
    // culprit: [783, 128]
    use(weft::matmul(x, w));
#elif CASE == 0
    use(weft::matmul(w, row));
#endif
}

void matmul_takes_one_type() {
#if CASE == 10
    // shows: matmul
    // shows: element types
    use(weft::matmul(y, x));
#elif CASE == 0
    use(weft::matmul(weft::cast<float>(y), x));
#endif
}

void matmul_takes_no_scalar() {
#if CASE == 11
    // shows: matmul
    // shows: scalar
    use(weft::matmul(loss, w));
#elif CASE == 0
    use(loss * w);
#endif
}

void reshape_keeps_the_count() {
#if CASE == 12
    // shows: reshape
    // shows: 784
    // shows: 27
    use(weft::reshape<weft::dynamic, 27, 28>(x));
#elif CASE == 0
    use(weft::reshape<weft::dynamic, 28, 28>(x));
#endif
}

void transpose_lists_each_axis() {
#if CASE == 13
    // shows: transpose
    // shows: 783
    use(weft::transpose<0, 0>(w));
#elif CASE == 0
    use(weft::transpose<1, 0>(w));
#endif
}

void a_reduction_takes_real_axes() {
#if CASE == 14
    // shows: mean
    // shows: 784
    use(weft::mean<2>(x));
#elif CASE == 0
    use(weft::mean<1>(x));
#endif
}

void argmax_takes_a_real_axis() {
#if CASE == 15
    // shows: argmax
    // shows: no such axis
    use(weft::argmax<2>(x));
#elif CASE == 0
    use(weft::argmax<-1>(x));
#endif
}

void a_slice_stays_inside() {
#if CASE == 16
    // shows: slice
    // shows: 128
    // shows: 129
    use(weft::slice<0, 1, 129>(row));
#elif CASE == 0
    use(weft::slice<0, 1, 128>(row));
#endif
}

void concat_needs_equal_sizes() {
#if CASE == 17
    // shows: concat
    // shows: 784
    // shows: 128
    use(weft::concat<0>(x, w));
#elif CASE == 0
    use(weft::concat<0>(x, series));
#endif
}

void indices_are_integers() {
#if CASE == 18
    // shows: gather
    // shows: indices
    use(weft::gather(w, row));
#elif CASE == 0
    use(weft::gather(w, y));
#endif
}

void broadcast_to_only_stretches() {
#if CASE == 19
    // shows: broadcast_to
    // shows: 127
    // shows: 128
    use(weft::broadcast_to<4, 127>(row));
#elif CASE == 0
    use(weft::broadcast_to<4, 128>(row));
#endif
}

void labels_match_the_logits() {
#if CASE == 20
    // shows: sparse_softmax_cross_entropy
    // shows: time
    // shows: batch
    use(weft::sparse_softmax_cross_entropy(series, y));
#elif CASE == 0
    use(weft::sparse_softmax_cross_entropy(x, y));
#endif
}

void a_loss_does_not_broadcast() {
#if CASE == 21
    // shows: mean_squared_error
    // shows: one shape
    use(weft::mean_squared_error(weft::dense<"d", 1>()(x), weft::cast<float>(y)));
#elif CASE == 0
    use(weft::mean_squared_error(weft::sum<1>(x), weft::cast<float>(y)));
#endif
}

void random_nodes_are_real() {
#if CASE == 22
    // shows: random
    // shows: float or double
    use(weft::random_normal<"r", int, 3>());
#elif CASE == 0
    use(weft::random_uniform<"r", int, 3>(0_w, 6_w));
#endif
}

void dense_is_not_over_the_batch() {
#if CASE == 23
    // shows: dense
    // shows: top
    // shows: batch
    use(weft::dense<"top", 4>()(weft::transpose(x)));
#elif CASE == 0
    use(weft::dense<"top", 4>()(x));
#endif
}

void a_mismatch_inside_a_model() {
#if CASE == 24
    // shows: broadcast
    // shows: 784
    // shows: 64
    use(weft::sequential(weft::relu, weft::repeat<3>(weft::residual(weft::dense<"d", 64>())))(x));
#elif CASE == 0
    use(weft::sequential(weft::relu, weft::repeat<3>(weft::residual(weft::dense<"d", 784>())))(x));
#endif
}

void a_gradient_is_real() {
#if CASE == 25
    // shows: gradient
    use(weft::gradient(weft::sum(x), y));
#elif CASE == 0
    use(weft::gradient(weft::sum(x), x));
#endif
}

void a_rate_is_no_plain_number() {
#if CASE == 26
    // shows: 1_w
    use(weft::adam(0.001).minimize(loss));
#elif CASE == 0
    use(weft::adam(0.001_w).minimize(loss));
#endif
}

void a_rate_is_a_scalar() {
#if CASE == 27
    // shows: hyper-parameter
    // shows: 128
    use(weft::sgd(row).minimize(loss));
#elif CASE == 0
    use(weft::sgd(weft::mean(row)).minimize(loss));
#endif
}

void minimize_needs_a_variable() {
#if CASE == 28
    // shows: nothing to train
    use(weft::sgd().minimize(weft::stop_gradient(loss)));
#elif CASE == 0
    use(weft::sgd().minimize(loss));
#endif
}

void gradients_match_their_variables() {
#if CASE == 29
    // shows: apply_gradients
    // shows: 783
    use(weft::sgd().apply_gradients(weft::list(row), weft::list(w)));
#elif CASE == 0
    use(weft::sgd().apply_gradients(weft::list(row), weft::list(row)));
#endif
}

void a_ranking_needs_enough_elements() {
#if CASE == 30
    // shows: k or more elements
    // shows: 128
    use(weft::arg_top_k<129>(row));
#elif CASE == 0
    use(weft::arg_top_k<128>(row));
#endif
}

void gather_along_needs_indices_for_each_line() {
#if CASE == 31
    // shows: gather_along
    // shows: 784
    use(weft::gather_along<0>(x, weft::expand_dims<1>(y)));
#elif CASE == 0
    use(weft::gather_along<1>(x, weft::expand_dims<1>(y)));
#endif
}

void scatter_needs_a_row_for_each_index() {
#if CASE == 32
    // shows: one row of its operand
    // culprit: [783, 128]
    use(weft::scatter(w, y, row));
#elif CASE == 0
    use(weft::scatter(w, 3_w, row));
#endif
}

void positions_fit_their_type() {
#if CASE == 33
    // shows: does not fit its type
    use(weft::iota<257, std::uint8_t>());
#elif CASE == 0
    use(weft::iota<256, std::uint8_t>());
#endif
}

void extents_fit_an_int() {
#if CASE == 34
    // shows: does not fit an int
    use(weft::extent<0>(weft::placeholder<"long", bool, 0x8000'0000LL>()));
#elif CASE == 0
    use(weft::extent<0>(weft::placeholder<"long", bool, 0x7fff'ffff>()));
#endif
}

void an_integer_product_takes_bytes() {
    constexpr auto bytes = weft::placeholder<"bytes", std::int8_t, 4, 4>();
#if CASE == 35
    // shows: takes int8_t or uint8_t
    use(weft::integer_matmul(weft::cast<int>(bytes), bytes));
#elif CASE == 0
    use(weft::integer_matmul(bytes, bytes));
#endif
}

constexpr auto heads = weft::placeholder<"heads", float, 1, 7, 2, 8>();

void attention_takes_a_value_for_each_key() {
#if CASE == 36
    // shows: as many keys as values
    // culprit: [1, 6, 2, 8]
    use(weft::attention(heads, heads, weft::slice<1, 1>(heads)));
#elif CASE == 0
    use(weft::attention(weft::slice<1, 1>(heads), heads, heads));
#endif
}

void a_dynamic_slice_has_one_start() {
#if CASE == 37
    // shows: starts at an integer scalar
    use(weft::dynamic_slice<1, 2>(heads, y));
#elif CASE == 0
    use(weft::dynamic_slice<1, 2>(heads, 1_w));
#endif
}

void an_updated_slice_keeps_the_other_sizes() {
#if CASE == 38
    // shows: every axis but the sliced one
    use(weft::dynamic_update_slice<2>(heads, weft::slice<1, 1>(heads), 0_w));
#elif CASE == 0
    use(weft::dynamic_update_slice<1>(heads, weft::slice<1, 1>(heads), 0_w));
#endif
}
