// The names and shapes of the layers' variables are a promise. The stored file never changes, so a
// new layer gets a file of its own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <weft/weft.hpp>

#include "checkpoints/state.hpp"

namespace checkpoint_test::layer_names {

constexpr auto images = weft::placeholder<"images", float, 1, 4, 4, 2>();
constexpr auto words = weft::placeholder<"words", int, 1, 4>();

constexpr auto from_images = weft::sequential(
    weft::conv2d<"conv2d", 3, 1, 2>(), weft::depthwise_conv2d<"depthwise_conv2d", 2, 1, 2>(),
    weft::conv2d_transpose<"conv2d_transpose", 2, 1, 3>(), weft::batch_norm<"batch_norm">(),
    weft::scope<"scope">(weft::repeat<2>(weft::dense<"dense", 3>())))(images);

constexpr auto from_words = weft::sequential(
    weft::embedding<"embedding", 5, 2>(), weft::conv1d<"conv1d", 3, 2>(),
    weft::depthwise_conv1d<"depthwise_conv1d", 2>(),
    weft::conv1d_transpose<"conv1d_transpose", 2, 3>(), weft::layer_norm<"layer_norm">(),
    weft::multi_head_attention<"attention", 3, 1, 4>(),
    weft::bidirectional(weft::lstm<"lstm", 3>(weft::return_sequences)),
    weft::gru<"gru", 3>(weft::return_sequences),
    weft::gru<"reset_before", 3>(weft::reset_before))(words);

constexpr auto decoded = weft::sequential(weft::embedding<"embedding", 5, 2, weft::bfloat16>(),
                                          weft::rms_norm<"rms_norm">(),
                                          weft::grouped_query_attention<"attention", 2, 1, 3>(),
                                          weft::gated_feed_forward<"mlp", 3>())(words);

constexpr auto accumulating = weft::sgd()
                                  .accumulate(weft::scalar<2>)
                                  .minimize(weft::square(weft::variable<"w", float>(weft::ones)));

template <class Session>
void check_loads_whole(const std::string& stem) {
    const fs::path path = fixture("safetensors/" + stem + ".safetensors");
    Session session{{.seed = 1}};
    weft::restore(session, path);

    const std::string stored = read_file(path);
    const std::string again = saved(session);
    const st::Contents restored = contents_of(again);
    for (const auto& [name, entry] : contents_of(stored).entries) {
        CHECK(st::text_of(restored.entries.at(name).data) == st::text_of(entry.data));
    }
}

TEST_CASE("a stored checkpoint of every layer loads whole") {
    check_loads_whole<weft::Session<from_images, from_words>>("version1_layers");
    check_loads_whole<weft::Session<decoded>>("version1_decoder");
    check_loads_whole<weft::Session<accumulating>>("version1_accumulated");
}

TEST_CASE("every format version has a stored checkpoint") {
    for (std::uint64_t version = 1; version <= st::format_version; ++version) {
        CHECK(
            fs::exists(fixture("safetensors/version" + std::to_string(version) + ".safetensors")));
    }
}

}  // namespace checkpoint_test::layer_names
