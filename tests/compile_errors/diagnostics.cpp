// What people write who come from NumPy, TensorFlow or PyTorch, as far as it needs no Session.

#include <vector>

#include <weft/frozen.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 3>();
constexpr auto labels = weft::placeholder<"labels", int, weft::dynamic>();
constexpr auto w = weft::variable<"w", float, 3>(0_w);
constexpr auto loss = weft::sum(x * w);

void use(const auto&...) {}

void an_axis_is_a_template_argument() {
#if CASE == 1
    // shows: angle brackets
    use(weft::sum(x, 1) + 1_w);
#elif CASE == 0
    use(weft::sum<1>(x) + 1_w);
#endif
}

void an_axis_cannot_be_left_out() {
#if CASE == 2
    // shows: angle brackets
    use(weft::argmax(x) == labels);
#elif CASE == 0
    use(weft::argmax<1>(x) == labels);
#endif
}

void sizes_are_template_arguments() {
#if CASE == 3
    // shows: angle brackets
    use(weft::reshape(x, {-1, 1}));
#elif CASE == 0
    use(weft::reshape<-1, 1>(x));
#endif
}

void max_takes_one_node() {
#if CASE == 4
    // shows: weft::maximum
    use(weft::max(x, 0_w));
#elif CASE == 0
    use(weft::maximum(x, 0_w));
#endif
}

void a_name_is_a_template_argument() {
#if CASE == 5
    // shows: the name comes first
    use(x + weft::placeholder<float, 3>("p"));
#elif CASE == 0
    use(x + weft::placeholder<"p", float, 3>());
#endif
}

void a_layer_has_a_name() {
#if CASE == 6
    // shows: the name comes first
    use(weft::dense<4>(weft::relu)(x));
#elif CASE == 0
    use(weft::dense<"hidden", 4>(weft::relu)(x));
#endif
}

void a_declaration_is_a_call() {
#if CASE == 7
    // shows: ends in parentheses
    use(x + weft::placeholder<"p", float, 3>);
#elif CASE == 0
    use(x + weft::placeholder<"p", float, 3>());
#endif
}

void initial_elements_are_literals() {
#if CASE == 8
    // shows: weft::constant
    use(x + weft::variable<"v", float, 3>({1, 2, 3}));
#elif CASE == 0
    use(x + weft::variable<"v", float, 3>(weft::constant<float>(1_w, 2_w, 3_w)));
#endif
}

void a_container_is_no_operand() {
#if CASE == 9
    // shows: x = value
    use(x * std::vector<float>(3));
#elif CASE == 0
    use(x * w);
#endif
}

void a_node_is_no_condition() {
#if CASE == 10
    // shows: weft::cond
    if (loss > 0_w) use(loss);
#elif CASE == 0
    use(weft::cond(loss > 0_w, loss, 0_w));
#endif
}

void a_node_has_no_subscript() {
#if CASE == 11
    // shows: weft::slice
    use(x[0]);
#elif CASE == 0
    use(weft::slice<0, 0, 1>(x));
#endif
}

void a_node_does_not_change() {
#if CASE == 12
    // shows: assign_add
    use(w += w);
#elif CASE == 0
    use(w.assign_add(w));
#endif
}

void a_variable_is_read_through_a_session() {
#if CASE == 13
    // shows: session[v].read()
    use(w.read());
#elif CASE == 0
    use(w);
#endif
}

void a_layer_is_made_and_then_applied() {
#if CASE == 14
    // shows: makes a layer
    use(weft::relu(weft::dense<"hidden", 4>(x)));
#elif CASE == 0
    use(weft::relu(weft::dense<"hidden", 4>()(x)));
#endif
}

void an_activation_is_an_object() {
#if CASE == 15
    // shows: without parentheses
    use(weft::sequential(weft::relu())(x));
#elif CASE == 0
    use(weft::sequential(weft::relu)(x));
#endif
}

void a_mode_is_no_bool() {
#if CASE == 16
    // shows: weft::training
    use(weft::sequential(weft::dropout(0.5_w))(x, true));
#elif CASE == 0
    use(weft::sequential(weft::dropout(0.5_w))(x, weft::training));
#endif
}

void logits_come_before_labels() {
#if CASE == 17
    // shows: logits first
    use(weft::sparse_softmax_cross_entropy(labels, x));
#elif CASE == 0
    use(weft::sparse_softmax_cross_entropy(x, labels));
#endif
}

void a_list_has_gradients() {
#if CASE == 18
    // shows: weft::gradients
    use(weft::gradient(loss, weft::list(x, w)));
#elif CASE == 0
    use(weft::gradients(loss, weft::list(x, w)));
#endif
}

void softmax_has_one_axis() {
#if CASE == 19
    // shows: takes no axis
    use(weft::softmax(x, 1));
#elif CASE == 0
    use(weft::softmax(x));
#endif
}

void a_window_has_two_sides() {
#if CASE == 20
    // shows: a height and a width
    use(weft::conv2d<"c", 8, 3>(weft::relu));
#elif CASE == 0
    use(weft::conv2d<"c", 8, 3, 3>(weft::relu));
#endif
}

void a_slice_has_sizes_for_bounds() {
    [[maybe_unused]] constexpr auto begin = weft::placeholder<"begin", int>();
#if CASE == 21
    // shows: bounds are sizes, not nodes
    use(weft::slice<1, begin, begin + 2_w>(x));
#elif CASE == 0
    use(weft::gather<1>(x, begin + weft::iota<2>()));
#endif
#if CASE == 22
    // shows: bounds are sizes, not nodes
    use(weft::slice<1>(x, begin, begin + 2_w));
#elif CASE == 0
    use(weft::slice<1, 0, 2>(x));
#endif
#if CASE == 23
    // shows: bounds are sizes, not nodes
    use(weft::slice<1, 0, begin>(x));
#elif CASE == 0
    use(weft::slice<1, 1>(x));
#endif
}
