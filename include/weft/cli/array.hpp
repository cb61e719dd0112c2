// Arrays whose type is known at run time, so that the program around a model is no template.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/shape.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/read_array.hpp>

namespace weft::detail::cli {

struct Array {
    files::StoredType type{};
    std::vector<Index> sizes{};
    std::vector<unsigned char> bytes{};
    int batch_axis = -1;  ///< Negative if there is none.

    [[nodiscard]] bool has_batch() const noexcept { return batch_axis >= 0; }
    [[nodiscard]] Index rows() const noexcept { return *(sizes.begin() + batch_axis); }

    template <class T>
    [[nodiscard]] std::span<const T> elements() const noexcept {
        return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    /// Zeros of the same kind, with another size of the batch.
    [[nodiscard]] Array with_rows(Index count) const {
        Array made{.type = type, .sizes = sizes, .batch_axis = batch_axis};
        *(made.sizes.begin() + batch_axis) = count;
        made.bytes.resize(static_cast<std::size_t>(made.count(0, std::ssize(sizes))) * type.bytes);
        return made;
    }

    /// The product of the sizes of axes `begin` up to `end`.
    [[nodiscard]] Index count(Index begin, Index end) const noexcept {
        return std::accumulate(sizes.begin() + begin, sizes.begin() + end, Index{1},
                               std::multiplies<>());
    }
};

/// Copies `count` rows between two arrays that differ only in the size of their batch.
inline void copy_rows(const Array& from, Index from_row, Array& to, Index to_row, Index count) {
    const Index width = from.count(from.batch_axis + 1, std::ssize(from.sizes)) *
                        static_cast<Index>(from.type.bytes);
    for (Index block = 0; block < from.count(0, from.batch_axis); ++block) {
        std::copy_n(from.bytes.begin() + (block * from.rows() + from_row) * width, count * width,
                    to.bytes.begin() + (block * to.rows() + to_row) * width);
    }
}

constexpr int batch_axis_of(const Dims& dims) noexcept {
    for (int axis = 0; axis < dims.rank; ++axis) {
        if (!dims[axis].is_static()) return axis;
    }
    return -1;
}

/// What a model takes in one of its placeholders.
struct Port {
    std::string_view name;
    std::string_view element;
    const Dims* dims;
    void (*read)(files::Content&, const files::StoredArray&, Array&);

    /// Such as `"x": float [batch, 784]`.
    [[nodiscard]] std::string description() const {
        return files::json_string(name) + ": " + std::string(element) + " " + to_string(*dims);
    }

    [[nodiscard]] bool takes(std::span<const Index> sizes) const noexcept {
        if (std::ssize(sizes) != dims->rank) return false;
        const int batch_axis = batch_axis_of(*dims);
        for (int axis = 0; axis < dims->rank; ++axis) {
            const Dim& size = (*dims)[axis];
            if (sizes.begin()[axis] != (size.is_static() ? size.size() : sizes.begin()[batch_axis]))
                return false;
        }
        return true;
    }
};

inline Array read_input(const std::filesystem::path& path, const Port& port) {
    files::InputFile file(path);
    const files::StoredArray stored = files::read_npy_header(file);
    if (!port.takes(stored.sizes)) {
        file.refuse_content("has the shape " + stored.shape_text() +
                            ", which does not fit the input " + port.description());
    }
    if (!stored.fits_within(file.size_bound())) {
        file.fail<DataLossError>("is truncated: it is too short for its declared shape " +
                                 stored.shape_text());
    }
    Array array{.sizes = stored.sizes, .batch_axis = batch_axis_of(*port.dims)};
    port.read(file, stored, array);
    return array;
}

inline void write_output(const std::filesystem::path& path, const Array& array) {
    files::AtomicFile<> file(path);
    file.write(files::npy_header(array.type, array.sizes));
    file.write(std::span(array.bytes));
    file.commit();
}

}  // namespace weft::detail::cli
