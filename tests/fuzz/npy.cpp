#include <weft/io/npy.hpp>

#include <cstddef>
#include <cstdint>

#include "arrays.hpp"
#include "support.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const auto& path = fuzz::file_of({data, size});
    fuzz::read_two_ways(path, [&]<class T, weft::Dim... Sizes>(weft::Tensor<T, Sizes...>& into) {
        into = weft::io::read_npy<T, Sizes...>(path);
    });
    return 0;
}
