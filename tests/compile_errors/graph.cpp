// Declarations, operands and writes.

#include <array>
#include <string>
#include <vector>

#include <weft/frozen.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto n = weft::placeholder<"n", int>();
constexpr auto v = weft::variable<"weights", float, 37>(0_w);
constexpr float six[] = {1, 2, 3, 4, 5, 6};

namespace {
struct LocalOp : weft::detail::Constant<1> {};
}  // namespace
struct SharedOp : weft::detail::Constant<1> {};

void use(auto) {}

void a_plain_number_is_no_operand() {
#if CASE == 1
    // shows: 1_w
    // shows: Add
    use(x + 1);
#elif CASE == 0
    use(x + 1_w);
#endif
}

void a_plain_number_on_the_left() {
#if CASE == 2
    // shows: 1_w
    // shows: Multiply
    use(0.5 * x);
#elif CASE == 0
    use(0.5_w * x);
#endif
}

void a_plain_number_is_not_written() {
#if CASE == 3
    // shows: 1_w
    // shows: weights
    use(v.assign_add(1));
#elif CASE == 0
    use(v.assign_add(1_w));
#endif
}

void a_plain_number_is_no_initial_value() {
#if CASE == 4
    // shows: 1_w
    // shows: count
    use(weft::variable<"count", int>(0));
#elif CASE == 0
    use(weft::variable<"count", int>(0_w));
#endif
}

void element_types_do_not_mix() {
#if CASE == 5
    // shows: weft::cast<T>
    // shows: float
    // shows: int
    use(x + n);
#elif CASE == 0
    use(x + weft::cast<float>(n));
#endif
}

void a_fraction_is_no_integer() {
#if CASE == 6
    // shows: fraction
    use(n * 0.5_w);
#elif CASE == 0
    use(n * 2_w);
#endif
}

void a_literal_must_fit() {
#if CASE == 7
    // shows: does not fit
    // shows: 300
    use(weft::cast<std::uint8_t>(n) + 300_w);
#elif CASE == 0
    use(weft::cast<std::uint8_t>(n) + 255_w);
#endif
}

void a_literal_is_decimal() {
#if CASE == 8
    // shows: decimal
    use(0x10_w);
#elif CASE == 0
    use(16_w);
#endif
}

void an_effect_has_no_value() {
#if CASE == 9
    // shows: weft::after
    use(weft::group(v) + n);
#elif CASE == 0
    use(weft::after(weft::group(v), n));
#endif
}

void a_node_is_not_assigned() {
    auto h = x;
#if CASE == 10
    // shows: weft::repeat<N>
    h = weft::relu(h);
#elif CASE == 0
    use(weft::relu(h));
#endif
}

void an_element_type_is_one_of_six() {
#if CASE == 11
    // shows: element type
    // shows: short
    use(weft::placeholder<"s", short>());
#elif CASE == 0
    use(weft::placeholder<"s", int>());
#endif
}

void a_size_is_not_negative() {
#if CASE == 12
    // shows: weft::dynamic
    // shows: -1
    use(weft::placeholder<"p", float, -1, 3>());
#elif CASE == 0
    use(weft::placeholder<"p", float, weft::dynamic, 3>());
#endif
}

void a_rank_is_at_most_six() {
#if CASE == 13
    // shows: at most 6
    use(weft::placeholder<"p", float, 1, 2, 3, 4, 5, 6, 7>());
#elif CASE == 0
    use(weft::placeholder<"p", float, 1, 2, 3, 4, 5, 6>());
#endif
}

void a_dim_has_a_plain_name() {
#if CASE == 14
    // shows: two words
    use(weft::dim<"two words">);
#elif CASE == 0
    use(weft::dim<"two_words">);
#endif
}

void a_variable_outlasts_the_batch() {
#if CASE == 15
    // shows: size of the batch
    // shows: grows
    use(weft::variable<"grows", float, weft::dynamic>(0_w));
#elif CASE == 0
    use(weft::variable<"grows", float, weft::dim<"width">>(0_w));
#endif
}

void an_initial_value_has_the_shape() {
#if CASE == 16
    // shows: initial value
    // shows: 37
    // shows: 38
    use(weft::variable<"copy", float, 38>(v));
#elif CASE == 0
    use(weft::variable<"copy", float, 37>(v));
#endif
}

void an_initial_value_has_no_effect() {
#if CASE == 17
    // shows: effect
    // shows: copy
    use(weft::variable<"copy", float, 37>(v.assign_add(1_w)));
#elif CASE == 0
    use(weft::variable<"copy", float, 37>(v + 1_w));
#endif
}

void a_write_does_not_broadcast() {
#if CASE == 18
    // shows: weights
    // shows: 37
    use(v.assign_add(weft::sum(v)));
#elif CASE == 0
    use(v.assign_add(v));
#endif
}

void a_group_lists_an_effect_once() {
#if CASE == 19
    // shows: listed twice
    // shows: AssignAdd
    use(weft::group(v.assign_add(1_w), v.assign_add(1_w)));
#elif CASE == 0
    use(weft::group(v.assign_add(1_w), v.assign_add<"again">(1_w)));
#endif
}

void a_table_has_its_arrays_length() {
#if CASE == 20
    // shows: table
    // shows: six
    use(weft::table<"t", six, 2, 4>());
#elif CASE == 0
    use(weft::table<"t", six, 2, 3>());
#endif
}

void a_constant_takes_literals() {
#if CASE == 21
    // shows: 1_w
    use(weft::constant<int>(0, 10));
#elif CASE == 0
    use(weft::constant<int>(0_w, 10_w));
#endif
}

void get_stays_in_the_list() {
#if CASE == 22
    // shows: get<i>
    use(weft::get<2>(weft::list(x, n)));
#elif CASE == 0
    use(weft::get<1>(weft::list(x, n)));
#endif
}

void a_variable_is_found_by_its_name() {
#if CASE == 23
    // shows: no variable
    // shows: wights
    use(weft::variable_named<"wights">(v * 2_w));
#elif CASE == 0
    use(weft::variable_named<"weights">(v * 2_w));
#endif
}

void assign_takes_lists_of_one_length() {
#if CASE == 24
    // shows: as many
    use(weft::assign(weft::list(v), weft::list(v, v)));
#elif CASE == 0
    use(weft::assign(weft::list(v), weft::list(v)));
#endif
}

void an_op_has_external_linkage() {
    use(LocalOp{});
#if CASE == 25
    // shows: external linkage
    // shows: LocalOp
    use(weft::detail::make_node<LocalOp, int, weft::Shape<>>());
#elif CASE == 0
    use(weft::detail::make_node<SharedOp, int, weft::Shape<>>());
#endif
}
