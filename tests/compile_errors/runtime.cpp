// Mistakes with queues, runners, critical sections and fit.

#include <utility>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto q = weft::fifo_queue<"jobs", 2, int>();
constexpr auto pairs = weft::fifo_queue<"pairs", 2, weft::Tensor<float, 3>, int>();
constexpr auto section = weft::critical_section<"ledger">();
constexpr auto count = weft::variable<"count", int>(0_w);
constexpr auto increment = count.assign_add(1_w);
constexpr auto n = weft::placeholder<"number", int>();
constexpr auto fed_runner = weft::queue_runner(q, q.enqueue(n));

extern weft::Session<fed_runner, section, count> session;
extern weft::Coordinator coord;

void a_capacity_is_not_zero() {
#if CASE == 1
    // shows: capacity is positive
    // shows: empty
    [[maybe_unused]] auto queue = weft::fifo_queue<"empty", 0, int>();
#elif CASE == 0
    [[maybe_unused]] auto queue = weft::fifo_queue<"empty", weft::unbounded, int>();
#endif
}

void a_floor_is_below_the_capacity() {
#if CASE == 2
    // shows: min_after_dequeue
    // shows: mixed
    [[maybe_unused]] auto queue = weft::random_shuffle_queue<"mixed", 4, 4, int>();
#elif CASE == 0
    [[maybe_unused]] auto queue = weft::random_shuffle_queue<"mixed", 4, 3, int>();
#endif
}

void a_component_is_an_element_or_a_tensor() {
#if CASE == 3
    // shows: element type or a weft::Tensor
    [[maybe_unused]] auto queue = weft::fifo_queue<"lists", 4, std::vector<int>>();
#elif CASE == 0
    [[maybe_unused]] auto queue = weft::fifo_queue<"lists", 4, weft::Tensor<int, 2>>();
#endif
}

void an_enqueue_has_every_component() {
#if CASE == 4
    // shows: one value for each component
    // shows: pairs
    [[maybe_unused]] auto put = pairs.enqueue(1_w);
#elif CASE == 0
    [[maybe_unused]] auto put = pairs.enqueue(weft::constant<float>(1_w, 2_w, 3_w), 1_w);
#endif
}

void an_enqueue_has_their_shapes() {
#if CASE == 5
    // shows: components' shapes
    // shows: pairs
    [[maybe_unused]] auto put = pairs.enqueue(weft::constant<float>(1_w, 2_w), 1_w);
#elif CASE == 0
    [[maybe_unused]] auto put = pairs.enqueue(weft::constant<float>(1_w, 2_w, 3_w), n);
#endif
}

void an_enqueue_has_their_types() {
#if CASE == 6
    // shows: weft::cast
    // shows: jobs
    [[maybe_unused]] auto put = q.enqueue(weft::cast<float>(n));
#elif CASE == 0
    [[maybe_unused]] auto put = q.enqueue(n);
#endif
}

void run_time_sizes_batch_only_with_padding() {
#if CASE == 7
    // shows: padding_fifo_queue
    // shows: texts
    constexpr auto texts = weft::fifo_queue<"texts", 4, weft::Tensor<int, weft::dim<"time">>>();
    [[maybe_unused]] auto batch = texts.dequeue_many<"batch", 2>();
#elif CASE == 0
    constexpr auto texts =
        weft::padding_fifo_queue<"texts", 4, weft::Tensor<int, weft::dim<"time">>>();
    [[maybe_unused]] auto batch = texts.dequeue_many<"batch", 2>();
#endif
}

void a_queue_is_not_fetched() {
#if CASE == 8
    // shows: nothing to run
    // shows: jobs
    session.run(q);
#elif CASE == 0
    session.run(q.size());
#endif
}

void a_queue_is_among_the_roots() {
#if CASE == 9
    // shows: does not own this queue
    // shows: pairs
    session.run(pairs.size());
#elif CASE == 0
    session.run(q.size());
#endif
}

void a_queue_needs_a_session() {
#if CASE == 10
    // shows: Session
    weft::eval(q.size());
#elif CASE == 0
    session.run(q.size());
#endif
}

void a_dequeue_is_listed_once() {
#if CASE == 11
    // shows: twice
    session.run(q.dequeue<"first">(), q.dequeue<"first">());
#elif CASE == 0
    session.run(q.dequeue<"first">(), q.dequeue<"second">());
#endif
}

void a_section_is_not_entered_from_inside() {
#if CASE == 12
    // shows: inside itself
    // shows: ledger
    [[maybe_unused]] auto nested = section.execute(section.execute(increment));
#elif CASE == 0
    [[maybe_unused]] auto nested =
        weft::critical_section<"outer">().execute(section.execute(increment));
#endif
}

void a_write_is_inside_or_outside_a_section() {
#if CASE == 13
    // shows: inside and outside
    // shows: count
    session.run(section.execute(increment), increment * 2_w);
#elif CASE == 0
    session.run(section.execute(increment) * 2_w);
#endif
}

void a_runner_fills_its_queue() {
#if CASE == 14
    // shows: must enqueue
    // shows: jobs
    [[maybe_unused]] auto runner = weft::queue_runner(q, increment);
#elif CASE == 0
    [[maybe_unused]] auto runner = weft::queue_runner(q, q.enqueue(increment));
#endif
}

void a_runner_gets_its_feeds() {
#if CASE == 15
    // shows: missing feed
    // shows: number
    session.start_queue_runners(coord);
#elif CASE == 0
    session.start_queue_runners(coord, fed_runner.from(std::vector{1, 2}, n));
#endif
}

void a_runner_feeds_every_component() {
#if CASE == 16
    // shows: each component
    session.start_queue_runners(coord, fed_runner.from(std::vector{std::pair(1, 2)}, n));
#elif CASE == 0
    session.start_queue_runners(coord, fed_runner.from(std::vector{1, 2}, n));
#endif
}

void a_metric_is_a_scalar() {
#if CASE == 17
    // shows: scalar node
    [[maybe_unused]] auto named = weft::metrics<"sizes">(weft::iota<3>());
#elif CASE == 0
    [[maybe_unused]] auto named = weft::metrics<"size">(weft::mean(weft::iota<3>()));
#endif
}

void each_metric_has_a_name() {
#if CASE == 18
    // shows: one node for each name
    [[maybe_unused]] auto named = weft::metrics<"number">(n, count);
#elif CASE == 0
    [[maybe_unused]] auto named = weft::metrics<"number", "count">(n, count);
#endif
}

void fit_feeds_every_component() {
#if CASE == 19
    // shows: one placeholder for each component
    const std::vector pairs_of_numbers{std::pair(1, 2)};
    weft::fit(session, increment, n, weft::metrics<"n">(n), pairs_of_numbers, pairs_of_numbers);
#elif CASE == 0
    weft::fit(session, increment, n, weft::metrics<"n">(n), std::vector{1, 2});
#endif
}
