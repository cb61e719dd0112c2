#pragma once

#include <concepts>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/exec/call.hpp>
#include <weft/runtime/binding.hpp>
#include <weft/runtime/queues/staged.hpp>
#include <weft/runtime/queues/staged_call.hpp>
#include <weft/runtime/resources.hpp>
#include <weft/runtime/run_plan.hpp>

namespace weft::detail {

/// What a call's arguments say beside its fetches and feeds.
struct CallSettings {
    WaitLimits limits;
    Index dequeue_count = 0;

    template <class... Args>
    explicit CallSettings(const Resources& resources, const Args&... args) {
        static_assert(detail::holds<((0 + ... + int{std::same_as<Args, std::stop_token>}) <= 1)>,
                      "weft: a call takes at most one std::stop_token");
        all_of({(read(args), true)...});
        resources.admit(limits);
    }

private:
    template <class A>
    void read([[maybe_unused]] const A& argument) noexcept {
        if constexpr (WaitOption<A>) limits.add(argument);
        if constexpr (std::same_as<A, DequeueCount>) dequeue_count = argument.count;
    }
};

/// `Session::run`, for its handles and runners too.
template <class TheLayout, class... Args>
typename Call<Args...>::Result run_call(Resources& resources, const Args&... args) {
    using TheCall = Call<Args...>;
    using Roots = typename TheCall::Roots;
    using Fed = typename TheCall::Fed;
    using Plan = PlansOf<Roots, Fed>;

    if constexpr (!TheLayout::is_sound) {
    } else if constexpr (!decltype(TheCall::template check<
                                   Plan, typename TheLayout::SizeNames>())::value) {
    } else if constexpr (is_staged<Roots, Fed>) {
        if constexpr (decltype(check_ownership<TheLayout, Plan>())::value) {
            const CallSettings settings(resources, args...);
            return StagedCall<TheLayout, Args...>(resources, settings.limits, args...)
                .run(settings.dequeue_count);
        }
    } else if constexpr (decltype(Binding<TheLayout, Plan>::check())::value) {
        const CallSettings settings(resources, args...);
        WorkspacePool::Lease workspace(resources.workspaces());
        const auto step = [&](Frame<Plan>& frame, void* scratch) {
            return run_plan<TheLayout>(resources, frame, scratch, settings.limits,
                                       timer_among<Plan>(args...));
        };
        return TheCall::run(workspace, resources.sizes<TheLayout>(), step, args...);
    }
    return after_compile_error<typename TheCall::Result>();
}

}  // namespace weft::detail
