#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <weft/frozen/model.hpp>
#include <weft/graph/group.hpp>
#include <weft/weights/saved_variable.hpp>

namespace weft::detail::frozen {

/// What calls read: the prepared values, and the state to start from. It never changes once made.
struct Weights {
    Block values;
    std::uint64_t seed = 0;
};

/// A variable of the user's graph that the weights are made from.
struct Source : weights::SavedVariable {
    bool is_optional = false;  ///< It is unsaved and has an initial value.
};

/// Gathers the variables, and then computes all that depends only on them.
template <class TheModel>
class WeightsBuilder {
    using Preparation = typename TheModel::Preparation;
    static constexpr const auto& used = Preparation::table.variables;

    template <Hash Id>
    static constexpr Source describe(std::size_t position) noexcept {
        return {weights::SavedVariable::of<Id>(position),
                !OpOf<Id>::is_saved && DefinitionOf<Id>::record.input_count > 0};
    }

public:
    static constexpr auto sources = []<int... V>(std::integer_sequence<int, V...>) {
        return std::array<Source, sizeof...(V)>{describe<used.at[V].node->id>(V)...};
    }(std::make_integer_sequence<int, used.size>{});

    static constexpr bool needs_nothing = std::ranges::all_of(sources, &Source::is_optional);

    /// Where the elements of a source go.
    [[nodiscard]] std::byte* address(std::size_t source) const noexcept {
        return preparation_.variable(static_cast<int>(source));
    }

    /// Reads a source where it lies, until `finish` returns.
    void borrow(std::size_t source, const void* elements) noexcept {
        preparation_.borrow_variable(static_cast<int>(source), elements);
    }

    /// Keeps a source that is optional from getting its initial value.
    void mark_given(std::size_t source) noexcept { is_given_[source] = true; }

    /// Fills `weights` unless a check in the graph refuses the values. It may be given something to
    /// do after each step.
    Status finish(std::uint64_t seed, std::unique_ptr<Weights>& weights,
                  const auto&... after_step) {
        if constexpr (optional.count > 0) {
            if (const Status status = initialize(seed); !status.ok()) return status;
        }
        auto made = std::make_unique<Weights>(Weights{Block(TheModel::places.offsets.end), seed});
        int slot = 0;
        for (const Index offset : TheModel::places.offsets.at) {
            preparation_.bind_result(slot++, made->values.data() + offset);
        }
        const Status status = preparation_.run(seed, after_step...);
        if (status.ok()) weights = std::move(made);
        return status;
    }

private:
    static constexpr auto optional = [] {
        Selection<sources.size()> found;
        for (std::size_t s = 0; s != sources.size(); ++s) {
            if (sources[s].is_optional) found.add(s);
        }
        return found;
    }();

    template <std::size_t... I>
    static auto group_optional(std::index_sequence<I...>)
        -> GroupOf<List<NodeOf<sources[optional.at[I]].id>...>>;

    Status initialize(std::uint64_t seed) {
        using Group = decltype(group_optional(std::make_index_sequence<optional.count>{}));
        using Plan = Planned<Ids<Group::id>, Ids<>, Initializers::follow>;
        constexpr Problem problem = initial_value_problem<Plan>();
        diagnose<problem.kind, problem.node, problem.other>();
        static constexpr auto slots = [] {
            std::array<int, optional.count> all{};
            for (std::size_t i = 0; i < optional.count; ++i) {
                while (Plan::table.variables.at[all[i]].node->id != sources[optional.at[i]].id)
                    ++all[i];
            }
            return all;
        }();

        SingleRun<Plan> initial;
        const Status status = initial.run(seed);
        for (std::size_t i = 0; i < optional.count; ++i) {
            const std::size_t s = optional.at[i];
            if (!is_given_[s])
                std::copy_n(initial.variable(slots[i]), sources[s].bytes, address(s));
        }
        return status;
    }

    SingleRun<Preparation> preparation_;
    std::array<bool, sources.size()> is_given_{};
};

}  // namespace weft::detail::frozen
