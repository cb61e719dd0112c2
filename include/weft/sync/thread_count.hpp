#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>
#include <utility>

#if defined(__linux__)
#include <sched.h>
#endif

namespace weft {
namespace detail {

inline constexpr int unlimited_cores = std::numeric_limits<int>::max();

/// The first two numbers in a file. Whatever is missing or no number reads as 0.
inline std::pair<long long, long long> leading_numbers(const char* path) noexcept {
    std::array<char, 64> text{};
    if (std::FILE* file = std::fopen(path, "re")) {
        text.at(std::fread(text.data(), 1, text.size() - 1, file)) = '\0';
        static_cast<void>(std::fclose(file));
    }
    char* rest = nullptr;
    const long long first = std::strtoll(text.data(), &rest, 10);
    return {first, std::strtoll(rest, nullptr, 10)};
}

/// The cores that it takes to spend `quota` of processor time in each `period`.
constexpr int cores_for_quota(long long quota, long long period) noexcept {
    if (quota <= 0 || period <= 0) return unlimited_cores;
    return static_cast<int>(std::min<long long>((quota - 1) / period + 1, unlimited_cores));
}

/// A container sees its own control group at the root of the hierarchy, in either version.
[[gnu::cold]] inline int cores_in_container() noexcept {
    const auto [quota, period] = leading_numbers("/sys/fs/cgroup/cpu.max");
    if (quota > 0) return cores_for_quota(quota, period);
    return cores_for_quota(leading_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").first,
                           leading_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us").first);
}

}  // namespace detail

/// The cores that the calling thread may run on, or fewer under a container's CPU quota. At least
/// 1. Thread-safe; the first call reads the quota from a file.
[[nodiscard]] inline int default_thread_count() noexcept {
#if defined(__linux__)
    static const int quota = detail::cores_in_container();
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return std::min(CPU_COUNT(&allowed), quota);
#else
    constexpr int quota = detail::unlimited_cores;
#endif
    return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, quota);
}

}  // namespace weft
