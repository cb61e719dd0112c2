#pragma once

#include <string>
#include <string_view>

#include <weft/backend/gpu/step_writer.hpp>

// Attention with a thread for each query or key of a head, which walks all the others. Neighbouring
// threads then read the same rows.

namespace weft::detail::gpu {

/// Declares the operands, their sizes, and the strides of the bias.
inline KernelWriter attention_kernel(StepWriter& step, bool is_causal) {
    const Array q = step.operand(0);
    const Array bias = step.operand(3);
    KernelWriter k = step.kernel();
    k.input("q", q);
    k.input("k", step.operand(1));
    k.input("v", step.operand(2));
    k.input("bias", bias);
    k.size("queries", q.size(1));
    k.size("keys", step.operand(1).size(1));
    k.size("heads", q.size(2));
    k.constant("depth", q.size(3).value);
    k.constant("value_depth", step.operand(2).size(3).value);
    k.constant("is_causal", is_causal ? 1 : 0);
    k.declare({"const T never = ", q.type->lowest, ";"});
    int axis = 0;
    for (const std::string_view name : {"per_example", "per_head", "per_query", "per_key"}) {
        const bool varies = bias.rank() > 0 && (*bias.dims)[axis] != 1;
        k.size(name, varies ? bias.count(axis + 1) : Size{0});
        ++axis;
    }
    return k;
}

/// Statements that give the rows of a `query` and a `key`, and their `score`. They pass over a pair
/// that is masked.
inline constexpr std::string_view attention_score = R"(
        const Int query_row = (example * queries + query) * heads + head;
        const Int key_row = (example * keys + key) * heads + head;
        T score = bias[example * per_example + head * per_head + query * per_query + key * per_key];
        if (score == never || (is_causal && key > query)) continue;
        for (int d = 0; d < depth; ++d) score += q[query_row * depth + d] * k[key_row * depth + d];
        if (score == never) continue;)";

/// Statements that give the `weight` of a pair and the `slope` of its score.
inline constexpr std::string_view attention_slope = R"(
        const T weight = exp(score - peaks[query_row]) / totals[query_row];
        T slope = -means[query_row];
        for (int d = 0; d < value_depth; ++d)
            slope += dy[query_row * value_depth + d] * v[key_row * value_depth + d];
        slope *= weight;)";

/// Statements that say which `query` or `key` of which `head` thread `i` has, and its `row`.
inline std::string attention_thread(std::string_view own, std::string_view count) {
    return str_cat({"    const Int ", own, " = i % ", count, ", head = i / ", count,
                    " % heads, example = i / ", count, " / heads;\n    const Int row = (example * ",
                    count, " + ", own, ") * heads + head;"});
}

/// Statements that find a query's `peak` and `total`. `also` follows each new `weight`, before
/// which all earlier ones have shrunk by `factor`.
inline std::string attention_softmax(std::string_view also) {
    return str_cat({R"(
    T peak = never, total = 0;
    for (Int key = 0; key < keys; ++key) {)",
                    attention_score, R"(
        const T higher = score > peak ? score : peak;
        const T factor = exp(peak - higher), weight = exp(score - higher);
        total = total * factor + weight;
        peak = higher;)",
                    also, "\n    }"});
}

inline void attention(StepWriter& step, bool is_causal) {
    KernelWriter k = attention_kernel(step, is_causal);
    k.output("out", step.result());
    step.for_each(k, step.result().count(0, 3),
                  str_cat({attention_thread("query", "queries"), "\n    T sums[value_depth] = {0};",
                           attention_softmax(R"(
        for (int d = 0; d < value_depth; ++d)
            sums[d] = sums[d] * factor + weight * v[key_row * value_depth + d];)"),
                           R"(
    for (int d = 0; d < value_depth; ++d) out[row * value_depth + d] = total == 0 ? 0 : sums[d] / total;)"}));
}

/// The result has the gradients for the queries, the keys and the values, end to end.
inline void attention_gradient(StepWriter& step, bool is_causal) {
    const Size query_count = step.operand(0).count(0, 3);
    const ElementType& type = *step.result().type;
    const Span peaks = step.scratch(type, query_count.value);
    const Span totals = step.scratch(type, query_count.value);
    const Span means = step.scratch(type, query_count.value);
    const auto start = [&] {
        KernelWriter k = attention_kernel(step, is_causal);
        k.input("dy", step.operand(4));
        k.output("out", step.result());
        k.output("peaks", peaks);
        k.output("totals", totals);
        k.output("means", means);
        return k;
    };

    KernelWriter of_queries = start();
    of_queries.input("y", step.operand(5));
    step.for_each(of_queries, query_count,
                  str_cat({attention_thread("query", "queries"), attention_softmax(""), R"(
    T mean = 0, sums[depth] = {0};
    for (int d = 0; d < value_depth; ++d) mean += dy[row * value_depth + d] * y[row * value_depth + d];
    peaks[row] = peak, totals[row] = total, means[row] = mean;
    for (Int key = 0; key < keys; ++key) {)",
                           attention_score, attention_slope, R"(
        for (int d = 0; d < depth; ++d) sums[d] += slope * k[key_row * depth + d];
    }
    for (int d = 0; d < depth; ++d) out[row * depth + d] = sums[d];)"}));

    KernelWriter of_keys = start();
    of_keys.size("first_key", step.operand(0).count());
    of_keys.size("key_count", step.operand(1).count());
    step.for_each(of_keys, step.operand(1).count(0, 3),
                  str_cat({attention_thread("key", "keys"), R"(
    T sums[depth] = {0}, value_sums[value_depth] = {0};
    for (Int query = 0; query < queries; ++query) {)",
                           attention_score, attention_slope, R"(
        for (int d = 0; d < depth; ++d) sums[d] += slope * q[query_row * depth + d];
        for (int d = 0; d < value_depth; ++d) value_sums[d] += weight * dy[query_row * value_depth + d];
    }
    for (int d = 0; d < depth; ++d) out[first_key + row * depth + d] = sums[d];
    for (int d = 0; d < value_depth; ++d) out[first_key + key_count + row * value_depth + d] = value_sums[d];)"}));
}

}  // namespace weft::detail::gpu
