#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/graph/flatten.hpp>

namespace weft::detail::weights {

/// As much of a graph as it takes to follow its last axes at run time. The records themselves
/// would add far more to a program.
struct Outline {
    enum class Kind : std::uint8_t { other, conv, matmul, view, transpose, concat, opaque };

    struct Node {
        Hash id = 0;
        Index width = 0;  ///< The last size, or 0 if that is absent or not static.
        int rank = 0;
        Kind kind = Kind::other;
    };

    /// Operand `position` of row `user` is row `operand`.
    struct Edge {
        int operand = 0;
        int user = 0;
        int position = 0;
    };

    std::span<const Node> nodes{};
    std::span<const Edge> edges{};    ///< In the order of their users.
    bool has_named_channels = false;  ///< In a convolution, whose images cannot then be followed.

    static constexpr bool is_convolution(const Record& node) noexcept {
        return node.role == Role::gemm && (node.op == "conv" || node.op == "conv_transpose");
    }

    static constexpr Kind kind_of(const Record& node) noexcept {
        if (node.uniform.known) return Kind::opaque;
        if (node.role == Role::view || node.role == Role::read) return Kind::view;
        if (is_convolution(node)) return Kind::conv;
        if (node.role == Role::gemm) return Kind::matmul;
        if (node.role != Role::kernel) return Kind::other;
        if (node.op == "transpose") return Kind::transpose;
        if (node.op == "concat") return Kind::concat;
        return node.op == "loop_result" ? Kind::opaque : Kind::other;
    }
};

template <class Roots>
class OutlineOf {
    static constexpr const auto& graph = Flattened<Roots>::graph;

    static constexpr bool has_convolution = [] {
        for (int row = 0; row < graph.size; ++row) {
            if (Outline::is_convolution(*graph.entries[row].node)) return true;
        }
        return false;
    }();

    static constexpr bool has_patches = [] {
        for (int row = 0; row < graph.size; ++row) {
            const std::string_view op = graph.entries[row].node->op;
            if (op == "im2col" || op == "col2im") return true;
        }
        return false;
    }();

    static constexpr auto nodes = [] {
        std::array<Outline::Node, has_convolution ? std::size_t{graph.size} : 0> all{};
        for (int row = 0; Outline::Node & each : all) {
            const Record& node = *graph.entries[row++].node;
            const Dims& dims = *node.value->dims;
            const bool has_width = dims.rank > 0 && dims[dims.rank - 1].is_static();
            each = {node.id, has_width ? dims[dims.rank - 1].size() : 0, dims.rank,
                    Outline::kind_of(node)};
        }
        return all;
    }();

    struct Edges {
        Outline::Edge at[(has_convolution ? std::size_t{graph.input_count} : 0) + 1]{};
        std::size_t count = 0;
    };

    static constexpr Edges edges = [] {
        Edges all;
        for (int row = 0; has_convolution && row < graph.size; ++row) {
            for (int i = 0; i < graph.entries[row].node->operand_count; ++i)
                all.at[all.count++] = {graph.input(row, i), row, i};
        }
        return all;
    }();

public:
    /// Empty without a convolution, since only those have another layout in PyTorch.
    static constexpr Outline value{nodes, {edges.at, edges.count}, has_patches};
};

}  // namespace weft::detail::weights
