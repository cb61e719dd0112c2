#pragma once

#include <sys/resource.h>

#include <csignal>
#include <cstddef>
#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace checkpoint_test {

namespace fs = std::filesystem;
using namespace std::string_literals;

/// A safetensors file, spelled by hand.
inline std::string file_with(const std::string& header, const std::string& data = "") {
    std::string file;
    for (std::size_t byte = 0; byte < 8; ++byte) {
        file += static_cast<char>(header.size() >> (8 * byte));
    }
    return file + header + data;
}

/// The message of the `Failure` that `call` must throw.
template <class Failure>
std::string failure_of(const auto& call) {
    try {
        call();
    } catch (const Failure& error) {
        return error.what();
    }
    return "nothing was thrown";
}

/// While it lasts, a write that would take a file beyond `bytes` fails as on a full disk, after
/// `on_full` has run.
class FullDisk {
public:
    explicit FullDisk(std::size_t bytes, void (*on_full)(int) = SIG_IGN)
        : handler_(std::signal(SIGXFSZ, on_full)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit lowered{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &lowered);
    }
    FullDisk(const FullDisk&) = delete;
    FullDisk& operator=(const FullDisk&) = delete;
    ~FullDisk() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    void (*handler_)(int);
    rlimit before_{};
};

}  // namespace checkpoint_test
