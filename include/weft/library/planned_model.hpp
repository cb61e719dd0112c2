// The part of a program or a library that knows its graph.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/huge_pages.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/frozen/load.hpp>
#include <weft/library/any_model.hpp>

namespace weft::detail::library {

template <class Placeholder>
struct Unused {};

template <int Axis, class Output, class Count>
struct Counted {};

/// An input or an output, without its mark.
template <class A>
struct Unmarked {
    using Node = A;
    using Counts = List<>;
    static constexpr int counted_axis = none;
};
template <class A>
struct Unmarked<Unused<A>> : Unmarked<A> {};
template <int Axis, class A, class Count>
struct Unmarked<Counted<Axis, A, Count>> : Unmarked<A> {
    using Counts = List<Count>;
    static constexpr int counted_axis = Axis;
};

template <class Node>
constexpr Port port_of(std::string_view name = {}) noexcept {
    return {name, type_number<typename Node::Element>, &Node::Shape::dims};
}

/// Its fetches are the outputs, and then their counts.
template <std::size_t Rows, class... Outputs>
struct ModelFor {
    static_assert(detail::holds<(Rows > 0)>, "weft: a model takes at least one row");
    using Fetches = detail::Arguments<typename Unmarked<Outputs>::Node...,
                                      typename Unmarked<Outputs>::Counts...>;
    using Roots = std::conditional_t<decltype(frozen::check_fetches<Fetches>())::value,
                                     typename Fetches::Roots, Ids<>>;

    /// These limits reserve nothing. They only pin the batch, if it is 1.
    using Type = frozen::Model<Roots, frozen::Limits<2, Limit<"batch", Rows == 1 ? 1 : 2>>>;
    static_assert((frozen::require_static_variables<VariablesOf<Roots>>(),
                   decltype(Type::check())::value));
};

template <class Model, class Inputs, class Outputs>
class PlannedModel;

template <class Model, class... In, class... Out>
class PlannedModel<Model, List<In...>, List<Out...>> final : public AnyModel {
public:
    PlannedModel(std::size_t rows, weft::library::Options options)
        : AnyModel(input_ports, output_ports, static_cast<Index>(rows), options) {
        using Builder = frozen::WeightsBuilder<Model>;
        // If a check refuses the initial values, the model stays without weights.
        if constexpr (Builder::needs_nothing) static_cast<void>(Builder().finish(0, weights_));
        reset();
    }

    void reset() noexcept override {
        draws_ = 0;
        if (weights_) Model::restart(state_.data(), *weights_);
    }

private:
    using Plan = typename Model::Plan;

    static constexpr std::array<Port, sizeof...(In)> input_ports{
        port_of<typename Unmarked<In>::Node>(OpOf<Unmarked<In>::Node::id>::label)...};
    static constexpr std::array<Port, sizeof...(Out)> output_ports{
        port_of<typename Unmarked<Out>::Node>()...};
    static constexpr std::array<Hash, sizeof...(In)> ids{Unmarked<In>::Node::id...};
    static constexpr std::array<int, sizeof...(Out)> counted_axes{Unmarked<Out>::counted_axis...};

    [[nodiscard]] bool has_weights() const noexcept override { return weights_ != nullptr; }

    std::string try_to_load(const io::MappedFile& checkpoint) override {
        LoadStatus status = frozen::load_weights<Model>(checkpoint, weights_, false);
        if (status.ok()) reset();
        return std::move(status.cause);
    }

    void call(std::span<const ArrayView> given, std::vector<Array>& results,
              const Threads& threads) override {
        Frame<Plan> frame;
        feed(frame, given, std::make_index_sequence<Model::Inputs::count>{});
        results.resize(Model::fetch_count);
        bind_results(frame, results, std::make_index_sequence<Model::fetch_count>{});

        constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
        const BufferLayout<Plan> buffers(frame);
        if (const Index bytes = scratch_bytes + buffers.bytes(); bytes > workspace_.capacity()) {
            workspace_.reserve(bytes);
            ask_for_huge_pages(workspace_);
        }
        buffers.bind(frame, workspace_.data() + scratch_bytes);
        Model::bind_variables(frame, state_.data(), *weights_);
        const Status status = frozen::run_seeded(frame, workspace_.data(), weights_->seed, draws_,
                                                 pool_source(threads));
        if (!status.ok()) raise_failure(status);
        ++draws_;

        std::size_t next_count = counted_axes.size();
        for (std::size_t i = 0; i != counted_axes.size(); ++i) {
            if (counted_axes[i] != none)
                cut(results[i], static_cast<std::size_t>(counted_axes[i]), results[next_count++]);
        }
    }

    template <std::size_t... I>
    static void feed(Frame<Plan>& frame, [[maybe_unused]] std::span<const ArrayView> given,
                     std::index_sequence<I...>) {
        SizeSolver<Plan> solver(frame);
        all_of({(feed<I>(frame, solver, given), true)...});
        solver.finish();
    }

    template <std::size_t I>
    static void feed(Frame<Plan>& frame, SizeSolver<Plan>& solver,
                     std::span<const ArrayView> given) {
        constexpr Hash id = Model::Inputs::record(I)->id;
        constexpr auto position =
            static_cast<std::size_t>(std::ranges::find(ids, id) - ids.begin());
        static_assert(detail::holds<(position < ids.size()), title_of<id>>,
                      "weft: the outputs need this placeholder, which is not among the inputs");
        using Node = typename Model::template Input<I>;
        std::array<Index, std::size_t{Node::rank}> sizes{};
        std::ranges::copy(given[position].sizes, sizes.begin());
        solver.template take<Node>(sizes);
        frame.template bind<Place::feed>(I, given[position].data);
    }

    template <std::size_t... I>
    static void bind_results(Frame<Plan>& frame, std::span<Array> results,
                             std::index_sequence<I...>) {
        all_of({(bind_result<I>(frame, results[I]), true)...});
    }

    template <std::size_t I>
    static void bind_result(Frame<Plan>& frame, Array& result) {
        using Fetch = typename Model::template Fetch<I>;
        result.reshape(type_number<typename Fetch::Element>,
                       frame.template extents<typename Fetch::Shape>().all());
        frame.template bind<Place::result>(I, result.bytes.data());
    }

    std::unique_ptr<frozen::Weights> weights_;
    AlignedBuffer state_{Model::places.state_bytes};
    AlignedBuffer workspace_;
    std::uint64_t draws_ = 0;
};

}  // namespace weft::detail::library

namespace weft::library {

/// Marks an input that the outputs do not depend on. It is still taken, and checked.
template <class Placeholder>
constexpr detail::library::Unused<Placeholder> unused(Placeholder) noexcept {
    return {};
}

/// Marks an output of which only the first `count` positions along an axis are given. `count` is
/// an `int64_t` scalar.
template <int Axis, class Output, class Count>
constexpr detail::library::Counted<Axis, Output, Count> first(Output, Count) noexcept {
    static_assert(detail::holds<(Axis >= 0 && Axis < Output::rank && Count::rank == 0 &&
                                 std::same_as<typename Count::Element, std::int64_t>)>,
                  "weft: first takes an axis of its output, and an int64_t scalar");
    return {};
}

}  // namespace weft::library
