// Tests set and see variables through files, since each kind of call would cost time to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

#include "checkpoints/support.hpp"

namespace checkpoint_test {

using namespace weft::literals;
namespace st = weft::detail::safetensors;

using Names = std::vector<std::string>;

inline std::string text_of(const std::vector<std::byte>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Points into `file`.
inline st::Contents contents_of(const std::string& file) {
    st::Contents contents;
    REQUIRE(st::read(st::bytes_of(file), contents).cause.empty());
    return contents;
}

std::string saved(const auto& session) { return text_of(weft::save_to_memory(session)); }

template <class T>
std::vector<T> elements_of(const auto& session, const std::string& variable) {
    const std::string file = saved(session);
    const st::Bytes data = contents_of(file).entries.at(variable).data;
    std::vector<T> elements(data.size() / sizeof(T));
    std::memcpy(elements.data(), data.data(), data.size());
    return elements;
}

/// Makes another program's file, an entry at a time.
class Entries {
public:
    template <class T>
    Entries& add(const std::string& name, const std::string& dtype, const std::string& shape,
                 const std::vector<T>& elements) {
        header_ += header_.empty() ? "\"" : ",\"";
        header_ += name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape;
        header_ += R"(,"data_offsets":[)" + std::to_string(data_.size());
        data_.append(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T));
        header_ += "," + std::to_string(data_.size()) + "]}";
        return *this;
    }

    [[nodiscard]] std::string file() const { return file_with("{" + header_ + "}", data_); }

private:
    std::string header_;
    std::string data_;
};

namespace pair {

inline constexpr auto weights = weft::variable<"weights", float, 2, 2>(1_w);
inline constexpr auto count = weft::variable<"count", std::int64_t>(0_w);
using Session = weft::Session<weights, count>;

inline Session counting(std::int64_t value) {
    Session session{{.threads = 1}};
    weft::restore_from_memory(
        session, Entries().add("count", "I64", "[]", std::vector{value}).file(), {.partial = true});
    return session;
}

inline std::int64_t count_of(const Session& session) {
    return elements_of<std::int64_t>(session, "count").at(0);
}

}  // namespace pair
}  // namespace checkpoint_test
