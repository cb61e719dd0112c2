#pragma once

#include <string>
#include <string_view>

#include <weft/io/utf8.hpp>

namespace weft::detail::pictures {

/// `text` as valid UTF-8 on one line, with control characters spelled as in C: `\x0a`.
inline std::string one_line(std::string_view text) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string line;
    for (const char letter : files::repaired_utf8(text)) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x20 || code == 0x7f) {
            line += {'\\', 'x', hex[code / 16], hex[code % 16]};
        } else {
            line += letter;
        }
    }
    return line;
}

/// Builds a Graphviz digraph. Labels may hold any text; ids and attributes are the caller's own.
class DotWriter {
public:
    void node(const std::string& id, std::string_view label, std::string_view attributes = {}) {
        text_ += "  " + id + " [label=" + quoted(label) + ' ' + std::string(attributes) + "]\n";
    }

    void edge(const std::string& from, const std::string& to, std::string_view label = {},
              std::string_view attributes = {}) {
        node(from + " -> " + to, label, attributes);
    }

    void open_cluster(const std::string& id, std::string_view label) {
        text_ += "subgraph cluster_" + id + " {\n  label=" + quoted(label) + '\n';
    }

    void close_cluster() { text_ += "}\n"; }

    [[nodiscard]] std::string finish() const { return text_ + "}\n"; }

private:
    /// Within quotes, Graphviz still reads backslashes as escapes and ampersands as entities.
    static std::string quoted(std::string_view label) {
        std::string text = "\"";
        for (const char letter : label) {
            if (letter == '\n') {
                text += "\\n";
            } else if (letter == '&') {
                text += "&amp;";
            } else {
                if (letter == '"' || letter == '\\') text += '\\';
                text += letter;
            }
        }
        return text + '"';
    }

    std::string text_ =
        "digraph weft {\n"
        "  graph [fontname=Helvetica fontsize=12]\n"
        "  node [shape=box fontname=Helvetica fontsize=11 style=filled fillcolor=white]\n"
        "  edge [fontname=Helvetica fontsize=9]\n";
};

}  // namespace weft::detail::pictures
