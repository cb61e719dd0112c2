#pragma once

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/graph/arguments.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/train/dot_writer.hpp>
#include <weft/train/node_text.hpp>

namespace weft {

/// The nodes that some fetches reach, as they were built. Made by `weft::graph_of`. Its members
/// allocate their result, and are thread-safe.
class GraphPicture {
public:
    template <std::size_t Entries, std::size_t Inputs, std::size_t Roots>
    constexpr explicit GraphPicture(const detail::FlatGraph<Entries, Inputs, Roots>& graph) noexcept
        : entries_(graph.entries),
          size_(Entries),
          inputs_(graph.inputs),
          roots_(graph.roots, Roots) {}

    /// A line for each node, after those of its inputs: `%2 = add(%0, %1): float[batch]`.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string text() const;

    /// The same for Graphviz. Dashed edges give only order, and fetches have a double border.
    template <class = detail::OnDemand>
    [[nodiscard]] std::string dot() const;

private:
    static std::string_view style_of(const detail::Record& record) noexcept {
        using enum detail::Role;
        if (record.role == placeholder) return "fillcolor=palegreen";
        if (record.role == variable) return "fillcolor=lightblue";
        if (record.role == constant) return "shape=plain";
        return record.is_effect || is_declaration(record.role) ? "fillcolor=wheat" : "";
    }

    [[nodiscard]] const detail::Record& node(int instr) const noexcept {
        return *entries_[instr].node;
    }
    [[nodiscard]] bool is_fetched(int instr) const noexcept {
        return std::find(roots_.begin(), roots_.end(), instr) != roots_.end();
    }

    template <class Visit>
    void for_each_input(int instr, const Visit& visit) const {
        const detail::Entry& entry = entries_[instr];
        for (int i = 0; i < entry.input_count; ++i)
            visit(inputs_[entry.first_input + i], i < entry.node->operand_count);
    }

    const detail::Entry* entries_;
    int size_;
    const int* inputs_;
    std::span<const int> roots_;
};

/// Prints `graph.text()`.
template <class Later = detail::OnDemand>
std::ostream& operator<<(std::ostream& out, const GraphPicture& graph) {
    return out << graph.text<Later>();
}

template <class>
std::string GraphPicture::text() const {
    using namespace detail::pictures;
    std::string lines;
    for (int instr = 0; instr < size_; ++instr) {
        std::vector<std::string> operands;
        std::vector<std::string> earlier;
        for_each_input(instr, [&](int input, bool is_operand) {
            (is_operand ? operands : earlier).push_back('%' + std::to_string(input));
        });
        lines += '%' + std::to_string(instr) + " = " + caption_of(node(instr));
        if (!operands.empty()) lines += '(' + joined(operands) + ')';
        if (!earlier.empty()) lines += " after " + joined(earlier);
        if (const std::string type = type_of(node(instr)); !type.empty()) lines += ": " + type;
        lines += is_fetched(instr) ? "  (fetched)\n" : "\n";
    }
    return lines;
}

template <class>
std::string GraphPicture::dot() const {
    using namespace detail::pictures;
    const auto id = [](int instr) { return 'n' + std::to_string(instr); };
    DotWriter dot;
    for (int instr = 0; instr < size_; ++instr) {
        const std::string type = type_of(node(instr));
        dot.node(id(instr), caption_of(node(instr)) + (type.empty() ? "" : '\n' + type),
                 std::string(style_of(node(instr))) + (is_fetched(instr) ? " peripheries=2" : ""));
        for_each_input(instr, [&](int input, bool is_operand) {
            dot.edge(id(input), id(instr), "", is_operand ? "" : "style=dashed");
        });
    }
    return dot.finish();
}

/// The graph of `run(arguments...)`, to print or to draw. Feeds are optional, and cut it short.
template <class... Arguments>
[[nodiscard]] constexpr GraphPicture graph_of(const Arguments&...) noexcept {
    using Call = detail::Arguments<Arguments...>;
    Call::check();
    return GraphPicture(detail::Flattened<typename Call::Roots, typename Call::Fed>::graph);
}

}  // namespace weft
