#pragma once

#include <cstddef>
#include <filesystem>
#include <future>
#include <set>
#include <string>
#include <string_view>

#include "gpu/support.hpp"
#include "support/files.hpp"

namespace gpu_test {

/// The parameters and body of each kernel that the tests have left in the cache.
inline std::set<std::string> cached_kernels() {
    constexpr std::string_view start = "\nKERNEL weft";
    std::set<std::string> kernels;
    for (const auto& file : std::filesystem::directory_iterator(gpu::cache_folder())) {
        std::string key = read_file(file);
        key.erase(key.find('\0'));
        for (std::size_t at = key.rfind(start); at != std::string::npos; at = key.rfind(start)) {
            kernels.insert(key.substr(key.find('(', at)));
            key.erase(at);
        }
    }
    return kernels;
}

// It needs no GPU, and runs after all other tests.
TEST_CASE("NVRTC compiles every kernel for sm_75 and sm_90", "[.nvrtc]") {
    std::string text(gpu::formula_macros);
    int count = 0;
    for (const std::string& kernel : cached_kernels())
        text += "\nKERNEL weft" + std::to_string(count++) + kernel;
    REQUIRE(count > 100);
    const auto compile = [&](int architecture) {
        constexpr int any_driver = 20'000;
        return gpu::cuda::Nvrtc(any_driver, architecture).compile(text).substr(0, 4);
    };
    auto for_turing = std::async(std::launch::async, compile, 75);
    CHECK(compile(90) == "\177ELF");
    CHECK(for_turing.get() == "\177ELF");
    WARN(count << " kernels");
}

}  // namespace gpu_test
