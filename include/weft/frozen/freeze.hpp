#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include <weft/frozen/frozen.hpp>
#include <weft/runtime/session.hpp>

namespace weft {
namespace detail::frozen {

/// Which of a Session's variables a model copies.
template <class TheLayout, class TheModel>
struct Snapshot {
    static constexpr const auto& sources = WeightsBuilder<TheModel>::sources;

    static constexpr const auto& matrices = WeightsBuilder<TheModel>::matrices;

    struct Matched {
        StaticVector<VariableAccess, sources.size() + matrices.size() + 1>
            reads;                                     ///< In the order of locking.
        std::size_t of_matrix[matrices.size() + 1]{};  ///< The Session's variable.
        Hash stranger = 0;  ///< A variable that the Session should have, and has not.
    };

    static constexpr Matched matched = [] {
        HashMap state;
        for (int v = 0; v < TheModel::variable_count; ++v) {
            if (TheModel::variables.at[v].after != none)
                state.set(TheModel::variables.at[v].node->id, v);
        }
        // A stream that the Session itself is running is not the new model's.
        HashMap wanted;
        for (std::size_t s = 0; s != sources.size(); ++s) {
            const bool starts_afresh = sources[s].is_optional && state.find(sources[s].id) != none;
            if (!starts_afresh) wanted.set(sources[s].id, static_cast<int>(s));
        }

        HashMap narrow;
        for (const MatrixSource& matrix : matrices) narrow.set(matrix.in_graph().id, 0);

        Matched result;
        HashMap owned;
        for (std::size_t v = 0; v != TheLayout::count; ++v) {
            const Hash id = TheLayout::Variables::record(v)->id;
            owned.set(id, static_cast<int>(v));
            if (const int source = wanted.find(id); source != none || narrow.find(id) != none)
                result.reads.push({v, source, true, false});
        }
        for (std::size_t m = 0; m != matrices.size(); ++m) {
            const int variable = owned.find(matrices[m].in_graph().id);
            if (variable == none) result.stranger = matrices[m].in_graph().id;
            result.of_matrix[m] = static_cast<std::size_t>(variable);
        }
        for (const Source& source : sources) {
            if (!source.is_optional && owned.find(source.id) == none) result.stranger = source.id;
        }
        return result;
    }();

    static std::unique_ptr<Weights> take(Resources& resources) {
        WeightsBuilder<TheModel> builder;
        const auto sizes = resources.sizes<TheLayout>();
        require(builder.settle([&](std::string_view name) {
            const int position = sizes.position(name);
            return position == none ? Index{-1} : sizes.values[position];
        }));
        std::array<AlignedBuffer, matrices.size()> originals;
        const std::uint64_t seed = copy(resources, builder, originals);
        for (std::size_t m = 0; m != matrices.size(); ++m) {
            const AlignedBuffer original = std::move(originals[m]);
            if (!matrices[m].is_declared)
                matrices[m].pack(matrices[m].form, original.data(), builder.allocate(matrices[m]));
        }
        std::unique_ptr<Weights> weights;
        require(builder.finish(seed, weights));
        return weights;
    }

private:
    static void require(const Status& status) {
        if (!status.ok()) raise_failure(status);
    }

    /// Writers wait only for this.
    static std::uint64_t copy(Resources& resources, WeightsBuilder<TheModel>& builder,
                              std::span<AlignedBuffer> originals) {
        const std::span reads(matched.reads.at, static_cast<std::size_t>(matched.reads.size));
        const VariableStore::Locks locked(resources.variables(), reads, {});
        locked.require_values();
        for (const VariableAccess& read : reads) {
            if (read.slot == none) continue;
            const auto source = static_cast<std::size_t>(read.slot);
            std::copy_n(resources.variable_on_host(read.variable),
                        builder.settled(sources[source]).bytes, builder.address(source));
            builder.mark_given(source);
        }
        for (std::size_t m = 0; m != matrices.size(); ++m) {
            const std::size_t bytes = matrices[m].in_graph().bytes;
            if (!matrices[m].is_declared) originals[m].reserve(static_cast<Index>(bytes));
            std::copy_n(
                resources.variable_on_host(matched.of_matrix[m]), bytes,
                matrices[m].is_declared ? builder.allocate(matrices[m]) : originals[m].data());
        }
        return resources.streams().state().seed;
    }
};

}  // namespace detail::frozen

/// A model that computes `fetches` for up to `Rows` rows, or each size's `weft::limit`, from a copy
/// of the Session's variables as they were between two steps. The Session need not own those that
/// are `unsaved` and have an initial value, such as a stream's state.
///
/// Thread-safe, and allocates. It blocks as `run` does, and writers wait only while the variables
/// are copied. It works after `close`.
template <std::size_t Rows = 1, auto... Roots, class... Fetches>
[[nodiscard]] Frozen<Rows, Fetches{}...> freeze(const Session<Roots...>& session, Fetches...) {
    using Result = Frozen<Rows, Fetches{}...>;
    using Specification = detail::frozen::Specification<Rows, Fetches...>;
    using Layout = detail::LayoutOf<Session<Roots...>>;
    using Snapshot = detail::frozen::Snapshot<Layout, typename Specification::TheModel>;

    if constexpr (!Specification::is_sound || !Layout::is_sound) {
    } else if constexpr (Snapshot::matched.stranger != 0) {
        detail::check_owned<Layout, Snapshot::matched.stranger>();
    } else {
        return detail::frozen::Access::make<Result>(
            Snapshot::take(detail::SessionAccess::resources(session)));
    }
    return detail::after_compile_error<Result>();
}

}  // namespace weft
