// The language model's example, against what `transformers` computes. tools/pytorch-reference has
// recorded that.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "../../examples/language_model/llama.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace llama_test {

using namespace weft::literals;
using reference::array_of;
using reference::check_close;

struct Tiny {
    static constexpr int vocab_size = 300;
    static constexpr int hidden_size = 32;
    static constexpr int intermediate_size = 40;
    static constexpr int num_hidden_layers = 2;
    static constexpr int num_attention_heads = 4;
    static constexpr int num_key_value_heads = 2;
    static constexpr int head_dim = 8;
    static constexpr double rms_norm_eps = 1e-5;
    static constexpr double rope_theta = 10000;
    static constexpr bool tie_word_embeddings = true;
    static constexpr int capacity = 35;
    using Cache = float;
};
using Net = Llama<Tiny>;

constexpr auto recorded_tokens = weft::variable<"tokens", int, 1, 35>();
constexpr auto recorded_logits = weft::variable<"logits", float, 35, 8>();
constexpr auto recorded_gradient = weft::variable<"gradient", float, 32>();

inline auto recording() {
    weft::Session<recorded_tokens, recorded_logits, recorded_gradient> session;
    weft::restore(session, WEFT_TEST_DATA "/pytorch/llama/expected.safetensors");
    return session.run(recorded_tokens, recorded_logits, recorded_gradient);
}

inline const std::string checkpoint = WEFT_TEST_DATA "/pytorch/llama/model.safetensors";

constexpr auto first_logits(auto logits) { return weft::slice<1, 0, 8>(weft::squeeze<0>(logits)); }

TEST_CASE("a Llama's logits and gradient are PyTorch's") {
    constexpr auto logits = Net::logits(Net::features());
    constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(
        weft::slice<1, 0, -1>(logits), weft::slice<1, 1>(Net::tokens)));
    constexpr auto gradient =
        weft::gradient(loss, weft::variable<"0/attention_norm/gamma", float, 32>(weft::ones));
    const auto [tokens, expected, expected_gradient] = recording();

    tested::Session<loss> session;
    weft::restore(session, checkpoint, {.pytorch = Net::hugging_face_names().pytorch});
    const auto [found, found_gradient] =
        session.run(first_logits(logits), gradient, Net::tokens = tokens);
    check_close(array_of(found), array_of(expected), 2e-5);
    check_close(array_of(found_gradient), array_of(expected_gradient), 2e-5);
}

TEST_CASE("a Llama streams in blocks of any size, until its cache is full") {
    weft::Frozen<20, first_logits(Net::logits(Net::features(weft::streaming)))> model;
    REQUIRE(model.load(weft::io::MappedFile(checkpoint), Net::hugging_face_names()).ok());
    const auto [tokens, expected, unused] = recording();

    for (int stream = 0; stream < 2; ++stream, model.reset()) {
        std::vector<double> found;
        for (const std::size_t size : std::array<std::size_t, 5>{11, 1, 2, 20, 1}) {
            const std::span block(tokens.data() + found.size() / 8, size);
            const auto& logits = model(Net::tokens = block);
            found.insert(found.end(), logits.begin(), logits.end());
            if (size < 20) continue;
            model(Net::tokens = block.first(2));
            CHECK(model.status().code == weft::Status::Code::cache_full);
            CHECK(model.status().message() ==
                  "weft: the cache of 'attention' is full: it holds 35 positions, and this call "
                  "needs 36");
        }
        check_close({{35, 8}, found}, array_of(expected), 2e-5);
    }
}

TEST_CASE("a long stream with a 16-bit cache attends as the whole does, and has its gradient") {
    constexpr auto x = weft::placeholder<"x", float, 2, weft::dim<"time">, 6>();
    constexpr auto layer = weft::grouped_query_attention<"a", 2, 1, 18>(
        weft::causal_mask, weft::rotary_embedding(50_w, weft::interleaved),
        weft::kv_cache<230, weft::float16>);
    constexpr auto block = weft::placeholder<"block", float, 2, weft::dim<"block">, 6>();
    constexpr auto streamed = layer(block, weft::streaming);
    constexpr auto noise = weft::random_normal<"noise", float, 2, 220, 6>();
    weft::Session<layer(x), streamed, noise> session{{.seed = 2}};
    const auto values = session.run(noise);
    const auto [whole, whole_gradient] = session.run(
        layer(x), weft::gradient(weft::square(weft::slice<1, -1>(layer(x))), x), x = values);

    const auto part = [](const auto& all, std::size_t start, std::size_t length) {
        weft::Tensor<float, 2, weft::dynamic, 6> some(length);
        for (std::size_t i = 0; i < 2; ++i)
            std::copy_n(&all(i, start, 0), length * 6, &some(i, 0, 0));
        return some;
    };
    std::size_t start = 0;
    for (const std::size_t length : std::array<std::size_t, 4>{101, 1, 117, 1}) {
        const auto [found, gradient] =
            session.run(streamed, weft::gradient(weft::square(streamed), block),
                        block = part(values, start, length));
        check_close(array_of(found), array_of(part(whole, start, length)), 2e-3);
        if (start == 219)
            check_close(array_of(gradient), array_of(part(whole_gradient, start, 1)), 2e-4);
        start += length;
    }
}

TEST_CASE(
    "rotary_embedding turns neighbours by their own frequencies, and rms_norm takes any size") {
    constexpr auto x = weft::placeholder<"x", float, 1, 1, 4>();
    constexpr auto turned =
        weft::rotary_embedding(weft::constant<float>(1_w, 0.25_w), weft::interleaved)(x, 2_w);
    constexpr auto normal = weft::rms_norm<"n">()(x * 1e30_w);
    tested::Session<normal> session;
    const auto [rotated, scaled] = session.run(turned, normal, x = {1.F, 0.F, 0.F, -1.F});
    reference::check_elements(rotated, {std::cos(2), std::sin(2), std::sin(0.5), -std::cos(0.5)});
    reference::check_elements(scaled, {std::sqrt(2), 0, 0, -std::sqrt(2)});
}

}  // namespace llama_test
