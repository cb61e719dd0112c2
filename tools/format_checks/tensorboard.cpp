// Writes each kind of summary into the directory that the argument names.

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include <weft/io/summary_writer.hpp>

int main(int argc, char** argv) try {
    if (argc != 2) return 2;
    weft::SummaryWriter writer{argv[1]};

    writer.scalar("loss", 0.1, 0);
    writer.scalar("loss", std::numeric_limits<float>::quiet_NaN(), -1);
    writer.scalar("loss", 7, std::int64_t{1} << 40U);
    writer.scalar("<b>\"\\\n\u00e9\xff", 1, 1);

    std::vector<int> squares;
    squares.reserve(1000);
    for (int i = 0; i < 1000; ++i) squares.push_back(i * i);
    writer.histogram("squares", squares, 1);
    writer.histogram("equal", std::vector{2.5, 2.5}, 1);
    writer.histogram("empty", std::vector<float>{}, 1);

    writer.text("note", std::string("a\0b", 3) + " <script> \U0001F600 \xc3", 2);

    // Large enough for several of zlib's blocks.
    for (std::size_t channels = 1; channels <= 4; ++channels) {
        std::vector<std::uint8_t> pixels(200 * 300 * channels);
        for (std::size_t i = 0; i < pixels.size(); ++i)
            pixels[i] = static_cast<std::uint8_t>(i % 251);
        writer.image("image/" + std::to_string(channels), pixels, {200, 300, channels}, 3);
    }

    weft::SummaryWriter{argv[1]}.scalar("loss", 8, 5);
} catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
