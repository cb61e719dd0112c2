#pragma once

#include <memory>
#include <type_traits>

#include <weft/exec/call.hpp>
#include <weft/runtime/layout.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/resources.hpp>
#include <weft/runtime/variable_handle.hpp>

namespace weft {

/// Owns the variables that `Roots` reach, and runs any graph over them.
template <auto... Roots>
class Session {
    using RootNodes = detail::Arguments<std::remove_cv_t<decltype(Roots)>...>;
    using Layout = detail::Layout<typename RootNodes::Roots>;

public:
    /// Allocates the variables and gives them their initial values.
    Session() : Session(SessionOptions{}) {}
    explicit Session(const SessionOptions& options)
        : resources_(std::make_unique<detail::Resources<Layout>>(options)) {
        initialize();
    }

    /// Runs what the fetches need, as one atomic step, and gives their values: one by itself,
    /// several in a tuple. The other arguments are feeds, `node = value`.
    ///
    /// Thread-safe. Blocks only while another call uses a variable that one of the two writes.
    /// After a first call at a size, allocates only large results. If it throws, no variable has
    /// changed.
    template <class... Arguments>
    typename detail::Call<Arguments...>::Result run(const Arguments&... arguments) {
        using Call = detail::Call<Arguments...>;
        using Plan = typename Call::Plan;
        if constexpr (is_sound && decltype(Call::check())::value) {
            if constexpr (decltype(detail::Binding<Layout, Plan>::check())::value) {
                detail::WorkspacePool::Lease workspace(resources_->workspaces());
                const auto run_step = [this](detail::Frame<Plan>& frame, void* scratch) {
                    return resources_->step(frame, scratch);
                };
                return Call::run(workspace, run_step, arguments...);
            }
        }
        return detail::after_compile_error<typename Call::Result>();
    }

    /// Immediate access to a variable: `session[v].read()`.
    template <Name Label, class Base>
    [[nodiscard]] auto operator[](Variable<Label, Base>) noexcept {
        return VariableHandle<Session, Variable<Label, Base>>(*this);
    }

    /// Puts every variable back as it was when the Session opened, in one atomic step. Random
    /// nodes go on from where they were. Thread-safe; blocks and allocates as `run` does.
    void initialize() {
        if constexpr (!RootNodes::all_nodes) {
            RootNodes::check();
        } else if constexpr (Layout::problem.kind != detail::Problem::Kind::nothing) {
            detail::diagnose<Layout::problem.kind, Layout::problem.node, Layout::problem.other>();
        } else if constexpr (is_sound) {
            resources_->initialize();
        }
    }

private:
    static constexpr bool is_sound = RootNodes::all_nodes && !Layout::has_mistake &&
                                     Layout::problem.kind == detail::Problem::Kind::nothing;

    std::unique_ptr<detail::Resources<Layout>> resources_;
};

}  // namespace weft
