#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/target.hpp>
#include <weft/graph/section.hpp>
#include <weft/ops/stateful_op.hpp>
#include <weft/runtime/host_op.hpp>
#include <weft/runtime/initialize.hpp>
#include <weft/runtime/layout.hpp>
#include <weft/runtime/op_handles.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/queue_handle.hpp>
#include <weft/runtime/run.hpp>
#include <weft/runtime/runners.hpp>
#include <weft/runtime/section_handle.hpp>
#include <weft/runtime/variable_handle.hpp>

namespace weft {
namespace detail {

struct SessionAccess;

/// A `gpu::Session` has a first root that is no node, for which this adds the device's calls.
template <class Plain, class... Roots>
struct ExtendedLayout {
    using Type = Plain;
};

/// Two or more arguments in braces, as TensorFlow's `run` takes its fetches and its feeds.
struct Braced {
    // NOLINTNEXTLINE(*-explicit-constructor)
    Braced(const auto&, const auto&, const auto&...) noexcept {}
};

template <class... Arguments>
auto refuse_braces() noexcept {
    static_assert(detail::holds<never<Arguments...>>,
                  "weft: run takes its fetches and feeds without braces, as in "
                  "session.run(train, loss, x = xs, y = ys)");
}

}  // namespace detail

/// Owns the variables, queues, critical sections, runners, states and callables that `Roots` reach,
/// and runs any graph over them. All members are thread-safe, but for moving and destroying it.
template <auto... Roots>
class Session {
    using RootNodes = detail::Arguments<std::remove_cv_t<decltype(Roots)>...>;
    using Layout = typename detail::ExtendedLayout<
        detail::Layout<typename RootNodes::Roots, RootNodes::all_nodes>,
        std::remove_cv_t<decltype(Roots)>...>::Type;

public:
    /// Allocates the variables and the bounded queues, and gives the variables their initial
    /// values. Raises `InvalidArgumentError` if `options.sizes` are not those of the variables.
    Session() : Session(SessionOptions{}) {}
    explicit Session(const SessionOptions& options)
        : resources_(detail::open_resources(Layout::slots, detail::settle<Layout>(options.sizes),
                                            options)) {
        resources_->equip<Layout>(options.seed);
        initialize();
    }

    /// Handles and runners stay with the resources, wherever those move.
    Session(Session&&) noexcept = default;
    Session& operator=(Session&& other) noexcept {
        Session replaced(std::move(other));
        resources_.swap(replaced.resources_);
        return *this;
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Closes, which ends the runners. It does not wait for them, and need not.
    ~Session() { close(); }

    /// Runs what the fetches need, and gives their values: one by itself, several in a tuple. The
    /// other arguments are feeds, `node = value`, a `weft::timeout` and a `std::stop_token`.
    ///
    /// Blocks for queues and critical sections, and while another call uses a variable that one of
    /// the two writes. After a first call at a size, allocates only large results. A step that
    /// fails changes no variable, and a wait that fails loses no element.
    template <class... Arguments, class = detail::Target>
    typename detail::Call<Arguments...>::Result run(const Arguments&... arguments) {
        return detail::run_call<Layout>(*resources_, arguments...);
    }

    /// A mistake, which the error explains.
    template <class... Feeds>
    auto run(detail::Braced, const Feeds&...) {
        return detail::refuse_braces<Feeds...>();
    }

    /// A mistake, which the error explains.
    template <class Fetch = detail::Braced>
    auto run(const Fetch&, detail::Braced) {
        return detail::refuse_braces<Fetch>();
    }

    /// Immediate access to a variable: `session[v].read()`.
    template <Name Label, class Base>
    [[nodiscard]] auto operator[](Variable<Label, Base>) noexcept {
        return VariableHandle<Layout, Variable<Label, Base>>(*resources_);
    }

    /// Immediate access to a queue: `session[q].enqueue(1)`.
    template <Name Label, class Base, class... Components>
    [[nodiscard]] auto operator[](Queue<Label, Base, Components...>) noexcept {
        using Owned = std::conditional_t<decltype(detail::check_owned<Layout, Base::id>())::value,
                                         Base, detail::PoisonEffect>;
        return QueueHandle<Layout, Label, Owned, Components...>(*resources_);
    }

    /// `session[section].execute(callable)`.
    template <Name Label, class Base>
    [[nodiscard]] auto operator[](Section<Label, Base>) noexcept {
        return SectionHandle(*resources_, position_of<typename Layout::Sections, Base>());
    }

    /// `session[runner].set_threads(8)`.
    template <class Base>
    [[nodiscard]] auto operator[](QueueRunner<Base>) noexcept {
        return RunnerHandle(*resources_, position_of<typename Layout::Runners, Base>());
    }

    /// The state of an op: `session[op].read()`.
    template <Name Label, class Op, class Leaf>
    [[nodiscard]] auto operator[](StatefulOp<Label, Op, Leaf>) noexcept {
        return StateHandle<typename Op::State>(*resources_,
                                               position_of<typename Layout::States, Leaf>());
    }

    /// `session[op].bind(callable)`.
    template <Name Label, class Signature, class Leaf>
    [[nodiscard]] auto operator[](HostOp<Label, Signature, Leaf>) noexcept {
        return HostOpHandle<Signature>(*resources_,
                                       position_of<typename Layout::Callables, Leaf>());
    }

    /// A mistake, which the error explains.
    template <class Other>
        requires std::convertible_to<const Other&, std::string_view> ||
                 std::same_as<Other, typename Other::Handle>
    [[nodiscard]] auto operator[](const Other&) noexcept {
        static_assert(detail::holds<detail::never<Other>>,
                      "weft: session[...] takes a variable, a queue or another resource. Find a "
                      "layer's variable with weft::variable_named<\"name\">(node), and get any "
                      "other node's value with session.run");
        return (*this)[Variable<"", detail::Poison<detail::Deferred<float, Other>, Shape<>>>{}];
    }

    /// Puts every variable back as it was when the Session opened, in one atomic step. Queues,
    /// random nodes and the states of ops go on from where they were. Blocks and allocates as `run`
    /// does.
    void initialize() {
        if constexpr (!RootNodes::all_nodes) {
            RootNodes::check();
        } else if constexpr (Layout::problem.kind != detail::Problem::Kind::nothing) {
            detail::diagnose<Layout::problem.kind, Layout::problem.node, Layout::problem.other>();
        } else if constexpr (Layout::is_sound) {
            detail::initialize_variables<Layout>(*resources_);
        }
    }

    /// Starts the threads of every runner among the roots, as threads of `coordinator`. A runner
    /// whose op needs feeds takes them from an input, `runner.from(dataset, placeholders...)`.
    /// Calling it again does nothing. Allocates, and does not block.
    template <class... Inputs>
    void start_queue_runners(Coordinator& coordinator, Inputs... inputs) {
        detail::start_runners(resources_, detail::fills_of<Layout>(inputs...), coordinator);
    }

    /// Each queue's fill and waiters. Allocates, never blocks, and works after `close`.
    [[nodiscard]] std::vector<QueueStatus> queue_status() const {
        std::vector<QueueStatus> all;
        all.reserve(resources_->queue_count());
        for (std::size_t q = 0; q < resources_->queue_count(); ++q)
            all.push_back(resources_->queue(q).status());
        return all;
    }

    /// Makes blocked and later calls raise `CancelledError`. A step that is running finishes,
    /// unless it is in a loop. Never blocks, and can be repeated.
    void close() noexcept {
        if (resources_) resources_->close();
    }

private:
    friend detail::SessionAccess;

    template <class Owned, class Resource>
    static constexpr auto position_of() noexcept {
        detail::check_owned<Layout, Resource::id>();
        constexpr std::size_t position = Owned::position(Resource::id);
        return position;
    }

    std::shared_ptr<detail::Resources> resources_;
};

namespace detail {

/// Opens a Session to the parts of weft that are built on it, such as checkpoints.
struct SessionAccess {
    template <auto... Roots>
    static Resources& resources(const Session<Roots...>& session) noexcept {
        return *session.resources_;
    }

    template <auto... Roots>
    static typename Session<Roots...>::Layout layout(const Session<Roots...>&);
};

template <class TheSession>
using LayoutOf = decltype(SessionAccess::layout(std::declval<TheSession>()));

}  // namespace detail
}  // namespace weft
