#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/idx.hpp>

namespace example {

namespace fs = std::filesystem;

inline constexpr std::string_view default_folder = "/usr/share/datasets/fashion-mnist";

struct Examples {
    weft::Tensor<float, weft::dynamic, 784> images;
    weft::Tensor<int, weft::dynamic> labels;
};

/// Copies of the data set differ in how they name their files.
inline fs::path find_file(const fs::path& folder, const std::string& stem,
                          const std::string& format) {
    const std::string usual = stem + '-' + format;
    const std::string dotted = stem + '.' + format;
    for (const std::string& name : {usual, usual + ".gz", dotted, dotted + ".gz"}) {
        if (fs::is_regular_file(folder / name)) return folder / name;
    }
    throw weft::NotFoundError("found neither " + usual + " nor " + usual + ".gz in \"" +
                              folder.string() + "\"");
}

/// `part` is "train" or "t10k". Pixels are scaled to [0, 1].
inline Examples load_mnist(const fs::path& folder, const std::string& part) {
    const fs::path images_file = find_file(folder, part + "-images", "idx3-ubyte");
    const fs::path labels_file = find_file(folder, part + "-labels", "idx1-ubyte");
    auto images = weft::io::read_idx<float, weft::dynamic, 784>(images_file);
    auto labels = weft::io::read_idx<int, weft::dynamic>(labels_file);
    if (images.empty()) throw weft::InvalidArgumentError(images_file.string() + " has no images");
    if (images.extent(0) != labels.size()) {
        throw weft::InvalidArgumentError(
            images_file.string() + " has " + std::to_string(images.extent(0)) + " images, but " +
            labels_file.string() + " has " + std::to_string(labels.size()) + " labels");
    }
    for (const int label : labels) {
        if (label < 0 || label > 9) {
            throw weft::InvalidArgumentError(labels_file.string() + " has the label " +
                                             std::to_string(label) + ", but classes are 0 to 9");
        }
    }
    for (float& pixel : images) pixel /= 255;
    return {std::move(images), std::move(labels)};
}

}  // namespace example
