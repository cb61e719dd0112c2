#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "support/files.hpp"

namespace fit_test {

using namespace weft::literals;
using Ending = weft::History::Ending;
using Reals = weft::Tensor<double, weft::dynamic>;
using Batches = std::vector<std::pair<std::vector<double>, std::vector<double>>>;

constexpr auto x = weft::placeholder<"x", double, weft::dynamic>();
constexpr auto y = weft::placeholder<"y", double, weft::dynamic>();
constexpr auto inputs = weft::list(x, y);
constexpr auto w = weft::variable<"w", double>(0_w);
constexpr auto jitter = weft::variable<"jitter", double>(0_w, weft::untrainable);
constexpr auto noise = jitter * weft::random_normal<"noise", double>();
constexpr auto loss = weft::mean_squared_error(w * x + noise, y);
constexpr auto train = weft::sgd(0.01_w, 0.5_w).minimize(loss);
constexpr auto metrics = weft::metrics<"loss", "w">(loss, w * 1_w)
                             .evaluated_as(weft::mean_squared_error(w * x, y), w * 1_w);
using Session = weft::Session<train>;

/// y = 2x, in batches of unequal size.
inline const Batches doubling{{{1, 2, 3}, {2, 4, 6}}, {{}, {}}, {{4}, {8}}};

/// The same model and optimizer, by hand.
struct ByHand {
    double weight = 0;
    double momentum = 0;

    double epoch(const Batches& batches) {
        double squares = 0;
        double rows = 0;
        for (const auto& [xs, ys] : batches) {
            double gradient = 0;
            for (std::size_t i = 0; i < xs.size(); ++i, ++rows) {
                const double error = weight * xs[i] - ys[i];
                squares += error * error;
                gradient += 2 * error * xs[i] / static_cast<double>(xs.size());
            }
            momentum = 0.5 * momentum - 0.01 * gradient;
            weight += momentum;
        }
        return squares / rows;
    }
};

inline bool is_close(double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(b); }

TEST_CASE("fit steps as a plain loop does, and weighs each batch by its rows") {
    Session session;
    const Batches held_out{{{1}, {0}}, {{1, 1, 1}, {3, 3, 3}}};
    std::vector<weft::Epoch> seen;
    const weft::History history =
        weft::fit(session, train, inputs, metrics, doubling, held_out,
                  {.epochs = 3, .quiet = true, .on_epoch = [&](auto& e) { seen.push_back(e); }});

    REQUIRE(history.epochs.size() == 3);
    ByHand model;
    for (const weft::Epoch& epoch : history.epochs) {
        CHECK(is_close(epoch.training["loss"], model.epoch(doubling)));
        const double v = model.weight;
        CHECK(is_close(epoch.validation["loss"], (v * v + 3 * (v - 3) * (v - 3)) / 4));
    }
    CHECK(is_close(session[w].read(), model.weight));
    CHECK(seen == history.epochs);
    CHECK(history.ending == Ending::all_epochs);
    CHECK(weft::evaluate(session, inputs, metrics, held_out) == history.epochs[2].validation);
    CHECK_THROWS_MATCHES(history.epochs[0].training["lost"], weft::NotFoundError,
                         MessageContains("'lost'") && MessageContains("'loss', 'w'"));
}

TEST_CASE("fit stops early, and can go back to the best epoch") {
    // On its way from 0 to 2, the weight passes the 1.2 that this data wants.
    const Batches held_out{{{1}, {1.2}}};
    ByHand model;
    std::vector<double> weights;
    std::size_t best = 0;
    for (std::size_t epoch = 0; epoch < 9; ++epoch) {
        model.epoch(doubling);
        weights.push_back(model.weight);
        if (std::abs(model.weight - 1.2) < std::abs(weights[best] - 1.2)) best = epoch;
    }

    Session session;
    const Folder folder;
    weft::FitOptions options{.epochs = 50, .patience = 2, .restore_best = true, .quiet = true};
    SECTION("kept in memory") {}
    SECTION("kept in a file") { options.checkpoints = folder.path(); }
    const auto history = weft::fit(session, train, inputs, metrics, doubling, held_out, options);
    CHECK(history.ending == Ending::no_improvement);
    CHECK(history.best_epoch == best + 1);
    CHECK(history.epochs.size() == best + 3);
    CHECK(is_close(session[w].read(), weights[best]));
}

TEST_CASE("fit can watch for a rise of some size, in any metric") {
    Session session;
    const auto history = weft::fit(session, train, inputs, metrics, doubling,
                                   {.epochs = 50,
                                    .patience = 1,
                                    .monitor = "w",
                                    .higher_is_better = true,
                                    .min_improvement = 0.2,
                                    .quiet = true});
    REQUIRE(history.best_epoch >= 2);
    const auto rise = [&](std::size_t epoch) {
        return history.epochs.at(epoch - 1).training["w"] - history.epochs[epoch - 2].training["w"];
    };
    CHECK(rise(history.best_epoch) > 0.2);
    CHECK(rise(history.best_epoch + 1) <= 0.2);
}

/// Seven shuffled examples in four batches. `on_batch` sees each as the loop takes it.
inline auto shuffled(const std::function<void()>& on_batch) {
    return weft::data::from_tensor_slices(Reals{1, 2, 3, 4, 5, 6, 7}, Reals{2, 5, 6, 7, 9, 13, 14})
        .shuffle(7)
        .batch(2)
        .map([&on_batch](const Reals& xs, const Reals& ys) {
            on_batch();
            return std::tuple(xs, ys);
        });
}

TEST_CASE("wherever fit is cut short, resuming gives the same bits and history") {
    const std::int64_t steps_per_epoch = GENERATE(0, 3);
    const auto run = [&](Session& session, const std::filesystem::path& folder,
                         const std::stop_token& stop, const std::function<void()>& on_batch) {
        session[jitter].assign(0.1);
        return weft::fit(session, train, inputs, metrics, shuffled(on_batch), doubling,
                         {.epochs = 3,
                          .steps_per_epoch = steps_per_epoch,
                          .checkpoints = folder,
                          .checkpoint_every = folder.empty() ? 0 : 2,
                          .keep = 1,
                          .quiet = true,
                          .stop = stop});
    };
    Session whole;
    const weft::History expected = run(whole, {}, {}, [] {});

    for (int cut = 1; cut <= 8; ++cut) {
        CAPTURE(steps_per_epoch, cut);
        const Folder folder;
        Session first;
        std::stop_source stop;
        int batches = 0;
        if (cut % 3 == 0) {
            const auto fail = [&] {
                if (++batches == cut) throw weft::DataLossError("as if the process were killed");
            };
            CHECK_THROWS_AS(run(first, folder.path(), {}, fail), weft::DataLossError);
        } else {
            const auto interrupt = [&] {
                if (++batches == cut) stop.request_stop();
            };
            CHECK(run(first, folder.path(), stop.get_token(), interrupt).ending ==
                  Ending::stop_requested);
        }
        Session second{{.seed = 99}};
        CHECK(run(second, folder.path(), {}, [] {}) == expected);
        CHECK(second[w].read() == whole[w].read());
    }
}

TEST_CASE("fit resumes from the checkpoint before a damaged one") {
    const Folder folder;
    const auto run = [&](int epochs) {
        Session session;
        weft::fit(session, train, inputs, metrics, doubling,
                  {.epochs = epochs, .checkpoints = folder.path(), .keep = 2, .quiet = true});
        return session[w].read();
    };
    run(2);
    write_file(folder / "checkpoint-2.safetensors", "damaged");
    ByHand model;
    for (int epoch = 0; epoch < 5; ++epoch) model.epoch(doubling);
    CHECK(is_close(run(5), model.weight));
    CHECK(read_file(folder / "checkpoint-2.safetensors") == "damaged");
}

namespace stream {

constexpr auto total = weft::variable<"total", double>(0_w, weft::untrainable, weft::unsaved);
constexpr auto step = weft::group(total.assign_add(weft::sum(x)), w.assign_add(total));
constexpr auto weight = weft::metrics<"w">(w * 1_w);

TEST_CASE("fit resumes the state of streams, which no other restore touches") {
    const Folder folder;
    const std::vector<std::vector<double>> data{{1}, {2}};
    weft::FitOptions options{.checkpoints = folder.path(), .quiet = true};
    weft::Session<step> first;
    weft::fit(first, step, x, weight, data, options);

    weft::Session<step> second;
    weft::CheckpointDirectory(folder.path()).restore_latest(second);
    CHECK(second[total].read() == 0);
    CHECK(weft::Frozen<1, w * 1_w>().load(read_file(folder / "best.safetensors")).ok());

    // The totals before each step are 0, 1, 3 and 4.
    options.epochs = 2;
    weft::fit(second, step, x, weight, data, options);
    CHECK(second[total].read() == 6);
    CHECK(second[w].read() == 8);

    options.restore_best = true;
    weft::fit(second, step, x, weight, data, options);
    CHECK(second[total].read() == 3);
}

TEST_CASE("fit can stop before its step has given an unsaved variable a value") {
    constexpr auto keep_last = weft::variable<"last", double>(weft::unsaved).assign(weft::sum(x));
    const Folder folder;
    const std::stop_source stop;
    stop.request_stop();
    weft::Session<keep_last, w> session;
    CHECK(weft::fit(session, keep_last, inputs, weight, doubling,
                    {.checkpoints = folder.path(), .quiet = true, .stop = stop.get_token()})
              .ending == Ending::stop_requested);
}

}  // namespace stream

TEST_CASE("fit stops at what is not finite, and keeps its last good checkpoint") {
    const Folder folder;
    weft::FitOptions options{
        .checkpoints = folder.path(), .checkpoint_every = 1, .keep = 1, .quiet = true};
    Session session;
    weft::fit(session, train, inputs, metrics, doubling, options);
    const double good = session[w].read();
    options.epochs = 2;

    // The first overflows the loss, and the second only its gradient.
    const auto [batch, culprit] = GENERATE_COPY(table<Batches, std::string>(
        {{{{{1}, {1e200}}}, "step 4, where the loss"},
         {{{{2e154}, {2e154 * good + 1e154}}}, "step 4, where the variable 'w'"}}));
    CHECK_THROWS_WITH(weft::fit(session, train, inputs, metrics, batch, options),
                      Catch::Contains(culprit));
    weft::CheckpointDirectory(folder.path()).restore_latest(session);
    CHECK(session[w].read() == good);

    options.check_finite = false;
    CHECK(weft::fit(session, train, inputs, metrics, batch, options).epochs.size() == 2);
}

TEST_CASE("an epoch whose metric is NaN is never the best") {
    const double nan = weft::detail::quiet_nan<double>();
    const bool is_first = GENERATE(true, false);
    Batches data{{{1}, {is_first ? nan : 1}}};
    weft::Session<w> session;
    const auto history =
        weft::fit(session, weft::group(), inputs, weft::metrics<"y">(weft::mean(y)), data,
                  {.epochs = 2, .quiet = true, .on_epoch = [&](auto&) {
                       data[0].second[0] = is_first ? 1 : nan;
                   }});
    CHECK(history.best_epoch == (is_first ? 2U : 1U));
}

TEST_CASE("fit resumes from the metadata that its first release wrote") {
    // 1.0, 2.0 and 4.0 as bits: one epoch done, and two batches of the next.
    const std::string one = " 4607182418800017408";
    const std::string two = " 4611686018427387904";
    const std::string four = " 4616189618054758400";
    const Folder folder;
    Session session;
    session[w].assign(2.0);
    weft::CheckpointDirectory(folder.path())
        .save(session,
              {.metadata = {{"fit.metrics", R"(metrics "loss" "w")"},
                            {"fit.state", "5 2 1 2" + one + four + two + " 1" + four + one}}});
    const weft::FitOptions options{.epochs = 2, .checkpoints = folder.path(), .quiet = true};
    CHECK_THROWS_MATCHES(weft::fit(session, train, inputs, metrics, doubling, doubling, options),
                         weft::FailedPreconditionError, MessageContains("and validation"));
    CHECK_THROWS_MATCHES(weft::fit(session, train, inputs, metrics, Batches(1), options),
                         weft::FailedPreconditionError, MessageContains("has only 1"));

    const auto history = weft::fit(session, train, inputs, metrics, doubling, options);
    REQUIRE(history.epochs.size() == 2);
    CHECK(history.epochs[0].training.values() == std::vector{4.0, 1.0});
    CHECK(history.epochs[1].training.values() == std::vector{2.0, 2.0});
}

TEST_CASE("fit logs each epoch, and batches if asked") {
    const Folder folder;
    Session session;
    weft::fit(session, train, inputs, metrics, doubling, doubling,
              {.epochs = 2, .logs = folder.path(), .log_every = 2, .quiet = true});
    const auto count = [&](const char* part, const std::string& tag) {
        const std::string events = read_file(*std::filesystem::directory_iterator(folder / part));
        int found = 0;
        for (auto at = events.find(tag); at != std::string::npos; at = events.find(tag, at + 1))
            ++found;
        return found;
    };
    CHECK(count("train", "batch/loss") == 3);
    CHECK(count("train", "loss") == 3 + 2);
    CHECK(count("validation", "loss") == 2);
}

TEST_CASE("fit refuses bad options and empty data before any step") {
    Session session;
    const auto refuses = [&](const Batches& data, const weft::FitOptions& options,
                             const char* why) {
        CHECK_THROWS_MATCHES(weft::fit(session, train, inputs, metrics, data, options),
                             weft::InvalidArgumentError, MessageContains(why));
    };
    refuses(doubling, {.epochs = -1}, "epochs");
    refuses(doubling, {.monitor = "accuracy"}, "'accuracy'");
    refuses(doubling, {.checkpoint_every = 5}, "needs a directory");
    refuses({}, {}, "no batch");
    CHECK_THROWS_AS(weft::evaluate(session, inputs, metrics, Batches{}),
                    weft::InvalidArgumentError);
    CHECK(session[w].read() == 0);
}

}  // namespace fit_test
