// Misuse of datasets and file readers. run.py describes the form of a case.

#include <memory>
#include <optional>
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
    // shows: std::vector<char
    const std::vector<char> labels{'a', 'b'};
    for (auto&& [xs, ys] : weft::data::from_tensor_slices(images, labels).batch(2)) xs[0] = 0;
#elif CASE == 0
    const std::vector<int> labels{1, 2};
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

auto numbers() { return weft::data::from_range({1, 2}); }

auto boxes() {
    return numbers().map([](int x) { return std::make_unique<int>(x); });
}

void a_range_must_be_one() {
#if CASE == 5
    // shows: from_range takes a range
    const auto numbers = weft::data::from_range(5).batch(2);
#elif CASE == 0
    const auto numbers = weft::data::from_range({5}).batch(2);
#endif
}

void a_range_must_be_rereadable(std::vector<std::unique_ptr<int>>& boxes) {
#if CASE == 6
    // shows: use from_generator
    // shows: unique_ptr
    const auto numbers = weft::data::from_range(boxes);
#elif CASE == 0
    const auto numbers = weft::data::from_range(std::vector<int>(boxes.size()));
#endif
}

void a_generator_needs_a_factory() {
#if CASE == 7
    // shows: takes a factory
    const auto ones = weft::data::from_generator([] { return std::optional(1); });
#elif CASE == 0
    const auto ones = weft::data::from_generator([] { return [] { return std::optional(1); }; });
#endif
}

void a_queue_must_outlive_its_dataset(weft::FifoQueue<int>& queue) {
#if CASE == 8
    // shows: from_queue
    // shows: temporary
    const auto numbers = weft::data::from_queue(weft::FifoQueue<int>(2));
#elif CASE == 0
    const auto numbers = weft::data::from_queue(queue);
#endif
}

void zipping_needs_datasets(const std::vector<int>& labels) {
#if CASE == 9
    // shows: zip takes datasets
    // shows: std::vector<int
    for (auto&& [x, y] : weft::data::zip(numbers(), labels)) x += y;
#elif CASE == 0
    for (auto&& [x, y] : weft::data::zip(numbers(), weft::data::from_range(labels))) x += y;
#endif
}

void mapping_takes_each_component() {
#if CASE == 10
    // shows: map's function
    // shows: one argument for each component
    const auto mapped = numbers().map([](auto x, auto y) { return x + y; });
#elif CASE == 0
    const auto mapped = numbers().map([](auto x) { return x + x; });
#endif
}

void mapping_shares_its_function() {
#if CASE == 11
    // shows: must not be mutable
    const auto mapped = numbers().map([sum = 0](int x) mutable { return sum += x; }, 2);
#elif CASE == 0
    const auto mapped = numbers().map([sum = 0](int x) { return sum + x; }, 2);
#endif
}

void mapping_gives_a_value() {
#if CASE == 12
    // shows: must return
    const auto mapped = numbers().map([](int) {});
#elif CASE == 0
    const auto mapped = numbers().map([](int x) { return x; });
#endif
}

void filtering_changes_nothing() {
#if CASE == 13
    // shows: filter's predicate
    // shows: const argument
    const auto kept = numbers().filter([](int& x) { return x > 1; });
#elif CASE == 0
    const auto kept = numbers().filter([](const int& x) { return x > 1; });
#endif
}

void a_static_batch_has_rows() {
#if CASE == 14
    // shows: size must be at least 1
    const auto batches = numbers().batch<0>();
#elif CASE == 0
    const auto batches = numbers().batch<1>();
#endif
}

void padding_is_spelled_out() {
#if CASE == 15
    // shows: one pad_with for all
    const auto batches = numbers().padded_batch(2, -1);
#elif CASE == 0
    const auto batches = numbers().padded_batch(2, weft::data::pad_with(-1));
#endif
}

void interleaving_needs_sequences() {
#if CASE == 16
    // shows: a dataset or a range
    const auto all = numbers().interleave([](int x) { return x; }, 2);
#elif CASE == 0
    const auto all = numbers().interleave([](int x) { return std::vector{x}; }, 2);
#endif
}

void windows_copy() {
#if CASE == 17
    // shows: window needs components that can be copied
    const auto windows = boxes().window(2, 1);
#elif CASE == 0
    const auto windows = boxes().batch(2);
#endif
}

void caches_copy() {
#if CASE == 18
    // shows: cache needs components that can be copied
    const auto cached = boxes().cache();
#elif CASE == 0
    const auto cached = numbers().cache();
#endif
}
