#pragma once

#include <filesystem>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/idx_header.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/read_array.hpp>

namespace weft::io {

/// Reads an IDX file, the format of MNIST, into a `Tensor<T, Sizes...>`. The file is plain or,
/// with `WEFT_WITH_ZLIB`, gzip; its content tells which. Axes after the first may be flattened, and
/// axes of size 1 added: [60000, 28, 28] reads as `<dynamic, 28, 28>`, `<dynamic, 784>` or
/// `<dynamic, 28, 28, 1>`. Blocks and allocates; thread-safe.
///
/// Throws `NotFoundError` for a missing file, `DataLossError` for one that is damaged or not IDX,
/// and `InvalidArgumentError` for another shape or a value that `T` cannot hold.
template <class T, Dim... Sizes>
[[nodiscard]] auto read_idx(const std::filesystem::path& path) {
    constexpr bool is_element = Element<T>;
    static_assert(is_element,
                  "weft: read_idx converts to float, double, float16, bfloat16, int, int64_t, "
                  "int8_t, uint8_t or bool");
    const auto file = detail::files::open_input(path);
    return detail::files::read_array<std::conditional_t<is_element, T, double>, Sizes...>(
        *file, detail::files::read_idx_header(*file));
}

}  // namespace weft::io
