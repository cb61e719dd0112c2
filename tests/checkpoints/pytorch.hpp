// PyTorch's models compute the same in weft. tools/pytorch-reference writes the files.
#pragma once

#include <cstddef>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "checkpoints/state.hpp"

namespace checkpoint_test::pytorch {

using weft::InvalidArgumentError;
using Pairs = std::vector<weft::ModulePair>;

inline fs::path recorded(const std::string& name) {
    return fixture("pytorch/" + name + ".safetensors");
}

/// The input "x" or the output "y" of a recorded model.
template <class T>
std::vector<T> numbers(const std::string& model, const std::string& key) {
    const std::string file = read_file(recorded(model));
    std::istringstream text(contents_of(file).metadata.at(key));
    return {std::istream_iterator<T>(text), {}};
}

void check_output(const std::string& model, const auto& output) {
    const auto expected = numbers<double>(model, "y");
    REQUIRE(output.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK_THAT(output[i], WithinAbs(expected[i], 2e-5));
}

constexpr auto images = weft::placeholder<"images", float, 2, 5, 4, 2>();
constexpr auto features = weft::sequential(
    weft::conv2d<"square", 2, 2, 2>(), weft::batch_norm<"norm">(0.9_w, 1e-5_w),
    weft::depthwise_conv2d<"depthwise", 1, 2, 2>(),
    weft::conv2d<"grouped", 6, 2, 1>(weft::groups<2>, weft::no_bias),
    weft::conv2d_transpose<"transposed", 3, 2, 3>(), weft::max_pool2d<2, 2>())(images);
constexpr auto head =
    weft::sequential(weft::flatten(), weft::batch_norm<"flat">(0.9_w, 1e-5_w), weft::dropout(0.5_w),
                     weft::dense<"hidden", 12>(weft::tanh), weft::dense<"out", 2>());
constexpr auto logits = head(features);
inline const Pairs vision{{"0", "square"},     {"1", "norm"}, {"2", "depthwise"}, {"3", "grouped"},
                          {"4", "transposed"}, {"7", "flat"}, {"8", "hidden"},    {"10", "out"}};

TEST_CASE("PyTorch's convolutions load, and so does what follows their flattening") {
    const auto input = numbers<float>("vision", "x");
    SECTION("into a Session that trains, whose optimizer starts afresh") {
        weft::Session<weft::adam().minimize(weft::sum(head(features, weft::training)))> session;
        const auto report = weft::restore(session, recorded("vision"), {.pytorch = vision});
        CHECK(report.missing.front() == "adam/depthwise/bias/m");
        check_output("vision", session.run(logits, images = input));
    }
    SECTION("into a frozen model") {
        weft::Frozen<1, logits> model;
        REQUIRE(model.load(read_file(recorded("vision")), {.pytorch = vision}).message() == "ok");
        check_output("vision", model(images = input));
    }
    SECTION("into a graph that flattens in PyTorch's order") {
        constexpr auto channels_first = head(weft::transpose<0, 3, 1, 2>(features));
        weft::Session<channels_first> session;
        weft::restore(session, recorded("vision"), {.pytorch = vision});
        check_output("vision", session.run(channels_first, images = input));
    }
}

TEST_CASE("a linear layer of PyTorch's that makes an image loads") {
    constexpr auto code = weft::placeholder<"code", float, 2, 2>();
    constexpr auto decoded =
        weft::conv1d<"3", 3, 2>()(weft::reshape<2, 3, 2>(weft::dense<"0", 6>(weft::tanh)(code)));
    weft::Session<decoded> session;
    weft::restore(session, recorded("decoder"), {.pytorch = {{"", ""}}});
    check_output("decoder", session.run(decoded, code = numbers<float>("decoder", "x")));
}

constexpr auto steps = weft::placeholder<"steps", double, 2, 3, 2>();
constexpr auto summary = weft::sequential(
    weft::bidirectional(weft::lstm<"lower", 2>(weft::return_sequences)),
    weft::bidirectional(weft::lstm<"upper", 2>(weft::return_sequences)),
    weft::gru<"gru", 3>(weft::return_sequences), weft::gru<"last", 3>(weft::no_bias))(steps);

TEST_CASE("PyTorch's recurrent layers load, stacked and in both directions") {
    weft::Session<summary> session;
    weft::restore(
        session, recorded("recurrent"),
        {.pytorch = {{"lstm", "lower"}, {"lstm", "upper"}, {"gru", "gru"}, {"cell", "last"}}});
    check_output("recurrent", session.run(summary, steps = numbers<double>("recurrent", "x")));
}

constexpr auto words = weft::placeholder<"words", int, 2, 3>();
constexpr auto block = weft::sequential(
    weft::residual(weft::multi_head_attention<"attend", 2, 2>()), weft::layer_norm<"norm">(1e-5_w));
constexpr auto encoded = weft::repeat<2>(block)(weft::embedding<"words", 4, 4>()(words));
constexpr auto attended =
    weft::multi_head_attention<"cross", 2, 2>()(encoded, weft::dense<"memory", 3>()(encoded));

TEST_CASE("PyTorch's attention loads, and the parts of a pair are matched by name") {
    weft::Session<attended> session;
    weft::restore(
        session, recorded("attention"),
        {.pytorch = {
             {"blocks", ""}, {"words", "words"}, {"narrow", "memory"}, {"cross", "cross"}}});
    check_output("attention", session.run(attended, words = numbers<int>("attention", "x")));
}

template <auto Root>
std::string refusal(const std::string& model, const weft::RestoreOptions& options) {
    weft::Session<Root> session;
    return failure_of<InvalidArgumentError>(
        [&] { weft::restore(session, recorded(model), options); });
}

TEST_CASE("a module that does not fit its layer is refused") {
    CHECK_THAT(refusal<summary>("recurrent", {.pytorch = {{"lstm", "gru"}, {"gur", "last"}}}),
               ContainsSubstring(R"(entry "lstm.weight_ih_l0" is F64 [8, 2] and not [9, 4])") &&
                   ContainsSubstring(R"("last/kernel" has no entry "gur.weight_ih_l0")") &&
                   ContainsSubstring(R"(entry "lstm.weight_ih_l1" has no variable)"));
    CHECK_THAT(refusal<summary>("recurrent", {.partial = true, .pytorch = {{"gru", "gr"}}}),
               ContainsSubstring(R"("gr" is paired with a module, but has no saved variable)"));
    CHECK_THAT(refusal<summary>("recurrent", {.pytorch = {{"gru", "gru"}, {"cell", "gru"}}}),
               ContainsSubstring("is paired twice"));

    constexpr auto other_cell =
        weft::gru<"gru", 3>(weft::reset_before)(weft::placeholder<"wide", double, 1, 1, 4>());
    CHECK_THAT(refusal<other_cell>("recurrent", {.pytorch = {{"gru", "gru"}}}),
               ContainsSubstring("without reset_before"));

    constexpr auto joined = weft::dense<"hidden", 12>()(
        weft::concat<1>(weft::flatten()(weft::conv2d<"small", 2, 2, 4>()(images)),
                        weft::placeholder<"others", float, 2, 4>()));
    CHECK_THAT(refusal<joined>("vision", {.pytorch = {{"8", "hidden"}}}),
               ContainsSubstring("a flattened image that is joined with other values"));
}

TEST_CASE("a rename that could fit and still be wrong is refused, with the remedy") {
    CHECK_THAT(
        refusal<logits>("vision", {.partial = true, .rename = {{"8.weight", "hidden/kernel"}}}),
        ContainsSubstring(R"(.pytorch = {{"8", "hidden"}}, or give the axes: {1, 0} for)"));
    CHECK_THAT(refusal<logits>("vision", {.rename = {{"0.weight", "square/kernel"}}}),
               ContainsSubstring("{2, 3, 1, 0} for PyTorch's layout, or {0, 1, 2, 3} to keep"));
    CHECK_THAT(refusal<logits>("vision", {.rename = {{"8", "hidden"}}}),
               ContainsSubstring("list the pair in .pytorch"));
    CHECK_THAT(refusal<summary>("recurrent",
                                {.rename = {{"gru.weight_hh_l0", "gru/recurrent_kernel", {1, 0}}}}),
               ContainsSubstring("takes a recurrent tensor") &&
                   ContainsSubstring(R"(.pytorch = {{"gru", "gru"}})"));

    weft::Session<attended> session;
    CHECK_NOTHROW(
        weft::restore(session, recorded("attention"),
                      {.partial = true, .rename = {{"words.weight", "words/embeddings"}}}));
}

TEST_CASE("a model in shards loads through its index, all or nothing") {
    const Folder folder;
    fs::copy(fixture("pytorch/sharded"), folder.path());
    const fs::path index = folder / "model.safetensors.index.json";
    const fs::path last = folder / "model-00002-of-00002.safetensors";
    weft::Session<logits> session;
    const std::string before = saved(session);
    const auto restore = [&] { weft::restore(session, index, {.pytorch = vision}); };
    const auto refuses = [&](const std::string& text, const std::string& cause) {
        write_file(index, text);
        CHECK_THAT(failure_of<weft::DataLossError>(restore), ContainsSubstring(cause));
    };

    SECTION("whole") {
        restore();
        check_output("vision", session.run(logits, images = numbers<float>("vision", "x")));
    }
    SECTION("with a shard missing") {
        fs::remove(last);
        CHECK_THAT(failure_of<weft::NotFoundError>(restore), ContainsSubstring(last));
        CHECK(saved(session) == before);
    }
    SECTION("with a wrong index") {
        const std::string shard = last.filename();
        refuses(R"({"weight_map": {"none": ")" + shard + R"("}})", R"(it lacks entry "none")");
        refuses(R"({"weight_map": {"10.bias": ")" + shard + R"("}})", "it also has entry");
        refuses(R"({"weight_map": {"a": "x", "a": "y"}})", R"(lists entry "a" twice)");
        refuses(R"({"weight_map": {"a": "../x"}})", "is no file beside it");
        refuses(R"({"hidden_size": 4})", R"(has no "weight_map")");
        refuses(R"({"weight_map": {"a)", "is malformed at byte");
        CHECK(saved(session) == before);
    }
}

}  // namespace checkpoint_test::pytorch
