// Arrays whose type is known at run time, so that the program around a model is no template.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/memory.hpp>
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

    /// Throws if no memory could hold it.
    static Array zeros(files::StoredType type, std::vector<Index> sizes, int batch_axis) {
        const Index bytes = std::accumulate(sizes.begin(), sizes.end(),
                                            static_cast<Index>(type.bytes), checked_product);
        return {type, std::move(sizes), std::vector<unsigned char>(static_cast<std::size_t>(bytes)),
                batch_axis};
    }

    /// Zeros of the same kind, with another size of the batch.
    [[nodiscard]] Array with_rows(Index count) const {
        std::vector<Index> changed = sizes;
        *(changed.begin() + batch_axis) = count;
        return zeros(type, std::move(changed), batch_axis);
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

/// `results` are the outputs, and then a count for each that has an axis to cut. The counts go.
inline void cut_to_counts(std::vector<Array>& results, std::span<const int> axes) {
    std::size_t next_count = axes.size();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (axes[i] < 0) continue;
        std::int64_t count = 0;
        std::memcpy(&count, results[next_count++].bytes.data(), sizeof count);
        Array whole = std::move(results[i]);
        const int batch_axis = std::exchange(whole.batch_axis, axes[i]);
        results[i] = whole.with_rows(std::clamp<Index>(count, 0, whole.rows()));
        copy_rows(whole, 0, results[i], 0, results[i].rows());
        results[i].batch_axis = batch_axis;
    }
    results.resize(axes.size());
}

constexpr int batch_axis_of(const Dims& dims) noexcept {
    for (int axis = 0; axis < dims.rank; ++axis) {
        if (dims[axis] == dynamic) return axis;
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

    /// The model compares the run-time sizes, but for the batch, which may be cut first.
    [[nodiscard]] bool takes(std::span<const Index> sizes) const noexcept {
        if (std::ssize(sizes) != dims->rank) return false;
        for (int axis = 0; axis < dims->rank; ++axis) {
            const Dim& size = (*dims)[axis];
            const Index given = sizes.begin()[axis];
            if (size.is_static() && given != size.size()) return false;
            if (size == dynamic && given != sizes.begin()[batch_axis_of(*dims)]) return false;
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
