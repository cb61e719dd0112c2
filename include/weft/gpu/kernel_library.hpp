#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <weft/backend/gpu/prelude.hpp>
#include <weft/gpu/devices.hpp>
#include <weft/gpu/kernel_cache.hpp>

namespace weft::detail::gpu {

/// Empty if the environment names none.
inline std::filesystem::path cache_folder() {
    for (const auto& [variable, below] : {std::pair{"WEFT_CACHE_DIR", "kernels"},
                                          {"XDG_CACHE_HOME", "weft/kernels"},
                                          {"HOME", ".cache/weft/kernels"}}) {
        const std::filesystem::path base = environment(variable);
        if (!base.empty()) return base / below;
    }
    return {};
}

/// The kernels that a Session has built, by their text. Thread-safe.
class KernelLibrary {
public:
    /// Sets each launch's `kernel`. It builds all that are new in one module.
    void link(Device& device, std::span<Command> commands) {
        const std::lock_guard guard(mutex_);
        std::map<std::string_view, Handle> added;
        for (const Command& command : commands) {
            const auto* launch = std::get_if<Launch>(&command);
            if (launch != nullptr && !kernels_.contains(launch->source)) added[launch->source];
        }
        if (!added.empty()) build(device, added);
        for (auto& [source, kernel] : added) kernels_.emplace(source, std::move(kernel));
        for (Command& command : commands) {
            if (auto* launch = std::get_if<Launch>(&command))
                launch->kernel = kernels_.at(std::exchange(launch->source, {})).get();
        }
    }

private:
    void build(Device& device, std::map<std::string_view, Handle>& kernels) const {
        std::string text(formula_macros);
        std::vector<std::string> names;
        for (const auto& [source, kernel] : kernels) {
            names.push_back(str_cat({"weft", std::ssize(names)}));
            text += str_cat({"\nKERNEL ", names.back(), source});
        }
        std::vector<Handle> loaded = load(device, text, names);
        auto next = loaded.begin();
        for (auto& [source, kernel] : kernels) kernel = std::move(*next++);
    }

    std::vector<Handle> load(Device& device, const std::string& text,
                             std::span<const std::string> names) const {
        const std::string key = device.compiler() + text;
        try {
            if (const auto cached = cache_.find(key)) return device.load(*cached, names);
        } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the driver has changed.
        }
        const std::string binary = device.compile(text);
        cache_.store(key, binary);
        return device.load(binary, names);
    }

    std::mutex mutex_;
    std::map<std::string, Handle> kernels_;
    KernelCache cache_{cache_folder()};
};

}  // namespace weft::detail::gpu
