#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <weft/backend/gpu/cuda_api.hpp>
#include <weft/backend/gpu/prelude.hpp>

namespace weft::detail::gpu::cuda {

/// Compiles kernels for one architecture, such as 90. It needs no GPU. Thread-safe.
class Nvrtc {
public:
    /// Raises `DeviceError` if no NVRTC serves both the driver's version and the architecture.
    Nvrtc(int driver_version, int architecture) : nvrtc_{toolkit_library("nvrtc", driver_version)} {
        int count = 0;
        call(nvrtc_.count_architectures, &count);
        std::vector<int> known(static_cast<std::size_t>(count));
        call(nvrtc_.get_architectures, known.data());
        std::erase_if(known, [=](int each) { return each > architecture; });
        if (known.empty())
            raise<DeviceError>({"weft: this NVRTC is too new for a GPU of sm_", architecture});
        // For a GPU that is newer than NVRTC, the driver finishes the work.
        const int nearest = *std::max_element(known.begin(), known.end());
        gives_ptx_ = nearest != architecture;
        target_ = str_cat({"--gpu-architecture=", gives_ptx_ ? "compute_" : "sm_", nearest});
    }

    [[nodiscard]] std::string identity() const {
        int major = 0;
        int minor = 0;
        call(nvrtc_.get_version, &major, &minor);
        std::string text = str_cat({"NVRTC ", major, ".", minor});
        for (const char* option : options()) text += str_cat({" ", option});
        return str_cat({text, cuda_prelude});
    }

    /// A cubin, or PTX.
    [[nodiscard]] std::string compile(std::string_view kernels) const {
        const std::string source = str_cat({cuda_prelude, kernels});
        void* program = nullptr;
        call(nvrtc_.create_program, &program, source.c_str(), "weft.cu", 0, nullptr, nullptr);
        const Handle owner(program, [this](void* owned) { nvrtc_.destroy_program(&owned); });

        const auto all = options();
        if (const int result = nvrtc_.compile(program, static_cast<int>(all.size()), all.data())) {
            const std::string log = output(program, nvrtc_.get_log_size, nvrtc_.get_log);
            raise<DeviceError>({"weft: a kernel failed to build (", nvrtc_.error_string(result),
                                "):\n", std::string_view(log).substr(0, log.find('\0'))});
        }
        return gives_ptx_ ? output(program, nvrtc_.get_ptx_size, nvrtc_.get_ptx)
                          : output(program, nvrtc_.get_cubin_size, nvrtc_.get_cubin);
    }

private:
    /// The CPU's kernels flush denormals too.
    [[nodiscard]] std::array<const char*, 3> options() const noexcept {
        return {target_.c_str(), "--ftz=true", "--disable-warnings"};
    }

    void call(const auto& function, auto... arguments) const {
        if (const int result = function(arguments...))
            raise<DeviceError>({"weft: ", function.symbol, ": ", nvrtc_.error_string(result)});
    }

    std::string output(void* program, const auto& get_size, const auto& get) const {
        Size size = 0;
        call(get_size, program, &size);
        std::string bytes(size, '\0');
        call(get, program, bytes.data());
        return bytes;
    }

    NvrtcApi nvrtc_;
    bool gives_ptx_ = false;
    std::string target_;
};

}  // namespace weft::detail::gpu::cuda
