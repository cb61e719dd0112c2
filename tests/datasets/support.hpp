#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <limits>
#include <memory>
#include <numeric>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/data/dataset.hpp>

#include "support/catch.hpp"

namespace dataset_test {

using weft::DataLossError;
using weft::dynamic;
using weft::InvalidArgumentError;
using weft::Tensor;
using weft::data::drop_remainder;
using weft::data::from_generator;
using weft::data::from_range;
using weft::data::from_tensor_slices;
using weft::data::zip;
namespace pipeline = weft::detail::pipeline;

using Numbers = std::vector<int>;
using Batches = std::vector<Numbers>;

inline constexpr int never = -1;
inline constexpr int failed = -100;

inline Numbers up_to(int count) {
    Numbers all(static_cast<std::size_t>(count));
    std::iota(all.begin(), all.end(), 0);
    return all;
}

template <weft::Dim... Rest>
Tensor<int, dynamic, Rest...> counting(int rows) {
    Tensor<int, dynamic, Rest...> tensor(rows);
    std::iota(tensor.begin(), tensor.end(), 0);
    return tensor;
}

inline Numbers sorted(Numbers all) {
    std::sort(all.begin(), all.end());
    return all;
}

/// The rest of a pass, with `failed` in place of each error.
[[gnu::noinline]] Batches rest_of(auto next) {
    Batches batches;
    for (; next != std::default_sentinel; ++next) {
        try {
            if constexpr (std::is_same_v<decltype(*next), int&>) {
                batches.push_back({*next});
            } else {
                batches.emplace_back(next->begin(), next->end());
            }
        } catch (const DataLossError&) {
            batches.push_back({failed});
        }
    }
    return batches;
}

[[gnu::noinline]] inline Numbers joined(const Batches& batches) {
    Numbers all;
    for (const Numbers& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
    return all;
}

Batches batches_of(const auto& dataset) { return rest_of(dataset.begin()); }
Numbers numbers_of(const auto& dataset) { return joined(batches_of(dataset)); }

/// Waits for a state. If it never comes, the test program's time limit reports the hang.
void wait_until(const auto& holds) {
    while (!holds()) std::this_thread::yield();
}

/// What a test can see of a Script's passes.
struct Progress {
    std::atomic<int> requests = 0;
    std::atomic<int> open_cursors = 0;
    std::atomic<std::thread::id> thread{};

    void wait_for_requests(int count) const {
        wait_until([&] { return requests >= count; });
    }
};

/// A source of 0, 1, 2 and so on, which can fail at one number and hang at another until stopped.
struct Script {
    using Item = std::tuple<int>;

    int count = std::numeric_limits<int>::max();
    int fails_at = never;
    int hangs_at = never;
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();

    [[nodiscard]] pipeline::Length length() const { return count; }

    class Cursor {
    public:
        Cursor(const Script& script, pipeline::Pass pass)
            : script_(script), pass_(std::move(pass)) {
            ++script_.progress->open_cursors;
        }
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() { --script_.progress->open_cursors; }

        bool next(Item& item) {
            if (next_ == script_.count) return false;
            const int number = next_++;
            script_.progress->thread = std::this_thread::get_id();
            ++script_.progress->requests;
            while (number == script_.hangs_at && !pass_.stop.stop_requested()) {
                std::this_thread::yield();
            }
            pass_.throw_if_stopped();
            if (number == script_.fails_at) throw DataLossError("scripted");
            item = Item(number);
            return true;
        }

    private:
        const Script& script_;
        pipeline::Pass pass_;
        int next_ = 0;
    };

    [[nodiscard]] auto dataset() const { return weft::data::Dataset(*this); }
};

/// 0 to `count - 1`. Tests share this one type where they can, as each chain is compiled anew.
inline auto numbers(int count, int fails_at = never) {
    return Script{.count = count, .fails_at = fails_at}.dataset();
}

/// A function for `map` that passes on every number but one.
struct FailAt {
    int bad;

    int operator()(int number) const {
        if (number == bad) throw DataLossError("bad number");
        return number;
    }
};

void check_refused(const auto& build, const char* cause) {
    CHECK_THROWS_MATCHES(build(), InvalidArgumentError, MessageContains(cause));
}

}  // namespace dataset_test
