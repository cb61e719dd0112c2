#pragma once

// Critical sections in a Session. L1 to L8 name TensorFlow's cases.

#include <stdexcept>

#include "runtime/support.hpp"

namespace runtime_test {

TEST_CASE("graphs and callables exclude each other, in any order of nesting (L2, L7, L8)") {
    Session session;
    const auto add_one = session[inner].wrap([&] {
        const int seen = session[counter].read();
        std::this_thread::yield();
        return session[counter].assign(seen + 1);
    });
    const auto repeatedly = [](const auto& call) {
        return in_background([=] {
            for (int i = 0; i < 1000; ++i) call();
        });
    };
    for (auto& worker :
         std::array{repeatedly(add_one), repeatedly(add_one),
                    repeatedly([&] { session.run(outer.execute(inner.execute(increment))); }),
                    repeatedly([&] { session.run(inner.execute(outer.execute(increment))); })}) {
        worker.get();
    }
    CHECK(session[counter].read() == 4000);
}

TEST_CASE("an error frees a section, and re-entry is one (L3, L4)") {
    Session session;
    const auto divide = [&](int divisor) {
        return session.run(outer.execute(increment / n), n = divisor);
    };
    CHECK_THROWS_AS(divide(0), weft::InvalidArgumentError);
    CHECK_THROWS_AS(session[outer].execute([] { throw std::domain_error("no"); }),
                    std::domain_error);
    CHECK_THROWS_MATCHES(session[outer].execute([&] { divide(1); }), weft::FailedPreconditionError,
                         MessageContains("'outer'"));
    CHECK(in_background([&] { return divide(1); }).get() == 1);
}

TEST_CASE("a section is held across a wait inside it, and guards only its own callers (L6)") {
    Session session;
    auto holder = in_background(
        [&] { return session.run(outer.execute(weft::after(increment, total.assign(head)))); });
    await_waiters(session[q], 1, 0);

    session[r].enqueue(3);
    CHECK_THROWS_MATCHES(session.run(reply, outer.execute(total + reply), weft::timeout(1ms)),
                         weft::DeadlineExceededError, MessageContains("critical section 'outer'"));
    CHECK(session[r].size() == 1);
    CHECK(session.run(increment) == 2);
    CHECK(session[inner].execute([] { return 5; }) == 5);

    session[q].enqueue(7);
    CHECK(holder.get() == 7);
    CHECK(session[outer].execute([] { return true; }, no_wait));
}

TEST_CASE("a section is free during a wait outside it") {
    Session session;
    auto call = in_background([&] {
        return session.run(weft::after(outer.execute(r.enqueue(increment)), head),
                           outer.execute(total.assign(head)), head);
    });
    await_waiters(session[q], 1, 0);
    CHECK(session[r].dequeue() == 1);
    session[outer].execute([&] { session[q].enqueue(4); }, patiently);
    CHECK(call.get() == std::tuple(4, 4, 4));
}

TEST_CASE("a section keeps a step and its enqueue together") {
    Session session;
    const auto produce = [&] {
        for (int i = 0; i < 200; ++i) session.run(outer.execute(q.enqueue(increment)));
    };
    const std::array producers{in_background(produce), in_background(produce)};
    CHECK(std::ranges::is_sorted(session[q].dequeue_many(400)));
}

}  // namespace runtime_test
