#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/weights/outline.hpp>

namespace weft::detail::weights {

/// Finds the axes of variables that run along a flattened image. weft flattens with the channels
/// last and PyTorch with them first, so along such an axis the weights are in another order.
///
/// An image is whatever a convolution takes or gives. A transposition ends that, so a graph that
/// moves the channels to the front itself has PyTorch's order.
template <class = OnDemand>
class FlattenedImages {
public:
    /// In place of a number of channels: an image is only a part of the axis.
    static constexpr Index joined = -1;

    /// The channels of the image along a variable's first and last axis, or 0 for none.
    struct Channels {
        Index first = 0;
        Index last = 0;
    };

    explicit FlattenedImages(const Outline& graph) : graph_(graph), rows_(graph.nodes.size()) {
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (graph.nodes[row].kind == Kind::conv) rows_[row].image = graph.nodes[row].width;
        }
        sweep_forwards();
        std::for_each(graph.edges.rbegin(), graph.edges.rend(), [&](Edge edge) { go_back(edge); });
        sweep_forwards();
        mark_kernels();
    }

    [[nodiscard]] Channels of(Hash variable) const noexcept {
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (graph_.nodes[row].id == variable) return rows_[row].flat;
        }
        return {};
    }

private:
    using Kind = Outline::Kind;
    using Edge = Outline::Edge;

    struct Row {
        Index image = 0;  ///< Its channels, which a view may have split over several axes.
        Channels flat{};
    };

    [[nodiscard]] const Outline::Node& node(int row) const noexcept {
        return graph_.nodes[static_cast<std::size_t>(row)];
    }
    Row& at(int row) noexcept { return rows_[static_cast<std::size_t>(row)]; }

    void sweep_forwards() noexcept {
        for (const Edge& edge : graph_.edges) {
            const Kind kind = node(edge.user).kind;
            if (kind != Kind::conv && kind != Kind::matmul) spread(edge.operand, edge.user, kind);
        }
    }

    void go_back(const Edge& edge) noexcept {
        const Kind kind = node(edge.user).kind;
        if (kind == Kind::conv) {
            if (edge.position == 0) at(edge.operand).image = node(edge.operand).width;
        } else if (kind == Kind::matmul) {
            if (edge.position == 1 && at(edge.user).flat.last != 0)
                at(edge.operand).flat.last = at(edge.user).flat.last;
        } else {
            spread(edge.user, edge.operand, kind);
        }
    }

    /// Along an edge, in either direction, whose user is of kind `op`.
    void spread(int from, int to, Kind op) noexcept {
        if (op == Kind::opaque || node(to).kind == Kind::opaque) return;
        const Index known = node(from).width;
        const Index width = node(to).width;
        const Index image = at(from).image;
        const bool is_split = known != image;

        if (image > 0 && op == Kind::view && width > image) {
            if (at(to).image == 0 && known > 1 && width % known == 0) at(to).flat.last = known;
        } else if (image > 0 && node(to).rank >= 3 && (op != Kind::transpose || is_split)) {
            at(to).image = std::max(at(to).image, op == Kind::view || is_split ? image : width);
        }

        if (at(from).flat.last == 0 || op == Kind::transpose) return;
        if (width == known) {
            at(to).flat.last = at(from).flat.last;
        } else if (op == Kind::concat) {
            at(to).flat.last = joined;
        }
    }

    /// The rows of a product's kernel are in the order of its input. Views lead to the variable.
    void mark_kernels() noexcept {
        for (std::size_t e = graph_.edges.size(); e-- > 0;) {
            const Edge& edge = graph_.edges[e];
            Index channels = 0;
            if (node(edge.user).kind == Kind::view) channels = at(edge.user).flat.first;
            if (node(edge.user).kind == Kind::matmul && edge.position == 1)
                channels = at(graph_.edges[e - 1].operand).flat.last;
            if (channels != 0) at(edge.operand).flat.first = channels;
        }
    }

    Outline graph_;
    std::vector<Row> rows_;
};

}  // namespace weft::detail::weights
