#include <weft/io/safetensors_elements.hpp>
#include <weft/io/safetensors_reader.hpp>
#include <weft/io/safetensors_seal.hpp>
#include <weft/io/safetensors_writer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "support.hpp"

namespace {

namespace st = weft::detail::safetensors;
using fuzz::require;

/// Into a buffer of exactly the right size, so that the sanitizer sees any step beyond it.
void load_every_way(const st::Entry& entry) {
    std::vector<int> reversed(entry.shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    for (const std::string_view dtype : {"F32", "F64", "I32", "I64", "U8", "BOOL"}) {
        const st::Conversion* conversion = st::find_conversion(entry.dtype, dtype);
        if (conversion == nullptr) continue;
        const std::size_t count = entry.data.size() / st::element_bytes(entry.dtype);
        std::vector<unsigned char> plain(count * st::element_bytes(dtype));
        std::vector<unsigned char> transposed(plain.size());
        st::load(entry, *conversion, {}, plain.data());
        st::load(entry, *conversion, reversed, transposed.data());
        std::sort(plain.begin(), plain.end());
        std::sort(transposed.begin(), transposed.end());
        require(plain == transposed, "transposing only moves elements");
    }
}

void examine(st::Bytes file) {
    st::Contents contents;
    if (const st::Status status = st::read(file, contents); !status.ok()) {
        return require(!status.cause.empty(), "a refusal has a cause");
    }
    for (const auto& [name, entry] : contents.entries) load_every_way(entry);

    const auto written = st::write(contents).joined();
    st::Contents again;
    require(
        st::read({reinterpret_cast<const unsigned char*>(written.data()), written.size()}, again)
            .ok(),
        "what was read can be written and read again");
    require(again.metadata == contents.metadata && st::checksum(again) == st::checksum(contents) &&
                st::check_seal(again).code == st::check_seal(contents).code,
            "writing changes no meaning");
    st::seal(again);
    require(st::check_seal(again).ok(), "a fresh seal holds");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    examine({data, size});

    // Most changes to a header spoil its length. Here it runs to the last brace.
    const std::string_view text =
        st::text_of({data, size}).substr(std::min(size, st::length_bytes));
    std::string mended;
    weft::detail::files::append_little_endian<std::uint64_t>(
        mended, std::min(text.size(), text.find_first_not_of(' ', text.rfind('}') + 1)));
    mended += text;
    examine(st::bytes_of(mended));
    return 0;
}
