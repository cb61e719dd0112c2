#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <weft/mpi/link.hpp>
#include <weft/runtime/resources.hpp>

// What the ranks compare of their Sessions, and where a Session keeps its link.

namespace weft::detail::mpi {

struct VariableFacts {
    std::string_view name{};
    const ValueInfo* value = nullptr;
};

struct SessionFacts {
    Hash graph = 0;  ///< Covers every node, literal, initial value and named size.
    std::span<const VariableFacts> variables{};
    std::span<const std::string_view> size_names{};
    const Index* sizes = nullptr;

    [[nodiscard]] std::string text() const {
        constexpr std::string_view complaint = "were built from different graphs";
        std::string all;
        for (const VariableFacts& variable : variables) {
            all += fact(complaint,
                        str_cat({"has the variable '", variable.name, "', ",
                                 variable.value->element, to_string(*variable.value->dims)}));
        }
        all += fact(complaint, "has no more variables");
        for (std::size_t i = 0; i != size_names.size(); ++i) {
            all += fact("were opened with different sizes",
                        str_cat({"has '", size_names[i], "' of ", sizes[i]}));
        }
        return all + fact(str_cat({complaint, ", or by different compilers"}),
                          "has the graph " + std::to_string(graph));
    }
};

template <class TheLayout>
inline constexpr auto variable_facts = [] {
    std::array<VariableFacts, TheLayout::count> all{};
    for (std::size_t v = 0; v != all.size(); ++v) {
        const Record& variable = *TheLayout::Variables::record(v);
        all[v] = {variable.label, variable.value};
    }
    return all;
}();

template <class TheLayout>
inline constexpr Hash graph_hash = [] {
    constexpr const auto& graph = TheLayout::Variables::graph;
    Hash roots = 0;
    for (int root = 0; root < graph.root_count; ++root)
        roots = mix(roots, graph.entries[graph.roots[root]].node->id);
    return roots;
}();

template <class TheLayout>
SessionFacts session_facts(const Resources& resources) noexcept {
    SessionFacts facts{graph_hash<TheLayout>, variable_facts<TheLayout>,
                       TheLayout::SizeNames::names, resources.sizes<TheLayout>().values};
    for (std::size_t i = 0; i != facts.size_names.size(); ++i)
        facts.graph = mix(facts.graph, static_cast<Hash>(facts.sizes[i]));
    return facts;
}

template <class TheLayout>
Link& link_from(Resources& resources) noexcept {
    constexpr std::size_t position = TheLayout::States::position(LinkNode::id);
    return *static_cast<Link*>(resources.state(position).value.get());
}

/// That of the whole job, unless the Session was attached to another.
template <class TheLayout>
std::shared_ptr<Channel> channel_from(Resources& resources) {
    if constexpr (link_in(TheLayout::Variables::graph) != 0) {
        return link_from<TheLayout>(resources).connect(resources.streams());
    } else {
        return OpenChannels::of(MPI_COMM_WORLD);
    }
}

}  // namespace weft::detail::mpi
