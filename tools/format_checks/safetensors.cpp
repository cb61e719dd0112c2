// Restores the file that the first argument names, and saves it under the second.

#include <cstdint>
#include <iostream>

#include <weft/ops/random.hpp>
#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

namespace {

constexpr auto reals = weft::variable<"reals", float, 2, 3>();
constexpr auto doubles = weft::variable<"doubles", double, 3>();
constexpr auto integers = weft::variable<"integers", int, 2, 1, 2>();
constexpr auto count = weft::variable<"count", std::int64_t>();
constexpr auto bytes = weft::variable<"bytes", std::uint8_t, 3>();
constexpr auto truths = weft::variable<"a \"name\"\\\n\u00e9\U0001F600", bool, 2>();
constexpr auto nothing = weft::variable<"nothing", float, 0, 4>();
constexpr auto halves = weft::variable<"halves", float, 65'536>();

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) return 2;
    weft::Session<reals, doubles, integers, count, bytes, truths, nothing, halves> session{
        {.threads = 1, .seed = 7}};
    const auto report = weft::restore(session, argv[1]);
    session.run(weft::random_uniform<"noise", float>());
    weft::save(session, argv[2], {.metadata = report.metadata});
} catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
