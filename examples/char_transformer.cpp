// A character-level transformer. It reads lines such as "the fox is blue, a blue fox.", whose
// ends it can only predict by attending to their starts, and then completes some that it never saw.

#include <array>
#include <cstddef>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr std::string_view alphabet = " ,.abcdefghijklmnopqrstuvwxyz";
constexpr std::size_t context = 28;
constexpr std::size_t batch_size = 16;
constexpr int width = 32;

constexpr auto length = weft::dim<"length">;
constexpr auto letters = weft::placeholder<"letters", int, weft::dynamic, length>();
constexpr auto following = weft::placeholder<"following", int, weft::dynamic, length>();
using Lines = weft::Tensor<int, weft::dynamic, length>;

constexpr auto embed = [](auto codes) {
    return weft::embedding<"letter", alphabet.size(), width>()(codes) +
           weft::embedding<"position", context, width>()(weft::iota<length>());
};
constexpr auto block =
    weft::sequential(weft::residual(weft::sequential(
                         weft::layer_norm<"attention_norm">(),
                         weft::multi_head_attention<"attention", 4, width / 4>(weft::causal_mask))),
                     weft::residual(weft::sequential(weft::layer_norm<"mlp_norm">(),
                                                     weft::dense<"up", 2 * width>(weft::relu),
                                                     weft::dense<"down", width>())));
constexpr auto model = weft::sequential(embed, block, weft::dense<"out", alphabet.size()>());

constexpr auto logits = model(letters);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, following));
constexpr auto train = weft::adam(5e-3_w).minimize(loss);

constexpr std::array animals{"ant", "bee", "cat", "dog", "elk", "fox", "hen", "owl"};
constexpr std::array colours{"rose", "blue", "gold", "pink", "teal", "lime", "gray", "jade"};

std::string start_of_line(std::size_t animal, std::size_t colour) {
    return std::string("the ") + animals.at(animal) + " is " + colours.at(colour) + ",";
}

/// No animal ever has the colour with its own number.
std::string random_line(std::mt19937& random) {
    const std::size_t animal = random() % animals.size();
    const std::size_t colour = (animal + 1 + random() % (colours.size() - 1)) % colours.size();
    return start_of_line(animal, colour) + " a " + colours.at(colour) + " " + animals.at(animal) +
           ".";
}

/// `count` letters of each line, from `first` on, with spaces after its end.
Lines encode(const std::vector<std::string>& lines, std::size_t first, std::size_t count) {
    Lines codes(lines.size(), count);
    for (std::size_t row = 0; row < lines.size(); ++row) {
        for (std::size_t i = 0; i < count; ++i) {
            const char letter = first + i < lines[row].size() ? lines[row][first + i] : ' ';
            codes(row, i) = static_cast<int>(alphabet.find(letter));
        }
    }
    return codes;
}

int main() {
    weft::Session<train> session;
    std::mt19937 random(1);
    std::vector<std::string> lines(batch_size);
    for (int step = 0; step < 600; ++step) {
        for (std::string& line : lines) line = random_line(random);
        session.run(train, letters = encode(lines, 0, context),
                    following = encode(lines, 1, context));
    }

    for (const std::size_t unseen : {0U, 3U, 7U}) {
        std::string line = start_of_line(unseen, unseen);
        while (line.size() <= context && line.back() != '.') {
            const Lines best =
                session.run(weft::argmax<-1>(logits), letters = encode({line}, 0, line.size()));
            line += alphabet[static_cast<std::size_t>(best(0, line.size() - 1))];
        }
        std::cout << line << '\n';
    }
}
