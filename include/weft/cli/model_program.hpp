// The part of a program that knows its model.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/cli/program.hpp>
#include <weft/core/huge_pages.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/frozen/load.hpp>
#include <weft/io/npy.hpp>

namespace weft::detail::cli {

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

template <class T>
void read_as(files::Content& content, const files::StoredArray& stored, Array& array) {
    const auto count = static_cast<std::size_t>(array.count(0, std::ssize(array.sizes)));
    array.type = files::stored_type_of<T>();
    array.bytes.resize(count * sizeof(T));
    files::read_elements(content, stored,
                         std::span(reinterpret_cast<T*>(array.bytes.data()), count));
}

template <class Input>
inline constexpr Port port_of{OpOf<Input::id>::label, element_name<typename Input::Element>(),
                              &Input::Shape::dims, read_as<typename Input::Element>};

/// Its fetches are the outputs, and then their counts.
template <std::size_t Rows, class... Outputs>
struct ModelFor {
    static_assert(detail::holds<(Rows > 0)>, "weft: a program takes at least one row");
    using Fetches = detail::Arguments<typename Unmarked<Outputs>::Node...,
                                      typename Unmarked<Outputs>::Counts...>;
    using Roots = std::conditional_t<decltype(frozen::check_fetches<Fetches>())::value,
                                     typename Fetches::Roots, Ids<>>;

    /// These limits reserve nothing. They only pin the batch, if it is 1.
    using Type = frozen::Model<Roots, frozen::Limits<2, Limit<"batch", Rows == 1 ? 1 : 2>>>;
    static_assert(decltype(Type::check())::value);
};

/// A frozen model whose memory follows from the sizes of each call, so that they have no limits.
template <class Model, class Inputs, class Outputs>
class ModelProgram;

template <class Model, class... In, class... Out>
class ModelProgram<Model, List<In...>, List<Out...>> final : public Program {
public:
    ModelProgram(std::size_t rows, weft::cli::Options options)
        : Program(ports, static_cast<Index>(rows), options) {}

private:
    using Plan = typename Model::Plan;

    static constexpr std::array<Port, sizeof...(In)> ports{port_of<typename Unmarked<In>::Node>...};
    static constexpr std::array<Hash, sizeof...(In)> ids{Unmarked<In>::Node::id...};
    static constexpr std::array<int, sizeof...(Out)> counted_axes{Unmarked<Out>::counted_axis...};

    LoadStatus load(const io::MappedFile& checkpoint) override {
        LoadStatus status = frozen::load_weights<Model>(checkpoint, weights_, false);
        if (status.ok()) Model::restart(state_.data(), *weights_);
        return status;
    }

    std::vector<Array> call(std::span<const Array> inputs, const Threads& threads) override {
        Frame<Plan> frame;
        feed(frame, inputs, std::make_index_sequence<Model::Inputs::count>{});
        std::vector<Array> results =
            results_for(frame, std::make_index_sequence<Model::fetch_count>{});
        int slot = 0;
        for (Array& each : results) frame.template bind<Place::result>(slot++, each.bytes.data());

        constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
        const BufferLayout<Plan> buffers(frame);
        if (const Index bytes = scratch_bytes + buffers.bytes(); bytes > workspace_.capacity()) {
            workspace_.reserve(bytes);
            ask_for_huge_pages(workspace_);
        }
        buffers.bind(frame, workspace_.data() + scratch_bytes);
        Model::bind_variables(frame, state_.data(), *weights_);
        const Status status = frozen::run_seeded(frame, workspace_.data(), weights_->seed, draws_++,
                                                 pool_source(threads));
        if (!status.ok()) raise_failure(status);
        cut_to_counts(results, counted_axes);
        return results;
    }

    template <std::size_t... I>
    static void feed(Frame<Plan>& frame, [[maybe_unused]] std::span<const Array> inputs,
                     std::index_sequence<I...>) {
        SizeSolver<Plan> solver(frame);
        all_of({(feed<I>(frame, solver, inputs), true)...});
        solver.finish();
    }

    template <std::size_t I>
    static void feed(Frame<Plan>& frame, SizeSolver<Plan>& solver, std::span<const Array> inputs) {
        constexpr Hash id = Model::Inputs::record(I)->id;
        constexpr auto file = static_cast<std::size_t>(std::ranges::find(ids, id) - ids.begin());
        static_assert(detail::holds<(file < ids.size()), title_of<id>>,
                      "weft: the outputs need this placeholder, which is not among the inputs");
        using Node = typename Model::template Input<I>;
        std::array<Index, std::size_t{Node::rank}> sizes{};
        std::ranges::copy(inputs[file].sizes, sizes.begin());
        solver.template take<Node>(sizes);
        frame.template bind<Place::feed>(I, inputs[file].bytes.data());
    }

    template <std::size_t... I>
    static std::vector<Array> results_for(const Frame<Plan>& frame, std::index_sequence<I...>) {
        std::vector<Array> results;
        all_of({(results.push_back(result_for<I>(frame)), true)...});
        return results;
    }

    template <std::size_t I>
    static Array result_for(const Frame<Plan>& frame) {
        using Given = NodeOf<Model::fetched[I]>;
        const auto sizes = frame.template extents<typename Model::template Fetch<I>::Shape>().all();
        return Array::zeros(files::stored_type_of<typename Given::Element>(),
                            {sizes.begin(), sizes.end()}, batch_axis_of(Given::Shape::dims));
    }

    std::unique_ptr<frozen::Weights> weights_;
    AlignedBuffer state_{Model::places.state_bytes};
    AlignedBuffer workspace_;
    std::uint64_t draws_ = 0;
};

}  // namespace weft::detail::cli
