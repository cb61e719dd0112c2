#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <weft/mpi/session_facts.hpp>
#include <weft/mpi/world.hpp>
#include <weft/runtime/session.hpp>

namespace weft {
namespace detail::mpi {

inline RandomState random_state_from_first(const Channel& channel, RandomState state) {
    state.seed = channel.value_from(0, state.seed);
    state.streams.resize(channel.value_from(0, state.streams.size()));
    for (RandomState::Stream& stream : state.streams)
        stream = {channel.text_from(0, stream.name), channel.value_from(0, stream.draws)};
    return state;
}

inline void broadcast_state(Channel& channel, Resources& resources, const SessionFacts& session,
                            std::span<const VariableAccess> write_all) {
    WaitLimits limits;
    resources.admit(limits);
    const VariableStore::Locks locked(resources.variables(), write_all, limits);

    const Channel::Turn turn(channel);
    channel.agree({"broadcasting a Session", session.graph, [&] { return session.text(); }});
    or_end_job([&] {
        resources.streams().restore(random_state_from_first(channel, resources.streams().state()));
        for (std::size_t v = 0; v != session.variables.size(); ++v) {
            const bool has_value = channel.value_from(0, locked.has_value(v));
            if (has_value) {
                std::byte* const value = channel.rank() == 0 ? resources.variable_on_host(v)
                                                             : resources.variable_to_overwrite(v);
                channel.broadcast(std::span(value, value + resources.variables().slot(v).bytes), 0);
            }
            locked.set_has_value(v, has_value);
        }
    });
}

template <class TheSession>
std::shared_ptr<Channel> channel_of(const TheSession& session) {
    return channel_from<LayoutOf<TheSession>>(SessionAccess::resources(session));
}

template <class TheSession>
void broadcast_session(Channel& channel, TheSession& session) {
    using TheLayout = LayoutOf<TheSession>;
    Resources& resources = SessionAccess::resources(session);
    broadcast_state(channel, resources, session_facts<TheLayout>(resources), TheLayout::write_all);
}

}  // namespace detail::mpi

namespace mpi {

/// How a `Session` uses its communicator.
struct AttachOptions {
    /// Starts a thread that keeps messages moving within long kernels, and not only between them.
    /// It wants a core of its own, and `MPI_THREAD_SERIALIZED` or more.
    bool progress_thread = false;
};

/// Has the Session's collectives use `communicator` in place of the whole job. It comes once,
/// before the first of them. Thread-safe, and waits for no other rank.
template <auto... Roots>
void attach(Session<Roots...>& session, const Communicator& communicator,
            const AttachOptions& options = {}) {
    using namespace detail;
    using TheLayout = LayoutOf<Session<Roots...>>;
    if constexpr (decltype(check_owned<TheLayout, detail::mpi::LinkNode::id>())::value) {
        detail::mpi::require_usable();
        if (options.progress_thread && detail::mpi::thread_level() < MPI_THREAD_SERIALIZED) {
            throw FailedPreconditionError(
                "weft: a progress thread needs MPI started with MPI_THREAD_SERIALIZED or more");
        }
        Resources& resources = SessionAccess::resources(session);
        detail::mpi::link_from<TheLayout>(resources).attach(
            detail::mpi::CommunicatorAccess::channel(communicator), options.progress_thread,
            resources.streams());
    }
}

/// Gives every rank the variables of rank 0, an optimizer's state included, and its seed and place
/// in each random stream. Every rank calls it, and it blocks until they have. Other threads see it
/// as one step. Allocates. Raises `FailedPreconditionError` on every rank if their graphs differ.
template <auto... Roots>
void broadcast(Session<Roots...>& session) {
    detail::mpi::broadcast_session(*detail::mpi::channel_of(session), session);
}

/// The same among the ranks of `communicator`, for a Session that has no collectives of its own.
template <auto... Roots>
void broadcast(Session<Roots...>& session, const Communicator& communicator) {
    detail::mpi::broadcast_session(*detail::mpi::CommunicatorAccess::channel(communicator),
                                   session);
}

}  // namespace mpi
}  // namespace weft
