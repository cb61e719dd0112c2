// Mistakes in branches and loops.

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto n = weft::placeholder<"number", int>();
constexpr auto x = weft::placeholder<"x", float>();
constexpr auto numbers = weft::placeholder<"numbers", int, weft::dynamic>();
constexpr auto count = weft::variable<"count", int>(0_w);
constexpr auto increment = count.assign_add(1_w);
constexpr auto head = weft::fifo_queue<"jobs", 2, int>().dequeue<"head">();
constexpr auto is_small = [](auto i) { return i < 5_w; };
constexpr auto counting = [](auto) { return increment; };

extern weft::Session<count, head> session;

void a_condition_is_one_bool() {
#if CASE == 1
    // shows: one bool
    [[maybe_unused]] auto chosen = weft::cond(numbers > 0_w, n, 0_w);
#elif CASE == 0
    [[maybe_unused]] auto chosen = weft::cond(weft::any(numbers > 0_w), n, 0_w);
#endif
}

void branches_have_one_shape() {
#if CASE == 2
    // shows: one shape
    // shows: batch
    [[maybe_unused]] auto chosen = weft::cond(n > 0_w, numbers, n);
#elif CASE == 0
    [[maybe_unused]] auto chosen = weft::cond(n > 0_w, numbers, 0_w);
#endif
}

void a_write_is_inside_or_outside_a_branch() {
#if CASE == 3
    // shows: inside and outside a branch
    // shows: count
    session.run(weft::cond(n > 0_w, increment), increment, n = 1);
#elif CASE == 0
    session.run(weft::cond(n > 0_w, increment), count, n = 1);
#endif
}

void a_write_is_inside_or_outside_a_loop() {
#if CASE == 4
    // shows: another write
    // shows: count
    session.run(weft::while_loop(is_small, counting, 0_w), increment);
#elif CASE == 0
    session.run(weft::while_loop(is_small, counting, 0_w));
#endif
}

void a_dequeue_is_not_in_the_branches_of_two_conditions() {
#if CASE == 5
    // shows: in several branches
    // shows: jobs
    session.run(weft::cond(count > 0_w, head, 0_w), weft::cond(count > 1_w, head, 0_w));
#elif CASE == 0
    session.run(weft::cond(count > 0_w, head, 0_w));
#endif
}

void a_dequeue_is_not_only_in_a_loop() {
#if CASE == 6
    // shows: inside a loop
    // shows: jobs
    session.run(weft::while_loop(is_small, [](auto i) { return i + head; }, 0_w));
#elif CASE == 0
    session.run(weft::while_loop(is_small, [](auto i) { return i + head; }, head));
#endif
}

void a_body_keeps_its_carries_alike() {
#if CASE == 7
    // shows: as many values as it carries
    [[maybe_unused]] auto last =
        weft::while_loop(is_small, [](auto i) { return i + numbers; }, 0_w);
#elif CASE == 0
    [[maybe_unused]] auto last = weft::while_loop(is_small, [](auto i) { return i + n; }, 0_w);
#endif
}

void a_loop_that_writes_has_no_gradient() {
#if CASE == 8
    // shows: no gradient
    [[maybe_unused]] auto slope = weft::gradient(
        weft::while_loop(is_small, [](auto v) { return weft::after(increment, v * x); }, x), x);
#elif CASE == 0
    [[maybe_unused]] auto slope =
        weft::gradient(weft::while_loop(is_small, [](auto v) { return v * x; }, x), x);
#endif
}
