// A program's inputs and outputs.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include <weft/io/atomic_file.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/read_array.hpp>
#include <weft/library/port.hpp>

namespace weft::detail::cli {

using library::Array;

/// Converts a file's elements into those of an array that has room for them.
using Reader = void (*)(files::Content&, const files::StoredArray&, Array&);

template <class T>
void read_as(files::Content& content, const files::StoredArray& stored, Array& array) {
    const std::span elements(reinterpret_cast<T*>(array.bytes.data()),
                             array.bytes.size() / sizeof(T));
    files::read_elements(content, stored, elements);
}

inline Array read_input(const std::filesystem::path& path, const library::Port& port, Reader read) {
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
    Array array;
    array.reshape(port.type, stored.sizes);
    read(file, stored, array);
    return array;
}

inline void write_output(const std::filesystem::path& path, const Array& array) {
    const library::ElementType& type = library::element_types[array.type];
    files::AtomicFile<> file(path);
    file.write(files::npy_header({type.kind, static_cast<std::size_t>(type.bytes)}, array.sizes));
    file.write(std::span(array.bytes));
    file.commit();
}

}  // namespace weft::detail::cli
