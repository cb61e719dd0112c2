#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/real.hpp>
#include <weft/io/event_file.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/summary_values.hpp>

namespace weft {
namespace detail::summaries {

template <class Range>
using ValueOf = std::remove_cvref_t<decltype(*std::begin(std::declval<const Range&>()))>;

template <class Range>
concept Numbers = std::is_arithmetic_v<ValueOf<Range>>;

template <class Range>
concept Pixels = std::floating_point<ValueOf<Range>> || std::same_as<ValueOf<Range>, std::uint8_t>;

inline char to_sample(std::uint8_t value) noexcept { return static_cast<char>(value); }

char to_sample(std::floating_point auto value) noexcept {
    const auto share = static_cast<double>(value);
    if (is_nan(share)) return 0;
    return static_cast<char>(std::lround(std::clamp(share, 0.0, 1.0) * 255));
}

}  // namespace detail::summaries

/// How flat pixels make an image. One to four channels are grey, grey with alpha, RGB and RGBA.
struct ImageShape {
    std::size_t height = 0;
    std::size_t width = 0;
    std::size_t channels = 1;
};

/// Writes a new TensorBoard event file in a directory.
///
/// All members are thread-safe, but for moving and destroying it. Each summary allocates, and
/// blocks for one write to the file. When the call returns, TensorBoard can see it; if the write
/// fails, the call throws, and the writer can be used again.
class SummaryWriter {
public:
    /// Makes the directory if it is missing. Earlier event files in it stay.
    template <class = detail::OnDemand>
    explicit SummaryWriter(const std::filesystem::path& directory)
        : file_(std::make_unique<detail::files::EventFile<>>(directory)) {}

    /// Stored as a float. NaN, infinities and any order of steps are kept.
    template <class Value>
        requires std::is_arithmetic_v<Value>
    void scalar(std::string_view tag, Value value, detail::Integer auto step) {
        add(tag, detail::summaries::scalar_value(static_cast<float>(value)), step);
    }

    /// The distribution of a `Tensor` or any range of numbers, which must be finite.
    void histogram(std::string_view tag, const detail::summaries::Numbers auto& values,
                   detail::Integer auto step, int buckets = 30) {
        std::vector<double> all;
        if constexpr (requires { std::size(values); })
            all.reserve(static_cast<std::size_t>(std::size(values)));
        for (const auto value : values) all.push_back(static_cast<double>(value));
        check_histogram(tag, all, buckets);
        add(tag, detail::summaries::histogram_value(all, static_cast<std::size_t>(buckets)), step);
    }

    /// TensorBoard shows it as Markdown.
    void text(std::string_view tag, std::string_view content, detail::Integer auto step) {
        add(tag, detail::summaries::text_value(content), step);
    }

    /// A `Tensor` of [height, width] or [height, width, channels]. Bytes run from 0 to 255, and
    /// real numbers from 0 to 1, beyond which they are clipped.
    template <detail::summaries::Pixels Image>
        requires(Image::rank == 2 || Image::rank == 3)
    void image(std::string_view tag, const Image& pixels, detail::Integer auto step) {
        const std::size_t channels = Image::rank == 3 ? pixels.extent(2) : 1;
        image(tag, pixels, {pixels.extent(0), pixels.extent(1), channels}, step);
    }

    /// The same from any range, in row-major order: `image("digit", pixels, {28, 28}, step)`.
    void image(std::string_view tag, const detail::summaries::Pixels auto& pixels,
               const ImageShape& shape, detail::Integer auto step) {
        std::string samples;
        for (const auto value : pixels) samples += detail::summaries::to_sample(value);
        check_image(tag, samples.size(), shape);
        add(tag, detail::summaries::image_value(samples, shape.width, shape.channels), step);
    }

    /// Blocks until all summaries are on the disk. Only a power cut makes that matter, or a network
    /// file system, which may hold back both the data and its errors.
    template <class = detail::OnDemand>
    void flush() {
        file_->sync();
    }

    /// The event file.
    [[nodiscard]] const std::filesystem::path& path() const noexcept { return file_->path(); }

private:
    static constexpr std::size_t max_bytes = std::size_t{1} << 29U;

    [[noreturn]] void refuse(std::string_view tag, const std::string& cause) const {
        throw InvalidArgumentError("weft: \"" + detail::files::text_of(path()) +
                                   "\" cannot take the summary " + detail::files::json_string(tag) +
                                   ": " + cause);
    }

    template <class = detail::OnDemand>
    void check_histogram(std::string_view tag, std::span<const double> values, int buckets) const {
        if (buckets < 1 || buckets > 1'000'000) {
            refuse(tag, "a histogram has 1 to 1000000 buckets, not " + std::to_string(buckets));
        }
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (!detail::is_finite(values[i])) {
                refuse(tag, "value " + std::to_string(i) + " is " + std::to_string(values[i]));
            }
        }
    }

    template <class = detail::OnDemand>
    void check_image(std::string_view tag, std::size_t count, const ImageShape& shape) const {
        const auto [height, width, channels] = shape;
        const std::string image = "an image of [" + std::to_string(height) + ", " +
                                  std::to_string(width) + ", " + std::to_string(channels) + "]";
        if (channels < 1 || channels > 4) refuse(tag, image + " needs 1 to 4 channels, last");
        if (height == 0 || width == 0) refuse(tag, image + " is empty");
        if (count / channels / width != height || count != height * width * channels) {
            refuse(tag, image + " cannot be made of " + std::to_string(count) + " values");
        }
    }

    void add(std::string_view tag, const detail::files::ProtoMessage& value, auto step) {
        if (tag.empty()) refuse(tag, "it needs a tag");
        if (value.encoded().size() > max_bytes) refuse(tag, "it is larger than 512 MB");
        file_->add(detail::summaries::tagged(tag, value), static_cast<std::int64_t>(step));
    }

    std::unique_ptr<detail::files::EventFile<>> file_;
};

}  // namespace weft
