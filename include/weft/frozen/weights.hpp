#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/backend/cpu/narrow/pack.hpp>
#include <weft/frozen/model.hpp>
#include <weft/graph/group.hpp>
#include <weft/weights/saved_variable.hpp>

namespace weft::detail::frozen {

/// A variable of the user's graph that the weights are made from.
struct Source : weights::SavedVariable {
    bool is_optional = false;  ///< It is unsaved and has an initial value.
};

/// A narrow matrix, which is given as it is kept, or is made from the variable that it stands for.
struct MatrixSource {
    weights::SavedVariable packed;
    weights::SavedVariable original;
    MatrixForm form;
    void (*pack)(MatrixForm, const void* original, std::byte* packed) noexcept = nullptr;
    bool is_declared = false;  ///< By `narrow_matrix`.

    [[nodiscard]] constexpr const weights::SavedVariable& in_graph() const noexcept {
        return is_declared ? packed : original;
    }
};

template <class Format, class T>
void pack_matrix(MatrixForm form, const void* original, std::byte* packed) noexcept {
    kernels::narrow::pack<Format>({form.depth, form.columns}, static_cast<const T*>(original),
                                  form.is_transposed, reinterpret_cast<std::uint8_t*>(packed));
}

template <Hash Id>
constexpr MatrixSource describe_matrix(std::size_t position) noexcept {
    using Op = OpOf<Id>;
    constexpr Hash original = [] {
        if constexpr (Op::original != 0) {
            return Op::original;
        } else {
            return decltype(variable<Op::original_name, float, Op::depth, Op::columns>())::id;
        }
    }();
    return {weights::SavedVariable::of<Id>(position),
            weights::SavedVariable::of<original>(position),
            {Op::depth, Op::columns, Op::is_transposed},
            &pack_matrix<typename Op::Format, typename NodeOf<original>::Element>,
            Op::original == 0};
}

/// Gathers the variables, and then computes all that depends only on them.
template <class TheModel>
class WeightsBuilder {
    using Preparation = typename TheModel::Preparation;
    using Names = typename TheModel::SizeNames;
    static constexpr const auto& used = Preparation::table.variables;

    /// Static plans share their code between limits.
    template <class Plan>
    using Run = SingleRun<
        Plan, std::conditional_t<Names::names.empty(), NoLimits, typename TheModel::SizeLimits>>;

    template <Hash Id>
    static constexpr Source describe(std::size_t position) noexcept {
        return {weights::SavedVariable::of<Id>(position),
                !OpOf<Id>::is_saved && DefinitionOf<Id>::record.input_count > 0};
    }

public:
    static constexpr auto sources = []<int... V>(std::integer_sequence<int, V...>) {
        return std::array<Source, sizeof...(V)>{describe<used.at[V].node->id>(V)...};
    }(std::make_integer_sequence<int, used.size>{});

    /// Their positions follow those of the sources.
    static constexpr auto matrices = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<MatrixSource, sizeof...(I)>{
            describe_matrix<TheModel::variables.at[TheModel::places.matrices.at[I]].node->id>(
                sources.size() + I)...};
    }(std::make_index_sequence<TheModel::places.matrices.count>{});

    static constexpr bool needs_nothing = matrices.empty() && Names::names.empty() &&
                                          std::ranges::all_of(sources, &Source::is_optional);

    /// Takes `size_of(name)` for each named size of the variables. It comes before all else.
    Status settle([[maybe_unused]] const auto& size_of) {
        if constexpr (!Names::names.empty()) {
            for (const std::string_view name : Names::names) {
                const Index size = sizes_.emplace_back(size_of(name));
                const Index most = TheModel::SizeLimits::of(name);
                if (size > most) return {Status::Code::too_many_rows, name, size, most};
            }
            for (const Source& source : sources) {
                if (const Index least = std::ranges::min(sizes().of(*source.dims)); least < 0)
                    return {Status::Code::wrong_size, source.name, least};
            }
        }
        return {};
    }

    /// A source with its sizes.
    [[nodiscard]] Source settled(Source source) const {
        if constexpr (!Names::names.empty()) {
            source.sizes = sizes().of(*source.dims);
            source.bytes = static_cast<std::size_t>(
                checked_bytes(static_cast<Index>(safetensors::element_bytes(source.dtype)),
                              source.sizes, source.dims->rank));
        }
        return source;
    }

    /// Where the elements of a source go.
    [[nodiscard]] std::byte* address(std::size_t source) const noexcept {
        return preparation_.variable(static_cast<int>(source));
    }

    /// Reads a source where it lies, until `finish` returns.
    void borrow(std::size_t source, const void* elements) noexcept {
        preparation_.borrow_variable(static_cast<int>(source), elements);
    }

    /// Uses a matrix where it lies, for as long as the weights last.
    void keep(const MatrixSource& matrix, std::shared_ptr<const void> packed) noexcept {
        matrices_[matrix.packed.position - sources.size()] = std::move(packed);
    }

    /// Gives memory of its own to a matrix, for the caller to fill.
    [[nodiscard]] std::byte* allocate(const MatrixSource& matrix) {
        const auto block = std::make_shared<Block>(static_cast<Index>(matrix.packed.bytes));
        keep(matrix, {block, block->data()});
        return block->data();
    }

    /// Those of a source or of a matrix, once they are given.
    [[nodiscard]] const void* elements(std::size_t position) const noexcept {
        return position < sources.size() ? preparation_.bound_variable(static_cast<int>(position))
                                         : matrices_[position - sources.size()].get();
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
        auto made = std::make_unique<Weights>(
            Weights{Block(TheModel::places.prepared_bytes), std::move(matrices_), seed, sizes_});
        for (std::size_t i = 0; i != TheModel::places.prepared.count; ++i) {
            const Index offset = TheModel::places.offsets.at[TheModel::places.prepared.at[i]];
            preparation_.bind_result(static_cast<int>(i), made->values.data() + offset);
        }
        const Status status = preparation_.run(sizes(), seed, after_step...);
        if (status.ok()) weights = std::move(made);
        return status;
    }

private:
    [[nodiscard]] SettledSizes<Names> sizes() const noexcept { return {sizes_.data()}; }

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
        constexpr Problem problem = initial_value_problem<Plan, Names>();
        diagnose<problem.kind, problem.node, problem.other>();
        static constexpr auto slots = [] {
            std::array<int, optional.count> all{};
            for (std::size_t i = 0; i < optional.count; ++i) {
                while (Plan::table.variables.at[all[i]].node->id != sources[optional.at[i]].id)
                    ++all[i];
            }
            return all;
        }();

        Run<Plan> initial;
        const Status status = initial.run(sizes(), seed);
        for (std::size_t i = 0; i < optional.count; ++i) {
            const std::size_t s = optional.at[i];
            if (!is_given_[s])
                std::copy_n(initial.variable(slots[i]), settled(sources[s]).bytes, address(s));
        }
        return status;
    }

    std::vector<Index> sizes_;
    Run<Preparation> preparation_;
    std::array<bool, sources.size()> is_given_{};
    std::vector<std::shared_ptr<const void>> matrices_{matrices.size()};
};

}  // namespace weft::detail::frozen
