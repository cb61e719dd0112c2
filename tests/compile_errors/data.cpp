// Misuse of datasets and file readers. run.py describes the form of a case.

#include <vector>

#include <weft/weft.hpp>

void slicing_needs_an_axis() {
#if CASE == 1
    // shows: from_tensor_slices
    // shows: at least one axis
    // shows: Tensor<double>
    const auto rows = weft::data::from_tensor_slices(weft::Tensor<double>{}).batch(2);
#elif CASE == 0
    const auto rows = weft::data::from_tensor_slices(weft::Tensor<double, 3>{}).batch(2);
#endif
}

void slicing_needs_tensors(const weft::Tensor<float, weft::dynamic, 4>& images) {
#if CASE == 2
    // shows: weft::Tensors
    // shows: std::vector<int
    const std::vector<int> labels{1, 2};
    for (auto&& [xs, ys] : weft::data::from_tensor_slices(images, labels).batch(2)) xs[0] = 0;
#elif CASE == 0
    const weft::Tensor<int, weft::dynamic> labels{1, 2};
    for (auto&& [xs, ys] : weft::data::from_tensor_slices(images, labels).batch(2)) xs[0] = 0;
#endif
}

void slicing_needs_something() {
#if CASE == 3
    // shows: one or more
    const auto rows = weft::data::from_tensor_slices();
#elif CASE == 0
    const auto rows = weft::data::from_tensor_slices(weft::Tensor<int, 3>{});
#endif
}

void reading_needs_an_element_type() {
#if CASE == 4
    // shows: read_idx converts to float
    // shows: short
    const auto labels = weft::io::read_idx<short, weft::dynamic>("labels");
#elif CASE == 0
    const auto labels = weft::io::read_idx<int, weft::dynamic>("labels");
#endif
}
