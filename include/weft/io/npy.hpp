#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/read_array.hpp>

namespace weft::detail::files {

template <Element T>
constexpr StoredType stored_type_of() noexcept {
    static_assert(detail::holds<(!std::same_as<T, bfloat16>)>,
                  "weft: NumPy has no bfloat16; cast it to float, or save it in a checkpoint");
    if (std::same_as<T, bool>) return {'b', sizeof(T)};
    if (Real<T>) return {'f', sizeof(T)};
    return {std::is_signed_v<T> ? 'i' : 'u', sizeof(T)};
}

/// The bytes of a tensor's .npy file. The elements stay in the tensor.
struct NpyBytes {
    std::string header;
    std::span<const unsigned char> elements;
};

template <class T, Dim... Sizes>
NpyBytes npy_bytes(const Tensor<T, Sizes...>& tensor) {
    std::array<Index, sizeof...(Sizes)> sizes{};
    for (std::size_t axis = 0; Index & size : sizes)
        size = static_cast<Index>(tensor.extent(axis++));
    return {npy_header(stored_type_of<T>(), sizes),
            {reinterpret_cast<const unsigned char*>(tensor.data()), tensor.size() * sizeof(T)}};
}

}  // namespace weft::detail::files

namespace weft::io {

/// Reads a file of `numpy.save` into a `Tensor<T, Sizes...>`. It may hold bool, any integers or
/// float16 to float64, in either byte order, and in C or Fortran order. Types, shapes, gzip and
/// errors are treated as by `read_idx`. Blocks and allocates; thread-safe.
template <class T, Dim... Sizes>
[[nodiscard]] auto read_npy(const std::filesystem::path& path) {
    constexpr bool is_element = Element<T>;
    static_assert(is_element,
                  "weft: read_npy converts to float, double, float16, bfloat16, int, int64_t, "
                  "int8_t, uint8_t or bool");
    const auto file = detail::files::open_input(path);
    return detail::files::read_array<std::conditional_t<is_element, T, double>, Sizes...>(
        *file, detail::files::read_npy_header(*file));
}

/// Writes a file for `numpy.load`. It appears whole or not at all: after an error, `path` holds
/// what it held before. Blocks until the file is on the disk, and allocates; thread-safe.
template <class T, Dim... Sizes>
void write_npy(const std::filesystem::path& path, const Tensor<T, Sizes...>& tensor) {
    const auto [header, elements] = detail::files::npy_bytes(tensor);
    detail::files::AtomicFile<> file(path);
    file.write(header);
    file.write(elements);
    file.commit();
}

}  // namespace weft::io
