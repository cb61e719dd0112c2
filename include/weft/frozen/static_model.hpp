#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/integer/dot.hpp>
#include <weft/core/hash.hpp>
#include <weft/frozen/frozen.hpp>

namespace weft {
namespace detail::frozen {

/// What stands before prepared weights, padded to `alignment`.
struct PreparedHeader {
    Hash layout = 0;
    std::uint64_t seed = 0;
};

/// Equal where two builds lay a model's weights out alike. The ids of nodes would not do, since
/// they differ between compilers.
template <class TheModel>
inline constexpr Hash layout_of = [] {
    static_assert(detail::holds<(TheModel::places.matrices.count == 0)>,
                  "weft: a StaticModel takes no narrow matrices; quantize the model instead");
    require_static_variables<VariablesOf<typename TheModel::Rewritten>>();
    constexpr int version = 1;  // Raise it when a kernel packs its weights otherwise.
    Hash layout = 0;
    const auto add = [&](auto... numbers) {
        ((layout = mix(layout, static_cast<Hash>(numbers))), ...);
    };
    add(version, kernels::register_bytes, kernels::register_count, kernels::has_fused_multiply_add,
        sizeof(kernels::integer::InputForAny), sizeof(kernels::integer::InputForSmall));
    for (int v = 0; v < TheModel::variable_count; ++v) {
        const ValueInfo& value = *TheModel::variables.at[v].node->value;
        add(TheModel::places.offsets[v], value.static_bytes, value.element_bytes);
    }
    for (int i = 0; i < TheModel::graph.size; ++i)
        add(hash_of(TheModel::graph.entries[i].node->label));
    return layout;
}();

/// In place of a result of the model's own: only its size counts.
template <class Fetch>
struct CallersResult {
    Index count = 0;

    friend void give_sizes(CallersResult& result, const auto& frame) noexcept {
        result.count = frame.template extents<typename Fetch::Shape>().count();
    }
    [[nodiscard]] typename Fetch::Element* data() const noexcept { return nullptr; }
    [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(count); }
};

}  // namespace detail::frozen

/// A `Frozen` for a microcontroller: it reads its weights where they lie, such as in flash, and all
/// its memory is inside the object. Nothing here allocates, throws or takes a lock. One thread at a
/// time uses it.
template <std::size_t Rows, auto... Fetches>
class StaticModel {
    using Specification =
        detail::frozen::Specification<Rows, std::remove_cv_t<decltype(Fetches)>...>;
    using Model = typename Specification::TheModel;

public:
    /// For the state, the values between steps, and a copy of each input.
    static constexpr std::size_t arena_bytes = Model::memory_bytes;

    /// Takes what `save_prepared` wrote, which must outlast the model, and resets. It gives
    /// `other_target`, and changes nothing, if that is of another model, vector unit or release.
    Status load(std::string_view prepared) noexcept {
        detail::frozen::PreparedHeader header;
        const auto address = reinterpret_cast<std::uintptr_t>(prepared.data());
        if (prepared.size() == detail::alignment + Model::places.prepared_bytes)
            std::memcpy(&header, prepared.data(), sizeof header);
        if (header.layout != detail::frozen::layout_of<Model> || address % detail::alignment != 0)
            return {Status::Code::other_target};
        weights_ = {std::as_bytes(std::span(prepared)).subspan(detail::alignment), header.seed};
        reset();
        return {};
    }

    /// `f(x = input, weft::into(y, output))`, with a buffer for each fetch. If the call fails, the
    /// state is as it was.
    template <class... Arguments>
    Status operator()([[maybe_unused]] const Arguments&... arguments) noexcept {
        using Call = detail::frozen::Call<Model, Arguments...>;
        constexpr std::size_t buffers = (0U + ... + unsigned{detail::frozen::IsBuffer<Arguments>});
        if constexpr (!Specification::is_sound) {
        } else if constexpr (buffers != Model::fetch_count || Call::has_threads) {
            static_assert(detail::holds<detail::never<Call>>,
                          "weft: a StaticModel takes feeds, and a weft::into for each fetch");
        } else if constexpr (decltype(Call::check())::value) {
            if (weights_.values.data() == nullptr) return {Status::Code::no_weights};
            detail::Frame<typename Model::Plan> frame;
            auto results = results_of(std::make_index_sequence<Model::fetch_count>{});
            Status status = Call::bind(frame, {}, arena_, results, arguments...);
            if (!status.ok()) return status;
            Model::bind_variables(frame, arena_, weights_);
            status = Model::Workspace::run(frame, arena_ + Model::places.state_bytes, weights_.seed,
                                           draws_);
            if (status.ok()) ++draws_;
            return status;
        }
        return {};
    }

    /// Starts a new stream: the state and the random nodes go back to where they began.
    void reset() noexcept {
        draws_ = 0;
        if (weights_.values.data() != nullptr) Model::restart(arena_, weights_);
    }

private:
    struct Weights {
        std::span<const std::byte> values;
        std::uint64_t seed = 0;
    };

    template <std::size_t... I>
    static auto results_of(std::index_sequence<I...>) noexcept {
        return std::tuple<detail::frozen::CallersResult<typename Model::template Fetch<I>>...>{};
    }

    alignas(detail::alignment) std::byte arena_[arena_bytes > 0 ? arena_bytes : 1]{};
    Weights weights_;
    std::uint64_t draws_ = 0;
};

}  // namespace weft
