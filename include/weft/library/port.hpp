#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/errors.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/json_string.hpp>
#include <weft/library/array.hpp>

namespace weft::detail::library {

/// What a model takes in one of its placeholders, or gives as one of its outputs.
struct Port {
    std::string_view name;  ///< An output has none.
    std::size_t type;       ///< Among `element_types`.
    const Dims* dims;

    [[nodiscard]] bool has_batch() const noexcept { return batch_axis() < rank(); }
    [[nodiscard]] std::size_t rank() const noexcept { return static_cast<std::size_t>(dims->rank); }

    [[nodiscard]] std::size_t batch_axis() const noexcept {
        int axis = 0;
        while (axis < dims->rank && (*dims)[axis] != dynamic) ++axis;
        return static_cast<std::size_t>(axis);
    }

    /// Such as `"x": float [batch, 784]`.
    [[nodiscard]] std::string description() const {
        return files::json_string(name) + ": " + std::string(element_types[type].name) + " " +
               to_string(*dims);
    }

    /// The model compares the run-time sizes, but for the batch, which may be cut first.
    [[nodiscard]] bool takes(std::span<const Index> sizes) const noexcept {
        if (sizes.size() != rank()) return false;
        for (int axis = 0; axis < dims->rank; ++axis) {
            const Dim& size = (*dims)[axis];
            const Index given = sizes.begin()[axis];
            if (given < 0 || (size.is_static() && given != size.size())) return false;
            if (size == dynamic && given != sizes[batch_axis()]) return false;
        }
        return true;
    }

    /// Raises `InvalidArgumentError` unless the model can read the array.
    void check(const ArrayView& array) const {
        if (array.type != type) {
            refuse(array.type < element_types.size() ? element_types[array.type].name
                                                     : "an unknown type");
        }
        if (!takes(array.sizes)) {
            std::string sizes;
            for (const Index size : array.sizes)
                sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
            refuse("the shape [" + sizes + "]");
        }
        const Index width = element_types[type].bytes;
        const Index bytes =
            std::accumulate(array.sizes.begin(), array.sizes.end(), width, checked_product);
        if (bytes > 0 && array.data == nullptr) refuse("a null pointer");
        if (reinterpret_cast<std::uintptr_t>(array.data) % static_cast<std::size_t>(width) != 0)
            refuse("misaligned elements");
    }

    [[noreturn, gnu::cold]] void refuse(std::string_view given) const {
        raise<InvalidArgumentError>({"weft: the input ", description(), " was given ", given});
    }
};

}  // namespace weft::detail::library
