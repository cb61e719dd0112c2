#pragma once

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <weft/gpu.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace gpu_test {

using namespace weft::literals;
namespace gpu = weft::detail::gpu;
using weft::dim, weft::dynamic, weft::placeholder, weft::Tensor;
using weft::detail::Index;

/// Small whole numbers, whose sums and products are exact in any order.
template <class Value>
Value filled(Value tensor, int low = -3, int high = 3, unsigned seed = 1) {
    std::mt19937 random(seed);
    for (auto& element : tensor) {
        element = static_cast<typename Value::value_type>(
            low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1)));
    }
    return tensor;
}

template <class... Values>
void check_close(const std::tuple<Values...>& actual, const std::tuple<Values...>& expected,
                 double tolerance) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        const auto check = [&](std::size_t result, const auto& a, const auto& b) {
            CAPTURE(result);
            reference::check_close(reference::array_of(a), reference::array_of(b), tolerance);
        };
        (check(I, std::get<I>(actual), std::get<I>(expected)), ...);
    }(std::index_sequence_for<Values...>{});
}

/// Sets a variable of the environment while it lives.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value)
        : name_(name), old_(gpu::environment(name)) {
        setenv(name, value.c_str(), 1);
    }
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable() { setenv(name_, old_.c_str(), 1); }

private:
    const char* name_;
    std::string old_;
};

/// The real device, behind one that counts what it is asked, and that fails when told to. For one
/// thread at a time, but for uploads to the transfer queue.
class Spy : public gpu::Device {
public:
    struct Counts {
        int compilations = 0;
        int launches = 0;
        int blas_products = 0;  ///< That were captured.
        int uploads = 0;        ///< In the compute queue.
        int downloads = 0;
        std::size_t uploaded_bytes = 0;
        std::size_t downloaded_bytes = 0;
        int waits_for_launches = 0;  ///< For an event after the latest launch.
    };

    Counts counts;
    bool offers_double = true;
    Index largest_allocation = Index{1} << 40U;
    std::optional<std::size_t> commands_lost;

    bool has_double() const override { return offers_double; }
    bool has_blas() override { return real_.has_blas(); }
    std::string compiler() const override { return real_.compiler(); }
    gpu::Handle allocate_pinned(Index bytes) override { return real_.allocate_pinned(bytes); }

    gpu::Handle allocate(Index bytes) override {
        // The driver itself refuses, so that its own error is the one that is seen.
        return real_.allocate(bytes > largest_allocation ? Index{1} << 50U : bytes);
    }

    std::string compile(std::string_view kernels) override {
        ++counts.compilations;
        return real_.compile(kernels);
    }

    std::vector<gpu::Handle> load(const std::string& binary,
                                  std::span<const std::string> names) override {
        return real_.load(binary, names);
    }

    void upload(gpu::Queue queue, gpu::Address to, std::span<const std::byte> from) override {
        if (queue == gpu::Queue::compute) {
            ++counts.uploads;
            counts.uploaded_bytes += from.size();
        }
        uncounted([&] { real_.upload(queue, to, from); });
    }

    void download(std::span<std::byte> to, gpu::Address from) override {
        ++counts.downloads;
        counts.downloaded_bytes += to.size();
        uncounted([&] { real_.download(to, from); });
    }

    void copy(gpu::Address to, gpu::Address from, Index bytes) override {
        uncounted([&] { real_.copy(to, from, bytes); });
    }

    void launch(std::span<const gpu::Command> commands) override { real_.launch(commands); }

    std::function<void()> capture(std::span<const gpu::Command> commands) override {
        for (const gpu::Command& command : commands)
            counts.blas_products += std::holds_alternative<gpu::BlasProduct>(command) ? 1 : 0;
        return [this, commands, launch = real_.capture(commands)] {
            ++counts.launches;
            latest_event_ = nullptr;
            if (commands_lost) {
                real_.launch(commands.first(commands.size() - *commands_lost));
                throw weft::DeviceError("weft: it fell off the bus");
            }
            uncounted(launch);
        };
    }

    void record(gpu::Queue queue, gpu::Handle& event) override {
        uncounted([&] { real_.record(queue, event); });
        if (queue == gpu::Queue::compute) latest_event_ = &event;
    }

    void wait(const gpu::Handle& event) override {
        if (&event == latest_event_) ++counts.waits_for_launches;
        uncounted([&] { real_.wait(event); });
    }

private:
    static void uncounted(const auto& action) {
        const std::size_t before = allocation_count;
        action();
        allocation_count = before;
    }

    std::shared_ptr<gpu::OpenDevice> open_ = gpu::open_device({});
    gpu::Device& real_ = open_->driver();
    std::atomic<const gpu::Handle*> latest_event_ = nullptr;
};

/// A Session on a device of the test's own.
template <auto... Roots>
weft::gpu::Session<Roots...> session_on(std::shared_ptr<gpu::Device> device) {
    return {{.seed = 7}, std::make_shared<gpu::OpenDevice>("spy:0", std::move(device))};
}

/// A small classifier that most tests share, so that its kernels are built once.
namespace net {

constexpr auto x = placeholder<"x", float, dynamic, 6>();
constexpr auto y = placeholder<"y", int, dynamic>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 8>(weft::tanh), weft::dense<"out", 3>());
constexpr auto logits = model(x);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::sgd(0.1_w, 0.5_w).minimize(loss);

inline Tensor<float, dynamic, 6> inputs(int rows = 4) {
    return filled(Tensor<float, dynamic, 6>(rows));
}
inline Tensor<int, dynamic> labels(int rows = 4) {
    return filled(Tensor<int, dynamic>(rows), 0, 2);
}

float step(auto& session, int rows = 4) {
    return std::get<1>(session.run(train, loss, x = inputs(rows), y = labels(rows)));
}

}  // namespace net
}  // namespace gpu_test
