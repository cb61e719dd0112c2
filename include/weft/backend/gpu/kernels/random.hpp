#pragma once

#include <numbers>
#include <string>
#include <string_view>

#include <weft/backend/gpu/step_writer.hpp>

// Each element takes the very bits that it takes in backend/cpu/random.hpp, where 16 blocks of
// Philox4x32-10 make a batch, word by word.

namespace weft::detail::gpu {

/// A block that sets `bits` to the 32 or 64 that element `position` gets at its `attempt`.
inline std::string draw_bits(std::string_view position, bool is_wide) {
    return str_cat({"\n    {\n        const int words = ", is_wide ? 2 : 4, ", word = (int)((",
                    position, ") / 16 % words);", "\n        const ulong block = (ulong)((",
                    position, ") / 16 / words * 16 + (", position,
                    R"() % 16) | (ulong)attempt << 56;
        uint w0 = (uint)block, w1 = (uint)(block >> 32);
        uint w2 = (uint)stream[1], w3 = (uint)((ulong)stream[1] >> 32);
        uint key0 = (uint)stream[0], key1 = (uint)((ulong)stream[0] >> 32);
        for (int turn = 0; turn < 10; ++turn, key0 += 0x9E3779B9u, key1 += 0xBB67AE85u) {
            const ulong first = (ulong)0xD2511F53u * w0, second = (ulong)0xCD9E8D57u * w2;
            w0 = (uint)(second >> 32) ^ w1 ^ key0;
            w1 = (uint)second;
            w2 = (uint)(first >> 32) ^ w3 ^ key1;
            w3 = (uint)first;
        }
        bits = )",
                    is_wide ? "word == 0 ? (ulong)w1 << 32 | w0 : (ulong)w3 << 32 | w2"
                            : "word == 0 ? w0 : word == 1 ? w1 : word == 2 ? w2 : w3",
                    ";\n    }"});
}

/// Statements that declare `name`, which is uniform in [0, 1).
inline std::string draw_uniform(const ElementType& type, std::string_view name,
                                std::string_view position) {
    const bool is_wide = type.bytes == sizeof(double);
    return str_cat({draw_bits(position, is_wide), "\n    const T ", name,
                    is_wide ? " = (T)(bits >> 11) * 0x1p-53;" : " = (T)(bits >> 8) * 0x1p-24f;"});
}

/// Runs `draw`, which sets `value`, with one attempt after another while `is_rejected` holds.
inline void sample(StepWriter& step, KernelWriter& k, std::string_view draw,
                   std::string_view is_rejected = "0") {
    k.input("stream", step.operand(0));
    step.for_each_result(
        k, str_cat({"    T value;\n    ulong bits;\n    uchar attempt = 0;\n    do {", draw,
                    "\n    ++attempt;\n    } while (", is_rejected, ");"}));
}

inline void random_uniform(StepWriter& step) {
    KernelWriter k = step.kernel();
    sample(step, k, draw_uniform(*step.result().type, "u", "i") + "\n    value = u;");
}

/// The Box-Muller transform, of each pair of neighbours.
inline void random_normal(StepWriter& step, bool is_truncated) {
    const ElementType& type = *step.result().type;
    KernelWriter k = step.kernel();
    sample(
        step, k,
        str_cat({draw_uniform(type, "u", "i - i % 2"), draw_uniform(type, "v", "i - i % 2 + 1"),
                 "\n    const T angle = v * ", type.literal(to_bits(2 * std::numbers::pi)),
                 ";\n    value = sqrt(-2 * log(1 - u)) * (i % 2 == 0 ? cos(angle) : sin(angle));"}),
        is_truncated ? "fabs(value) >= 2" : "0");
}

inline void random_integers(StepWriter& step) {
    const auto with_bounds = [&] {
        KernelWriter k = step.kernel();
        k.input("low", step.operand(1));
        k.input("high", step.operand(2));
        return k;
    };
    KernelWriter check = with_bounds();
    step.fail_if(check, "*low >= *high");

    KernelWriter k = with_bounds();
    k.declare({"const ulong range = (ulong)*high - (ulong)*low;"});
    // Without the lowest words, a whole number of ranges remains.
    sample(step, k, draw_bits("i", true) + "\n    value = (T)((ulong)*low + bits % range);",
           "bits < (0 - range) % range");
}

}  // namespace weft::detail::gpu
