#include <weft/io/npz.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "support.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const auto& path = fuzz::file_of({data, size});
    std::vector<std::string> names;
    fuzz::accepts(path, [&] { names = weft::io::list_npz(path); });
    for (const std::string& name : names) {
        fuzz::read_two_ways(path,
                            [&]<class T, weft::Dim... Sizes>(weft::Tensor<T, Sizes...>& into) {
                                into = weft::io::read_npz<T, Sizes...>(path, name);
                            });
    }
    return 0;
}
