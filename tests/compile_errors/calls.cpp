// Mistakes that show only in a whole call or Session.

#include <array>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"pixels", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"labels", int, weft::dynamic>();
constexpr auto n = weft::placeholder<"number", int>();
constexpr auto count = weft::variable<"count", int>(0_w);
constexpr auto other = weft::variable<"other", int>(0_w);
constexpr auto increment = count.assign_add(1_w);
constexpr auto loss =
    weft::mean(weft::sparse_softmax_cross_entropy(weft::dense<"out", 10>()(x), y));
constexpr auto train = weft::adam().minimize(loss);

extern weft::Session<train, count, other> session;
extern const std::vector<float> floats;
extern const std::vector<int> ints;
extern const std::vector<std::tuple<std::vector<float>, std::vector<int>>> batches;

void a_needed_placeholder_is_fed() {
#if CASE == 1
    // shows: missing feed
    // culprit: labels
    auto [_, value] = session.run(train, loss, x = floats);
#elif CASE == 0
    session.run(train, loss, x = floats, y = ints);
#endif
}

void eval_needs_its_feeds_too() {
#if CASE == 2
    // shows: missing feed
    // shows: number
    weft::eval(n + 1_w);
#elif CASE == 0
    weft::eval(n + 1_w, n = 1);
#endif
}

void a_node_is_fed_once() {
#if CASE == 3
    // shows: fed twice
    // shows: number
    weft::eval(n, n = 1, n = 2);
#elif CASE == 0
    weft::eval(n, n = 1);
#endif
}

void a_feed_has_the_element_type() {
#if CASE == 4
    // shows: element type
    // shows: labels
    weft::eval(y, y = floats);
#elif CASE == 0
    weft::eval(y, y = ints);
#endif
}

void a_fraction_is_not_fed_to_an_integer() {
#if CASE == 5
    // shows: element type
    // shows: number
    // shows: double
    weft::eval(n, n = 2.7);
#elif CASE == 0
    weft::eval(n, n = 2);
#endif
}

void a_fed_tensor_has_the_shape() {
#if CASE == 6
    // shows: shape
    // shows: pixels
    // shows: 783
    // shows: 784
    weft::eval(x, x = weft::Tensor<float, 2, 783>());
#elif CASE == 0
    weft::eval(x, x = weft::Tensor<float, 2, 784>());
#endif
}

void a_pointer_is_no_feed() {
#if CASE == 7
    // shows: a feed is
    // shows: pixels
    weft::eval(x, x = floats.data());
#elif CASE == 0
    weft::eval(x, x = floats);
#endif
}

void a_value_is_no_fetch() {
#if CASE == 8
    // shows: placeholder = value
    weft::eval(x, floats);
#elif CASE == 0
    weft::eval(x, x = floats);
#endif
}

void a_run_time_size_comes_from_a_feed() {
    constexpr auto noise = weft::random_normal<"noise", float, weft::dynamic>();
#if CASE == 9
    // shows: run-time size
    // shows: batch
    session.run(noise);
#elif CASE == 0
    session.run(noise, y = ints);
#endif
}

void a_run_lists_an_effect_once() {
#if CASE == 10
    // shows: listed twice
    session.run(increment, increment);
#elif CASE == 0
    session.run(increment, count.assign_add<"again">(1_w));
#endif
}

void an_assign_is_ordered_with_other_writes() {
#if CASE == 11
    // shows: weft::after
    // shows: count
    session.run(increment, count.assign(5_w));
#elif CASE == 0
    session.run(weft::after(increment, count.assign(5_w)));
#endif
}

void two_assigns_are_ordered() {
#if CASE == 12
    // shows: weft::after
    // shows: count
    session.run(weft::group(count.assign(4_w), count.assign(5_w)));
#elif CASE == 0
    session.run(weft::after(count.assign(4_w), count.assign(5_w)));
#endif
}

void a_write_has_one_place() {
    constexpr auto first = other.assign_add(1_w);
    constexpr auto second = other.assign_add(2_w);
#if CASE == 13
    // shows: two different nodes
    // shows: count
    session.run(weft::after(first, increment), weft::after(second, increment));
#elif CASE == 0
    session.run(weft::after(weft::group(first, second), increment));
#endif
}

void a_call_declares_a_name_once() {
#if CASE == 14
    // shows: two ways
    // shows: number
    weft::eval(n, weft::placeholder<"number", float>(), n = 1);
#elif CASE == 0
    weft::eval(n, weft::placeholder<"number", int>(), n = 1);
#endif
}

void a_session_declares_a_name_once() {
#if CASE == 15
    // shows: two ways
    // shows: count
    const weft::Session<count, weft::variable<"count", int>(1_w)> opened;
#elif CASE == 0
    const weft::Session<count, weft::variable<"count", int>(0_w)> opened;
#endif
}

void a_call_agrees_with_its_session() {
#if CASE == 16
    // shows: two ways
    // shows: count
    session.run(weft::variable<"count", float>(0_w));
#elif CASE == 0
    session.run(weft::variable<"count", int>(0_w));
#endif
}

void a_session_owns_the_variables() {
#if CASE == 17
    // shows: roots
    // shows: stranger
    session.run(weft::variable<"stranger", int>(0_w));
#elif CASE == 0
    session.run(other);
#endif
}

void eval_has_no_variables() {
#if CASE == 18
    // shows: weft::Session
    // shows: count
    weft::eval(count + 1_w);
#elif CASE == 0
    session.run(count + 1_w);
#endif
}

void eval_draws_nothing() {
#if CASE == 19
    // shows: weft::Session
    // shows: dice
    weft::eval(weft::random_uniform<"dice", float>());
#elif CASE == 0
    session.run(weft::random_uniform<"dice", float>());
#endif
}

void an_initial_value_needs_no_feed() {
#if CASE == 20
    // shows: initial value
    // shows: number
    const weft::Session<weft::variable<"v", int>(n)> opened;
#elif CASE == 0
    const weft::Session<weft::variable<"v", int>(count)> opened;
#endif
}

void an_initial_value_comes_from_others() {
#if CASE == 21
    // shows: has none
    // shows: blank
    const weft::Session<weft::variable<"v", int>(weft::variable<"blank", int>())> opened;
#elif CASE == 0
    const weft::Session<weft::variable<"v", int>(weft::variable<"blank", int>(1_w))> opened;
#endif
}

void into_takes_a_writable_buffer() {
    std::vector<int> buffer(3);
#if CASE == 22
    // shows: into
    weft::eval(weft::into(y, ints), y = ints);
#elif CASE == 0
    weft::eval(weft::into(y, buffer), y = ints);
#endif
}

template <int Inputs>
void train_a_model() {
    constexpr auto hidden = weft::matmul(x, weft::variable<"w", float, Inputs, 16>(weft::ones));
    constexpr auto logits = weft::dense<"top", 10>()(weft::relu(hidden));
    constexpr auto error = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
    constexpr auto update = weft::adam().minimize(error);
    weft::Session<update> opened;
    opened.run(update, error, x = floats, y = ints);
}

void a_mistake_early_in_a_model_gives_one_error() {
#if CASE == 23
    // shows: matmul
    // shows: 783
    // shows: 784
    train_a_model<783>();
#elif CASE == 0
    train_a_model<784>();
#endif
}

void fetches_and_feeds_need_no_braces() {
#if CASE == 24
    // shows: without braces
    session.run({train, loss}, {x = floats, y = ints});
#elif CASE == 0
    session.run(train, loss, x = floats, y = ints);
#endif
}

void a_session_finds_no_variable_by_a_string() {
#if CASE == 25
    // shows: weft::variable_named
    static_cast<void>(session["out/bias"].read());
#elif CASE == 0
    static_cast<void>(session[weft::variable_named<"out/bias">(loss)].read());
#endif
}

void a_variable_is_set_with_assign() {
#if CASE == 26
    // shows: session[v].assign(value)
    session[count] = 3;
#elif CASE == 0
    session[count].assign(3);
#endif
}

void a_metric_has_a_name() {
#if CASE == 27
    // shows: weft::metrics
    weft::fit(session, train, weft::list(x, y), loss, batches, {.epochs = 2});
#elif CASE == 0
    weft::fit(session, train, weft::list(x, y), weft::metrics<"loss">(loss), batches,
              {.epochs = 2});
#endif
}
