// Runs on the host. Makes up the spotter's weights, and writes them as source, along with what
// plain loops compute from them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "keywords.hpp"

namespace {

using keywords::channels;
using Numbers = std::vector<double>;

std::map<std::string, Numbers, std::less<>> weights;

/// Steps above zero, from 0 to 255.
struct Image {
    int height = 0;
    int width = 0;
    int depth = 0;
    Numbers steps{};

    [[nodiscard]] double at(int y, int x, int channel) const {
        if (y < 0 || y >= height || x < 0 || x >= width) return 0;
        return steps.begin()[(y * width + x) * depth + channel];
    }
};

Image convolve(const Image& in, const std::string& name, int high, int wide, int stride) {
    const auto kernel = weights.at(name + "/kernel").begin();
    const bool is_depthwise = name.ends_with("depthwise");
    const int inputs = is_depthwise ? 1 : in.depth;
    Image out{(in.height + stride - 1) / stride, (in.width + stride - 1) / stride, channels};
    const int top = ((out.height - 1) * stride + high - in.height) / 2;
    const int left = ((out.width - 1) * stride + wide - in.width) / 2;
    for (int at = 0; at < out.height * out.width * channels; ++at) {
        const int filter = at % channels;
        const int x = at / channels % out.width * stride - left;
        const int y = at / channels / out.width * stride - top;
        double sum = 0;
        for (int term = 0; term < high * wide * inputs; ++term) {
            const int tap = term / inputs;
            sum += in.at(y + tap / wide, x + tap % wide, is_depthwise ? filter : term % inputs) *
                   kernel[term * channels + filter];
        }
        const double real = sum * weights.at(name + "/scale").begin()[filter] +
                            weights.at(name + "/bias").begin()[filter];
        out.steps.push_back(std::clamp(std::nearbyint(real), 0.0, 255.0));
    }
    return out;
}

Numbers chances_by_loops() {
    Image image{keywords::frames, keywords::bands, 1};
    for (const int byte : keywords::utterance) image.steps.push_back(byte + 128);
    image = convolve(image, "first", 10, 4, 2);
    for (const std::string block : {"1", "2", "3", "4"})
        image =
            convolve(convolve(image, block + "/depthwise", 3, 3, 1), block + "/pointwise", 1, 1, 1);

    Numbers chances(keywords::words);
    const int pixels = image.height * image.width;
    auto weight = weights.at("out/kernel").begin();
    for (int channel = 0; channel < channels; ++channel) {
        double total = 0;
        for (int pixel = 0; pixel < pixels; ++pixel)
            total += image.at(pixel / image.width, pixel % image.width, channel);
        for (double& logit : chances) logit += std::nearbyint(total / pixels) * *weight++ / 32768;
    }
    for (double& chance : chances) chance = std::exp(chance);
    const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
    for (double& chance : chances) chance /= total;
    return chances;
}

/// Scales are powers of two and biases are whole, so that floats round as doubles do.
template <class Variable>
void make_up(auto& session, Variable variable) {
    const std::string name(Variable::name.view());
    weft::detail::TensorOf<typename Variable::Element, typename Variable::Shape> values;
    const auto stream = static_cast<std::uint32_t>(weights.size() + 1);
    for (std::uint32_t i = 0; auto& value : values) {
        const double usual_scale = name.ends_with("depthwise/scale") ? 0x1p-8 : 0x1p-10;
        const int byte = keywords::noise(stream, i++);
        value =
            static_cast<Variable::Element>(name.ends_with("scale")  ? usual_scale * (1 + (byte & 1))
                                           : name.ends_with("bias") ? (byte + 128) / 4
                                                                    : byte);
    }
    weights[name].assign(values.begin(), values.end());
    session[variable].assign(values);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    const std::filesystem::path folder = argv[1];
    weft::Session<keywords::chances> session;
    [&]<class... Variables>(weft::List<Variables...>) {
        (make_up(session, Variables{}), ...);
    }(weft::detail::upstream_variables<decltype(keywords::chances)>());

    weft::save_as_source(session, folder / "checkpoint.cpp", "keywords::checkpoint");
    weft::save_prepared(weft::freeze(session, keywords::chances), folder / "prepared.cpp",
                        "keywords::prepared");

    std::ofstream file(folder / "expected.cpp");
    file.precision(9);
    file << "#include <array>\nnamespace keywords {\nextern const std::array<float, "
         << keywords::words << "> expected{" << std::showpoint;
    for (const double chance : chances_by_loops()) file << chance << "F, ";
    file << "};\n}\n";
    return file.flush() ? 0 : 1;
}
