#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>

// All that weft asks of a driver. CUDA and OpenCL differ only behind `Device`.

namespace weft::detail::gpu {

/// The threads of every work-group, which CUDA calls a block.
inline constexpr Index group_size = 256;

/// Owns one of a driver's objects. `get()` is the driver's own handle.
using Handle = std::shared_ptr<void>;

/// OpenCL cannot point into a buffer, so an offset travels beside it.
struct Address {
    void* memory = nullptr;
    Index offset = 0;

    friend Address operator+(Address address, Index bytes) noexcept {
        return {address.memory, address.offset + bytes};
    }
    bool operator==(const Address&) const = default;
};

struct Launch {
    std::string source;      ///< The kernel's parameters and body.
    void* kernel = nullptr;  ///< Once that has been built.
    Index groups = 0;
    std::vector<std::uint64_t> arguments;  ///< Each is the handle of some memory, or a `long`.
};

/// The arguments of BLAS's strided, batched GEMM, whose matrices are column-major.
struct BlasProduct {
    struct Matrices {
        Address address;
        bool is_transposed = false;
        int leading_size = 0;
        Index stride = 0;
    };

    bool is_double = false;
    int m = 0;
    int n = 0;
    int k = 0;
    int batches = 0;
    Matrices a;
    Matrices b;
    Matrices c;
};

using Command = std::variant<Launch, BlasProduct>;

/// Each queue works in order, and beside the other.
enum class Queue : std::uint8_t { compute, transfer };

/// One Session's use of a device. All members are thread-safe, and raise `DeviceError`, or
/// `ResourceExhaustedError` for want of memory. Those that take a queue, and launches, only
/// enqueue.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    [[nodiscard]] virtual bool has_double() const = 0;

    /// Whether it takes a `BlasProduct`. The first call may load a library.
    [[nodiscard]] virtual bool has_blas() = 0;

    [[nodiscard]] virtual Handle allocate(Index bytes) = 0;

    /// Host memory that the device copies at full speed.
    [[nodiscard]] virtual Handle allocate_pinned(Index bytes) = 0;

    /// All but the kernels that `compile`'s result depends on.
    [[nodiscard]] virtual std::string compiler() const = 0;
    [[nodiscard]] virtual std::string compile(std::string_view kernels) = 0;
    [[nodiscard]] virtual std::vector<Handle> load(const std::string& binary,
                                                   std::span<const std::string> names) = 0;

    /// The host's bytes are in use until a later event has passed.
    virtual void upload(Queue queue, Address to, std::span<const std::byte> from) = 0;
    virtual void download(std::span<std::byte> to, Address from) = 0;
    virtual void copy(Address to, Address from, Index bytes) = 0;

    virtual void launch(std::span<const Command> commands) = 0;

    /// A call that launches `commands`, as one graph if the driver has those. They must outlive it.
    [[nodiscard]] virtual std::function<void()> capture(std::span<const Command> commands) = 0;

    /// Makes `event`, which may be null, stand for all that the queue holds now.
    virtual void record(Queue queue, Handle& event) = 0;
    virtual void wait(const Handle& event) = 0;

    void finish(Queue queue, Handle& event) {
        record(queue, event);
        wait(event);
    }
};

/// A device that a driver has found.
struct Candidate {
    std::string name;
    std::string description;
    std::uint64_t memory = 0;
    bool is_gpu = false;
    std::function<std::shared_ptr<Device>()> open;
};

}  // namespace weft::detail::gpu
