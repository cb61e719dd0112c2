#pragma once

// Seeded random traffic on one Session. WEFT_SOAK multiplies the seeds.

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>
#include <random>
#include <stop_token>

#include "runtime/support.hpp"
#include "support/linearizability.hpp"
#include "support/soak.hpp"

namespace runtime_test {

/// A thread that makes random calls, and notes which numbers it put in and which it got out.
class Trader {
public:
    std::vector<int> sent;
    std::vector<int> received;
    int steps = 0;
    int refused = 0;

    Trader(Session& session, unsigned seed, int first_number)
        : session_(session), random_(seed), next_(first_number) {}

    void trade(int calls, const std::stop_token& cancelled) {
        for (int i = 0; i < calls; ++i) {
            try {
                call(weft::timeout(below(300) * 1us),
                     below(8) == 0 ? cancelled : std::stop_token{});
            } catch (const weft::DeadlineExceededError&) {
                ++refused;
            } catch (const weft::CancelledError&) {
                ++refused;
            } catch (const weft::OutOfRangeError&) {
                ++refused;
            }
        }
    }

private:
    int below(unsigned bound) { return static_cast<int>(random_() % bound); }

    void call(weft::Timeout limit, const std::stop_token& token) {
        const auto run = [&](const auto&... arguments) {
            return session_.run(arguments..., limit, token);
        };
        const auto receive = [&](const Ints& numbers) {
            received.insert(received.end(), numbers.begin(), numbers.end());
        };
        switch (below(12)) {
            case 0:
                return receive(session_[q].dequeue_many(1 + below(4), limit, token));
            case 1:
                return receive(session_[r].dequeue_up_to(1 + below(4), limit, token));
            case 2: {
                const auto [a, b, _] = run(reply, head, increment);
                ++steps;
                return receive({a, b});
            }
            case 3:
                return receive({run(outer.execute(head))});
            case 4:
                run(r.enqueue(head));
                return;
            case 5:
                run(q.enqueue(head), increment);
                ++steps;
                return;
            case 6:
                run(q.enqueue(head), r.enqueue(n + head * 0_w), n = ++next_);
                return sent.push_back(next_);
            case 7:
                next_ += 2;
                run(r.enqueue(n - 1_w), q.enqueue(n), increment, n = next_);
                ++steps;
                sent.insert(sent.end(), {next_ - 1, next_});
                return;
            default:
                return send(limit, token);
        }
    }

    void send(weft::Timeout limit, const std::stop_token& token) {
        std::vector<int> batch(static_cast<std::size_t>(1 + below(4)));
        for (int& number : batch) number = ++next_;
        try {
            below(3) == 0 ? session_[r].enqueue_many(batch, limit, token)
                          : session_[q].enqueue_many(batch, limit, token);
        } catch (const weft::PartialEnqueue& partial) {
            batch.resize(partial.enqueued);
        }
        sent.insert(sent.end(), batch.begin(), batch.end());
    }

    Session& session_;
    std::mt19937 random_;
    int next_;
};

TEST_CASE("under random timeouts, cancellations and closes, each element comes out once") {
    std::size_t traded = 0;
    int refused = 0;
    for (unsigned seed = 0; seed < 20U * static_cast<unsigned>(soak_factor()); ++seed) {
        CAPTURE(seed);
        Session session;
        session[q].set_capacity(1 + seed % 4);
        std::stop_source cancel;
        std::deque<Trader> traders;
        for (int t = 0; t < 5; ++t)
            traders.emplace_back(session, seed * 5 + static_cast<unsigned>(t), t * 1'000'000);
        {
            std::vector<std::jthread> threads;
            for (std::size_t t = 1; t < traders.size(); ++t)
                threads.emplace_back([&, t] { traders[t].trade(300, cancel.get_token()); });
            traders[0].trade(100, {});
            cancel.request_stop();
            traders[0].trade(100, {});
            seed % 2 == 0 ? session[q].close() : session[r].close(weft::drain);
        }

        std::vector<int> sent;
        std::vector<int> received;
        int steps = 0;
        for (const Trader& trader : traders) {
            sent.insert(sent.end(), trader.sent.begin(), trader.sent.end());
            received.insert(received.end(), trader.received.begin(), trader.received.end());
            steps += trader.steps;
            refused += trader.refused;
        }
        for (const Ints& left : {drained(session[q]), drained(session[r])})
            received.insert(received.end(), left.begin(), left.end());
        std::ranges::sort(sent);
        std::ranges::sort(received);
        REQUIRE(sent == received);
        REQUIRE(session[counter].read() == steps);
        traded += sent.size();
    }
    CHECK(traded > 1000);
    CHECK(refused > 100);
}

TEST_CASE("calls that each wait on two queues never hold what the other lacks") {
    Session session;
    session[q].set_capacity(1);
    session[r].set_capacity(1);
    const int rounds = 1000 * soak_factor();
    std::atomic<int> sum = 0;
    const auto repeatedly = [=](auto call) {
        return in_background([=] {
            for (int i = 0; i < rounds; ++i) call();
        });
    };
    for (auto& worker :
         std::array{repeatedly([&] { session.run(q.enqueue(1_w), r.enqueue(2_w), patiently); }),
                    repeatedly([&] { session.run(r.enqueue(2_w), q.enqueue(1_w), patiently); }),
                    repeatedly([&] { sum += session.run(head + reply, patiently); }),
                    repeatedly([&] { sum += session.run(reply + head, patiently); })}) {
        worker.get();
    }
    CHECK(sum == 6 * rounds);
}

struct Operation {
    int kind = 0;
    int argument = 0;
    int result = 0;
};

/// Records three threads that each make `call(kind, argument)` with random kinds.
History<Operation> random_history(unsigned seed, unsigned kinds, const auto& call) {
    HistoryRecorder<Operation> recorder(3);
    {
        std::vector<std::jthread> threads;
        threads.reserve(3);
        std::atomic<int> missing = 3;
        for (int t = 0; t < 3; ++t) {
            threads.emplace_back([&, t] {
                std::mt19937 random(seed * 3 + static_cast<unsigned>(t));
                for (--missing; missing > 0;) std::this_thread::yield();
                for (int i = 1; i <= 60; ++i) {
                    const auto kind = static_cast<int>(random() % kinds);
                    const int argument = 3 * i + t;
                    recorder.record(
                        t, [&] { return Operation{kind, argument, call(kind, argument)}; });
                }
            });
        }
        threads.clear();
    }
    return recorder.history();
}

struct TwoVariables {
    int a = 0;
    int b = 0;

    bool apply(const Operation& op) {
        const int seen = a * 1000 + b;
        if (op.kind == 0) a = op.argument;
        if (op.kind == 1) std::swap(a, b);
        if (op.kind == 2) b = a + 1;
        return op.result == seen;
    }

    auto operator<=>(const TwoVariables&) const = default;
};

TEST_CASE("concurrent histories of variables are linearizable") {
    constexpr auto both = counter * 1000_w + total;
    for (unsigned seed = 0; seed < 40U * static_cast<unsigned>(soak_factor()); ++seed) {
        Session session;
        const auto history = random_history(seed, 4, [&](int kind, int argument) {
            if (kind == 0) return std::get<0>(session.run(both, counter.assign(n), n = argument));
            if (kind == 1)
                return std::get<0>(session.run(both, counter.assign(total), total.assign(counter)));
            if (kind == 2) return std::get<0>(session.run(both, total.assign(counter + 1_w)));
            return session.run(both);
        });
        CAPTURE(seed);
        REQUIRE(is_linearizable(history, TwoVariables{}));
    }
}

/// A queue of capacity 2. A result of -1 is a call that found it full or empty.
struct TwoPlaces {
    std::vector<int> held;

    bool apply(const Operation& op) {
        if (op.kind == 2) return op.result == std::ssize(held);
        if (op.result == -1) return held.size() == (op.kind == 0 ? 2 : 0);
        if (op.kind == 0) {
            held.push_back(op.argument);
            return held.size() <= 2;
        }
        if (held.empty() || held.front() != op.result) return false;
        held.erase(held.begin());
        return true;
    }

    auto operator<=>(const TwoPlaces&) const = default;
};

TEST_CASE("concurrent histories of a FIFO queue are linearizable") {
    for (unsigned seed = 0; seed < 40U * static_cast<unsigned>(soak_factor()); ++seed) {
        Session session;
        const auto history = random_history(seed, 3, [&](int kind, int argument) {
            try {
                if (kind == 0) session[q].enqueue(argument, no_wait);
                if (kind == 1) return session[q].dequeue(no_wait);
                return kind == 2 ? session[q].size() : 0;
            } catch (const weft::DeadlineExceededError&) {
                return -1;
            }
        });
        CAPTURE(seed);
        REQUIRE(is_linearizable(history, TwoPlaces{}));
    }
}

}  // namespace runtime_test
