#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <weft/core/target.hpp>
#include <weft/graph/containers.hpp>
#include <weft/graph/definition.hpp>

// From types to a table: each node that some roots reach, once, after all of its inputs.

namespace weft::detail {

enum class Initializers : std::uint8_t { skip, follow };

/// Default member values would make Clang fill the whole capacity of a `Draft`.
struct Entry {
    const Record* node;
    int first_input;
    int input_count;
};

/// A flat graph while it is being made. The first entries are the fed nodes, which have no inputs.
struct Listing {
    ConstexprVector<Entry> entries;
    ConstexprVector<int> inputs;
    ConstexprVector<int> roots;
    int fed_count = 0;
    int export_count = 0;  ///< The last roots are no fetches, but operands for a later use.
    Hash straddler = 0;  ///< What a write acts on that is both in and outside a branch or section.
};

/// A depth-first walk, so independent nodes keep the order of the roots.
class Flattener : public Listing {
public:
    constexpr Flattener(std::initializer_list<const Record*> root_nodes,
                        std::initializer_list<const Record*> fed_nodes, Initializers initializers)
        : initializers_(initializers) {
        for (const Record* node : fed_nodes) entries.push({node, 0, 0});
        fed_count = entries.size;
        walk(root_nodes);
        if (find_placed_effects()) walk(root_nodes);
    }

private:
    static constexpr int in_progress = 1 << 30;

    struct Visit {
        const Record* node = nullptr;
        int next_input = 0;
    };

    /// An effect that is used both inside an `after` and outside it runs once, in its place. A
    /// dequeue is left as it is, since it runs outside.
    constexpr bool find_placed_effects() {
        for (int instr = fed_count; instr < entries.size; ++instr) {
            const Record* node = entries.at[instr].node;
            if (!node->is_effect || node->origin == node->id || node->role == Role::dequeue)
                continue;
            placed_index_.set(node->origin, placed_.size);
            placed_.push(node);
        }
        for (int instr = fed_count; placed_.size > 0 && instr < entries.size; ++instr) {
            const int placed = placed_index_.find(entries.at[instr].node->id);
            if (placed != none) check_straddling(placed_.at[placed]);
        }
        return placed_.size > 0;
    }

    constexpr void check_straddling(const Record* placed) noexcept {
        const bool on_queue = placed->role == Role::enqueue || placed->role == Role::close;
        if (!on_queue && !is_write(placed->role)) return;
        bool is_enclosed = placed->control == Control::conditional;
        for (int i = placed->operand_count; i < placed->input_count; ++i)
            is_enclosed = is_enclosed || placed->inputs[i]->role == Role::enter;
        if (is_enclosed) straddler = on_queue ? placed->subject()->id : placed->inputs[0]->id;
    }

    constexpr int feed_for(const Record* node) const noexcept {
        for (int feed = 0; feed < fed_count; ++feed) {
            const Hash fed = entries.at[feed].node->id;
            if (fed == node->id || fed == node->origin) return feed;
        }
        return none;
    }

    constexpr int followed_inputs(const Record* node) const noexcept {
        const bool is_leaf = node->role == Role::variable && initializers_ == Initializers::skip;
        return is_leaf ? 0 : node->input_count;
    }

    constexpr void walk(std::initializer_list<const Record*> root_nodes) {
        entries.size = fed_count;
        inputs.size = 0;
        roots.size = 0;
        HashMap instructions;
        ConstexprVector<Visit> path;
        // The instructions of the inputs finished so far. When the walk ends, only the roots' are
        // left.
        ConstexprVector<int>& finished = roots;

        const auto enter = [&](const Record* node, bool feedable) {
            if (const int feed = feed_for(node); feedable && feed != none)
                return finished.push(feed);
            if (const int placed = node->is_effect ? placed_index_.find(node->id) : none;
                placed != none && instructions.find(placed_.at[placed]->id) != in_progress) {
                node = placed_.at[placed];
            }
            const int instr = instructions.find(node->id);
            if (instr != none && instr != in_progress) return finished.push(instr);
            if (node->is_effect) instructions.set(node->id, in_progress);
            path.push({.node = node});
        };

        for (const Record* root : root_nodes) {
            enter(root, true);
            while (path.size > 0) {
                const Record* node = path.at[path.size - 1].node;
                const int next = path.at[path.size - 1].next_input++;
                const int count = followed_inputs(node);
                if (next < count) {
                    enter(node->inputs[next], next > 0 || !names_a_variable(node->role));
                    continue;
                }
                --path.size;
                finished.size -= count;
                instructions.set(node->id, entries.size);
                entries.push({node, inputs.size, count});
                for (int i = 0; i < count; ++i) inputs.push(finished.at[finished.size + i]);
                finished.push(entries.size - 1);
            }
        }
    }

    Initializers initializers_;
    ConstexprVector<const Record*> placed_;
    HashMap placed_index_;
};

/// A `Listing` that outlives its constant evaluation, as a `ConstexprVector` cannot. It always has
/// the sizes, and the contents if they fit. Capacity that is never written costs a compiler
/// nothing.
template <std::size_t Capacity>
struct Draft {
    template <class T>
    struct Kept {
        T at[Capacity]{};
        int size = 0;

        constexpr explicit Kept(const ConstexprVector<T>& all) noexcept : size(all.size) {
            if (size > int{Capacity}) return;
            for (int i = 0; i < size; ++i) at[i] = all.at[i];
        }
    };

    Kept<Entry> entries;
    Kept<int> inputs;
    Kept<int> roots;
    int fed_count;
    int export_count;
    Hash straddler;

    constexpr explicit Draft(const Listing& walked) noexcept
        : entries(walked.entries),
          inputs(walked.inputs),
          roots(walked.roots),
          fed_count(walked.fed_count),
          export_count(walked.export_count),
          straddler(walked.straddler) {}

    /// The capacity that the contents need.
    [[nodiscard]] constexpr std::size_t need() const noexcept {
        const int most = entries.size > inputs.size ? entries.size : inputs.size;
        return static_cast<std::size_t>(most > roots.size ? most : roots.size);
    }
};

template <std::size_t Capacity>
constexpr Draft<Capacity> draft_of(std::initializer_list<const Record*> roots,
                                   std::initializer_list<const Record*> fed,
                                   Initializers initializers) {
    return Draft<Capacity>(Flattener(roots, fed, initializers));
}

/// A `Listing` as a constant of just its size.
template <std::size_t Entries, std::size_t Inputs, std::size_t Roots>
struct FlatGraph {
    static constexpr int size = Entries;
    static constexpr int input_count = Inputs;
    static constexpr int root_count = Roots;

    Entry entries[Entries + 1]{};
    int inputs[Inputs + 1]{};
    int roots[Roots + 1]{};

    int fed_count;
    int export_count;
    Hash straddler;

    constexpr explicit FlatGraph(const auto& walked) noexcept
        : fed_count(walked.fed_count),
          export_count(walked.export_count),
          straddler(walked.straddler) {
        for (int i = 0; i < size; ++i) entries[i] = walked.entries.at[i];
        for (int i = 0; i < input_count; ++i) inputs[i] = walked.inputs.at[i];
        for (int i = 0; i < root_count; ++i) roots[i] = walked.roots.at[i];
    }

    [[nodiscard]] constexpr int input(int instr, int position) const noexcept {
        return inputs[entries[instr].first_input + position];
    }

    [[nodiscard]] constexpr Role role(int instr) const noexcept {
        return instr < fed_count ? Role::fed : entries[instr].node->role;
    }
};

/// What lies upstream of any of a graph's roots.
template <class Graph>
constexpr unsigned upstream_flags_of(const Graph& graph) noexcept {
    unsigned facts = 0;
    for (int root = 0; root < Graph::root_count; ++root) {
        facts |= graph.entries[graph.roots[root]].node->upstream;
    }
    return facts;
}

/// Whether a builder has already reported an error somewhere in a graph.
template <class Graph>
constexpr bool contains_poison(const Graph& graph) noexcept {
    return (upstream_flags_of(graph) & upstream_poison) != 0;
}

template <class Graph>
constexpr bool reaches(const Graph& graph, Hash node) noexcept {
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (graph.entries[instr].node->id == node) return true;
    }
    return false;
}

/// The id of the first node whose role is `wanted`, or 0.
template <class Graph>
constexpr Hash first_node(const Graph& graph, bool (*wanted)(Role)) noexcept {
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (wanted(graph.role(instr))) return graph.entries[instr].node->id;
    }
    return 0;
}

/// Ids as a type. Keying tables on these keeps the names of their symbols short.
template <Hash... Id>
struct Ids {};

template <class Roots, class Fed = Ids<>, Initializers = Initializers::skip>
struct Flattened;

template <Hash... Root, Hash... Fed, Initializers Mode>
struct Flattened<Ids<Root...>, Ids<Fed...>, Mode> {
private:
    template <std::size_t Capacity>
    static constexpr Draft<Capacity> draft =
        draft_of<Capacity>({&DefinitionOf<Root>::record...}, {&DefinitionOf<Fed>::record...}, Mode);

    // Only a graph that needs more is walked a second time.
    static constexpr std::size_t usual_capacity = 1 << 14;
    static constexpr std::size_t need = draft<usual_capacity>.need();
    static constexpr const auto& walked = draft<(need > usual_capacity ? need : usual_capacity)>;

public:
    static constexpr FlatGraph<walked.entries.size, walked.inputs.size, sizeof...(Root)> graph{
        walked};
};

}  // namespace weft::detail
