#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <system_error>

#include "support/catch.hpp"

inline std::filesystem::path fixture(const std::string& name) {
    return std::filesystem::path(WEFT_TEST_DATA) / name;
}

/// An empty folder that lasts as long as this object.
class Folder {
public:
    Folder() {
        std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
        REQUIRE(mkdtemp(pattern.data()) != nullptr);
        path_ = pattern;
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    [[nodiscard]] std::set<std::string> names() const {
        std::set<std::string> all;
        for (const auto& item : std::filesystem::directory_iterator(path_))
            all.insert(item.path().filename());
        return all;
    }

private:
    std::filesystem::path path_;
};

inline std::string read_file(const std::filesystem::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

inline void write_file(const std::filesystem::path& path, const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
}
