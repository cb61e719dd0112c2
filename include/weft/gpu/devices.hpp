#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

#include <weft/backend/gpu/cuda.hpp>
#include <weft/backend/gpu/opencl.hpp>
#include <weft/gpu/open_device.hpp>

namespace weft {
namespace detail::gpu {

inline constexpr std::string_view cpu_name = "cpu";

/// Empty if it is not set.
inline std::string environment(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// What the drivers that were asked have found.
struct DeviceSearch {
    std::vector<Candidate> found;
    std::string problems;

    DeviceSearch& ask(std::string_view driver, std::vector<Candidate> (*find)()) {
        try {
            refuse_if_forked();
            for (Candidate& each : find()) found.push_back(std::move(each));
        } catch (const Error& error) {
            problems += str_cat({"; there is no ", driver, ": ", OpenDevice::cause_of(error)});
        }
        return *this;
    }

    DeviceSearch& ask_cuda() { return ask("CUDA", &cuda::find_devices); }
    DeviceSearch& ask_opencl() { return ask("OpenCL", &opencl::find_devices); }

    /// The first of those with the most memory, if any is a GPU.
    [[nodiscard]] const Candidate* best_gpu() const noexcept {
        const Candidate* best = nullptr;
        for (const Candidate& each : found) {
            if (each.is_gpu && (best == nullptr || each.memory > best->memory)) best = &each;
        }
        return best;
    }

    /// "cuda" stands for "cuda:0".
    [[nodiscard]] const Candidate* named(const std::string& name) const {
        const auto match = std::find_if(found.begin(), found.end(), [&](const Candidate& each) {
            return each.name == name || each.name == name + ":0";
        });
        return match == found.end() ? nullptr : &*match;
    }
};

/// Opens the device of that name, or else the environment's, or else the best. Null is the CPU.
inline std::shared_ptr<OpenDevice> open_device(const std::string& option) {
    const std::string name = option.empty() ? environment("WEFT_DEVICE") : option;
    if (name == cpu_name) return nullptr;
    DeviceSearch search;
    const auto chosen = [&] { return name.empty() ? search.best_gpu() : search.named(name); };
    search.ask_cuda();
    if (chosen() == nullptr) search.ask_opencl();
    if (const Candidate* device = chosen())
        return std::make_shared<OpenDevice>(device->name, device->open());
    if (name.empty()) return nullptr;

    std::string present;
    for (const Candidate& each : search.found)
        present += str_cat({each.name, " (", each.description, "), "});
    raise<NotFoundError>({"weft: ", option.empty() ? "WEFT_DEVICE" : "the option `device`",
                          " names '", name, "', but the devices are: ", present, cpu_name,
                          search.problems});
}

}  // namespace detail::gpu

namespace gpu {

/// A device that a `gpu::Session` can use.
struct DeviceInfo {
    std::string name;          ///< Such as "cuda:0", "opencl:1" or "cpu".
    std::string description;   ///< What its maker calls it.
    std::uint64_t memory = 0;  ///< In bytes.
};

/// CUDA's devices, then OpenCL's, and last the CPU. A GPU that both drivers serve appears twice.
/// Thread-safe. It allocates, and blocks while the drivers load.
[[nodiscard]] inline std::vector<DeviceInfo> devices() {
    detail::gpu::DeviceSearch search;
    std::vector<DeviceInfo> all;
    for (const auto& each : search.ask_cuda().ask_opencl().found)
        all.push_back({each.name, each.description, each.memory});
    all.push_back(
        {std::string(detail::gpu::cpu_name), "the host's processor",
         static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE))});
    return all;
}

}  // namespace gpu
}  // namespace weft
