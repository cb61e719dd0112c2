// Files with other names, layouts and element types.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "checkpoints/state.hpp"

namespace checkpoint_test::other_programs {

using Renames = std::vector<weft::EntryRename>;

inline constexpr auto kernel = weft::variable<"dense/kernel", float, 2, 3>(0_w);
inline constexpr auto bias = weft::variable<"dense/bias", double, 3>(0_w);
inline constexpr auto filters = weft::variable<"conv/kernel", float, 2, 2, 3, 2>(0_w);
inline constexpr auto batches = weft::variable<"batches", int>(0_w);
using Session = weft::Session<kernel, bias, filters, batches>;

TEST_CASE("Python's file loads from PyTorch's names and layouts, F16 and BF16 included") {
    Session session{{.threads = 1, .seed = 3}};
    const auto report = weft::restore(session, fixture("safetensors/pytorch_layout.safetensors"),
                                      {.rename = {{"fc.weight", "dense/kernel", {1, 0}},
                                                  {"fc.bias", "dense/bias"},
                                                  {"conv.weight", "conv/kernel", {2, 3, 1, 0}},
                                                  {"norm.num_batches_tracked", "batches"}}});
    CHECK(report.metadata == weft::CheckpointMetadata{{"format", "pt"}});

    constexpr float infinity = std::numeric_limits<float>::infinity();
    CHECK(elements_of<float>(session, "dense/kernel") ==
          std::vector<float>{1, 0.5, 0x1p-24, 2, -65504, infinity});
    CHECK(elements_of<double>(session, "dense/bias") == std::vector<double>{1, -2.5, 0x1p100});
    CHECK(elements_of<int>(session, "batches") == std::vector{-5});
    // numpy.arange(24).reshape(2, 3, 2, 2).transpose(2, 3, 1, 0)
    CHECK(elements_of<float>(session, "conv/kernel") ==
          std::vector<float>{0, 12, 4, 16, 8,  20, 1, 13, 5, 17, 9,  21,
                             2, 14, 6, 18, 10, 22, 3, 15, 7, 19, 11, 23});

    const std::string file = saved(session);
    CHECK(contents_of(file).metadata.at("weft.seed") == "3");
}

TEST_CASE("a type is converted only where no value could change") {
    Session session{{.threads = 1}};
    const std::string file = Entries()
                                 .add("dense/kernel", "F64", "[2,3]", std::vector<double>(6))
                                 .add("dense/bias", "I32", "[3]", std::vector<int>(3))
                                 .add("batches", "U32", "[]", std::vector<unsigned>(1))
                                 .file();
    CHECK(weft::restore_from_memory(session, file, {.partial = true}).mismatched ==
          Names{"batches", "dense/bias", "dense/kernel"});
    CHECK_THAT(
        failure_of<weft::InvalidArgumentError>([&] { weft::restore_from_memory(session, file); }),
        ContainsSubstring("is F32 [2, 3], but entry \"dense/kernel\" is F64 [2, 3]"));
}

TEST_CASE("a renamed entry leaves its old name") {
    auto session = pair::counting(1);
    const std::string file = Entries().add("weights", "I8", "[]", std::vector<char>{42}).file();
    const auto report = weft::restore_from_memory(
        session, file, {.partial = true, .rename = {{"weights", "count"}}});
    CHECK(pair::count_of(session) == 42);
    CHECK(report.missing == Names{"weights"});
    CHECK(report.extra.empty());
}

TEST_CASE("a mistaken rename is an error") {
    Session session{{.threads = 1}};
    const auto refusal = [&](bool partial, const Renames& renames) {
        return failure_of<weft::InvalidArgumentError>([&] {
            weft::restore(session, fixture("safetensors/pytorch_layout.safetensors"),
                          {.partial = partial, .rename = renames});
        });
    };
    CHECK_THAT(refusal(true, {{"fc.bias", "dense/bais"}}),
               ContainsSubstring("the rename to \"dense/bais\" names no saved variable"));
    CHECK_THAT(refusal(true, {{"a", "batches"}, {"b", "batches"}}),
               ContainsSubstring("is given twice"));
    for (const auto& axes : std::vector<std::vector<int>>{{0}, {1, 1}, {-1, 0}, {2, 1, 0}}) {
        CHECK_THAT(refusal(true, {{"fc.weight", "dense/kernel", axes}}),
                   ContainsSubstring("must list each of its 2 axes once"));
    }
    CHECK_THAT(refusal(false, {{"fc.wieght", "dense/kernel"}}),
               ContainsSubstring("variable \"dense/kernel\" has no entry \"fc.wieght\""));
    CHECK_THAT(refusal(false, {{"fc.bias", "dense/kernel", {1, 0}}}),
               ContainsSubstring("but entry \"fc.bias\" is BF16 [3]"));
    CHECK_THAT(refusal(false, {{"conv.weight", "conv/kernel", {3, 2, 0, 1}}}),
               ContainsSubstring("[2, 3, 2, 2], or [2, 2, 2, 3] in the order of its rename"));
}

}  // namespace checkpoint_test::other_programs
