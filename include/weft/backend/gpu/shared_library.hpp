#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <dlfcn.h>
#include <unistd.h>

#include <weft/backend/gpu/device.hpp>
#include <weft/core/name.hpp>

// Drivers are opened at run time, so that one binary runs with or without them.

namespace weft::detail::gpu {

/// Whether this process was forked after it looked for a driver. The driver's threads are then
/// gone, and a call into it may hang.
inline bool is_forked() noexcept {
    static const pid_t opener = ::getpid();
    return ::getpid() != opener;
}

inline void refuse_if_forked() {
    if (is_forked()) raise<DeviceError>("weft: a process cannot use a device after a fork");
}

/// Makes a `Handle`, which a forked child leaves alone.
template <class Release>
Handle own(void* object, Release release) {
    return {object, [release = std::move(release)](void* owned) {
                if (!is_forked()) release(owned);
            }};
}

/// It is never closed, since drivers start threads.
class SharedLibrary {
public:
    /// Opens the first of `names` that is there.
    explicit SharedLibrary(std::span<const std::string> names) {
        for (const std::string& name : names) {
            if (handle_ == nullptr) handle_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
        }
        if (handle_ == nullptr) raise<DeviceError>({"weft: cannot open ", names.front()});
    }

    explicit SharedLibrary(const std::string& name) : SharedLibrary({&name, 1}) {}

    [[nodiscard]] void* find(const char* symbol) const {
        void* const address = ::dlsym(handle_, symbol);
        if (address == nullptr)
            raise<DeviceError>({"weft: the driver is too old to have ", symbol});
        return address;
    }

private:
    void* handle_ = nullptr;
};

/// A function of a library. A test compares each with the declaration in its maker's header.
template <Name Symbol, class Signature>
class Function;

template <Name Symbol, class Result, class... Parameters>
class Function<Symbol, Result(Parameters...)> {
public:
    static constexpr std::string_view symbol = Symbol.view();

    explicit Function(const SharedLibrary& library)
        : address_(reinterpret_cast<Result (*)(Parameters...)>(library.find(Symbol.text))) {}

    Result operator()(Parameters... arguments) const noexcept { return address_(arguments...); }

private:
    Result (*address_)(Parameters...);
};

}  // namespace weft::detail::gpu
