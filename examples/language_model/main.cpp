// A language model as a program. build.py writes config.hpp, and compiles this.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <iterator>
#include <map>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/frozen.hpp>
#include <weft/frozen/save_narrowed.hpp>
#include <weft/frozen/threads.hpp>

#include "config.hpp"
#include "llama.hpp"
#include "tokenizer.hpp"

namespace language_model {

constexpr const char* usage = R"(usage: language_model COMMAND WEIGHTS [OPTION VALUE]... < TEXT
  generate     continues the text: --tokens 128, --temperature 0, --seed 0
  logits       prints the score of each token that may follow it
  perplexity   prints that of the second half of each --window 512 tokens
  tokenize     prints its tokens
  convert      writes WEIGHTS, --from a model.safetensors
Each takes --threads 1.
)";

using Net = Llama<Config>;
constexpr auto next_logits = Net::logits(weft::slice<1, -1>(Net::features(weft::streaming)));

/// A longer prompt goes in blocks, which keeps the workspace small.
constexpr std::size_t block = 96;
using Model = FrozenWithWeights<block, next_logits>;

using Options = std::map<std::string, std::string>;

class Reader {
public:
    Reader(const std::string& weights, int threads) : threads_(threads) {
        const weft::LoadStatus status = model_.load(weft::io::MappedFile(weights));
        if (!status.ok()) throw std::runtime_error(status.message());
    }

    /// Takes some more tokens, and gives the scores of the next.
    std::span<const float> read(std::span<const int> tokens) {
        if (tokens.empty()) throw std::runtime_error("the text is empty");
        std::span<const float> logits;
        for (std::size_t at = 0; at < tokens.size(); at += block) {
            logits = model_(Net::tokens = tokens.subspan(at, std::min(block, tokens.size() - at)),
                            threads_);
            if (!model_.status().ok()) throw std::runtime_error(model_.status().message());
        }
        return logits;
    }

    void forget() { model_.reset(); }

private:
    Model model_;
    weft::Threads threads_;
};

/// Not yet divided by their sum.
std::vector<double> probabilities(std::span<const float> logits, double temperature) {
    const float peak = std::ranges::max(logits);
    std::vector<double> all;
    for (const float logit : logits) all.push_back(std::exp((logit - peak) / temperature));
    return all;
}

int sample(std::span<const float> logits, double temperature, std::mt19937_64& engine) {
    if (temperature <= 0)
        return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
    const std::vector<double> weights = probabilities(logits, temperature);
    return std::discrete_distribution(weights.begin(), weights.end())(engine);
}

void generate(Reader& reader, const Tokenizer& tokenizer, std::span<const int> prompt,
              const Options& options) {
    using Clock = std::chrono::steady_clock;
    const auto report = [](const char* what, auto count, Clock::time_point since) {
        const std::chrono::duration<double> time = Clock::now() - since;
        std::cerr << what << ' ' << count << " tokens in " << time.count() << " s\n";
    };
    const int most = std::stoi(options.at("--tokens"));
    const double temperature = std::stod(options.at("--temperature"));
    std::mt19937_64 engine(std::stoull(options.at("--seed")));

    Clock::time_point start = Clock::now();
    std::span<const float> logits = reader.read(prompt);
    report("read", prompt.size(), start);

    start = Clock::now();
    int count = 0;
    for (; count < most; ++count) {
        const int token = sample(logits, temperature, engine);
        if (std::ranges::count(Config::eos_token_id, token) > 0) break;
        std::cout << tokenizer.text_of(token) << std::flush;
        logits = reader.read({&token, 1});
    }
    std::cout << std::endl;  // NOLINT(performance-avoid-endl): it must come before the report.
    report("generated", count, start);
}

double perplexity(Reader& reader, std::span<const int> text, std::size_t window) {
    if (window < 3 || text.size() < window)
        throw std::runtime_error("the text does not fill a window");
    double surprise = 0;
    int count = 0;
    for (; text.size() >= window; text = text.subspan(window), reader.forget()) {
        for (std::size_t known = 0, at = window / 2 + 1; at < window; known = at++, ++count) {
            const auto odds = probabilities(reader.read(text.subspan(known, at - known)), 1);
            surprise += std::log(std::accumulate(odds.begin(), odds.end(), 0.0) /
                                 odds[static_cast<std::size_t>(text[at])]);
        }
    }
    return std::exp(surprise / count);
}

/// False if the command line is wrong.
bool run(const std::vector<std::string>& words) {
    Options options{{"--tokens", "128"}, {"--temperature", "0"}, {"--seed", "0"},
                    {"--window", "512"}, {"--threads", "1"},     {"--from", ""}};
    if (words.size() < 2 || words.size() % 2 != 0) return false;
    for (std::size_t at = 2; at < words.size(); at += 2) {
        if (!options.contains(words[at])) return false;
        options[words[at]] = words[at + 1];
    }
    const std::string& command = words[0];
    if (command == "convert") {
        weft::save_narrowed<Model>(options["--from"], words[1], Net::hugging_face_names());
        return true;
    }

    const Tokenizer tokenizer(vocabulary);
    const auto tokens = [&] {
        return tokenizer.encode(std::string(std::istreambuf_iterator(std::cin), {}));
    };
    if (command == "tokenize") {
        for (const int token : tokens()) std::cout << token << '\n';
        return true;
    }

    Reader reader(words[1], std::stoi(options["--threads"]));
    if (command == "generate") {
        generate(reader, tokenizer, tokens(), options);
    } else if (command == "logits") {
        for (const float logit : reader.read(tokens())) std::cout << logit << '\n';
    } else if (command == "perplexity") {
        std::cout << perplexity(reader, tokens(), std::stoul(options["--window"])) << '\n';
    } else {
        return false;
    }
    return true;
}

}  // namespace language_model

int main(int argc, char** argv) {
    try {
        if (language_model::run({argv + 1, argv + argc})) return 0;
    } catch (const std::invalid_argument&) {
        std::cerr << "an option needs a number\n";
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
    std::cerr << language_model::usage;
    return 2;
}
