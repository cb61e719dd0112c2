#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/png.hpp>
#include <weft/io/protobuf.hpp>

// TensorBoard's `Summary.Value` for each kind of summary, to be `tagged`. Comments give the
// fields' names in its .proto files.

namespace weft::detail::summaries {

using files::ProtoMessage;

/// The `Summary` that holds one value.
inline ProtoMessage tagged(std::string_view tag, const ProtoMessage& value) {
    return ProtoMessage().message(/*value*/ 1,
                                  ProtoMessage().string(/*tag*/ 1, tag).fields_of(value));
}

inline ProtoMessage scalar_value(float value) {
    return ProtoMessage().float32(/*simple_value*/ 2, value);
}

template <class = OnDemand>
ProtoMessage text_value(std::string_view text) {
    constexpr int dt_string = 7;
    ProtoMessage tensor;
    tensor.integer(/*dtype*/ 1, dt_string).message(/*tensor_shape*/ 2, {});
    tensor.string(/*string_val*/ 8, text);

    ProtoMessage metadata;
    metadata.message(/*plugin_data*/ 1, ProtoMessage().string(/*plugin_name*/ 1, "text"));
    return ProtoMessage().message(/*tensor*/ 8, tensor).message(/*metadata*/ 9, metadata);
}

/// The arguments are those of `encode_png`.
template <class = OnDemand>
ProtoMessage image_value(std::string_view samples, std::size_t width, std::size_t channels) {
    ProtoMessage image;
    image.integer(/*height*/ 1, static_cast<std::int64_t>(samples.size() / (width * channels)));
    image.integer(/*width*/ 2, static_cast<std::int64_t>(width));
    image.integer(/*colorspace*/ 3, static_cast<std::int64_t>(channels));
    image.bytes(/*encoded_image_string*/ 4, files::encode_png(samples, width, channels));
    return ProtoMessage().message(/*image*/ 4, image);
}

/// Buckets of equal width from the least value to the greatest, or one if those are equal. Each
/// includes its lower edge, and the last its upper edge too. All values are finite.
template <class Later = OnDemand>
ProtoMessage histogram_value(std::span<const double> values, std::size_t buckets) {
    if (values.empty()) return ProtoMessage().message(/*histo*/ 5, {});
    const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
    if (*least == *greatest) buckets = 1;

    using Numbers = Deferred<std::vector<double>, Later>;
    Numbers limits(buckets);
    for (std::size_t b = 0; b < buckets; ++b) {
        const double share = static_cast<double>(b + 1) / static_cast<double>(buckets);
        limits[b] = std::lerp(*least, *greatest, share);
    }
    Numbers counts(buckets);
    double sum = 0;
    double sum_of_squares = 0;
    for (const double value : values) {
        const auto limit = std::upper_bound(limits.begin(), limits.end() - 1, value);
        counts[static_cast<std::size_t>(limit - limits.begin())] += 1;
        sum += value;
        sum_of_squares += value * value;
    }

    ProtoMessage histogram;
    histogram.float64(/*min*/ 1, *least).float64(/*max*/ 2, *greatest);
    histogram.float64(/*num*/ 3, static_cast<double>(values.size()));
    histogram.float64(/*sum*/ 4, sum).float64(/*sum_squares*/ 5, sum_of_squares);
    histogram.packed(/*bucket_limit*/ 6, limits).packed(/*bucket*/ 7, counts);
    return ProtoMessage().message(/*histo*/ 5, histogram);
}

}  // namespace weft::detail::summaries
