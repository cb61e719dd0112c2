#pragma once

#include <sys/resource.h>

#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <system_error>

#include "support/catch.hpp"

namespace checkpoint_test {

namespace fs = std::filesystem;
using namespace std::string_literals;

inline fs::path fixture(const std::string& name) { return fs::path(WEFT_TEST_DATA) / name; }

/// An empty folder that lasts as long as this object.
class Folder {
public:
    Folder() {
        std::string pattern = fs::temp_directory_path() / "weft-checkpoints-XXXXXX";
        REQUIRE(mkdtemp(pattern.data()) != nullptr);
        path_ = pattern;
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    [[nodiscard]] const fs::path& path() const { return path_; }
    fs::path operator/(const std::string& name) const { return path_ / name; }

    [[nodiscard]] std::set<std::string> names() const {
        std::set<std::string> all;
        for (const auto& item : fs::directory_iterator(path_)) all.insert(item.path().filename());
        return all;
    }

private:
    fs::path path_;
};

inline std::string read_file(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

inline void write_file(const fs::path& path, const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
}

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
