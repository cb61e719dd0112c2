#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>

// MPI's own C++ bindings were withdrawn, and would need a further library.
#if defined(OMPI_SKIP_MPICXX) || defined(MPICH_SKIP_MPICXX)
#include <mpi.h>
#else
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#undef OMPI_SKIP_MPICXX
#undef MPICH_SKIP_MPICXX
#endif

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/sync/process_wide.hpp>

// The MPI library as a whole: its types, its state, its threads, and the end of a job. Only the
// questions about its state may be asked by any thread at any time.

namespace weft::detail::mpi {

template <class T>
MPI_Datatype datatype() noexcept {
    if constexpr (std::same_as<T, float>) {
        return MPI_FLOAT;
    } else if constexpr (std::same_as<T, double>) {
        return MPI_DOUBLE;
    } else if constexpr (std::same_as<T, int>) {
        return MPI_INT;
    } else if constexpr (sizeof(T) == 1) {
        return MPI_UINT8_T;
    } else {
        static_assert(std::integral<T> && sizeof(T) == sizeof(std::int64_t),
                      "weft: MPI has no 16-bit reals; convert with weft::cast<float>");
        return MPI_INT64_T;
    }
}

/// MPI counts in an `int`.
inline int checked_count(std::integral auto count) {
    if (std::cmp_greater(count, std::numeric_limits<int>::max())) {
        throw ResourceExhaustedError("weft: MPI cannot exchange " + std::to_string(count) +
                                     " elements at once");
    }
    return static_cast<int>(count);
}

inline bool has_started() noexcept {
    int flag = 0;
    MPI_Initialized(&flag);
    return flag != 0;
}

inline bool has_ended() noexcept {
    int flag = 0;
    MPI_Finalized(&flag);
    return flag != 0;
}

inline int thread_level() noexcept {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level;
}

/// Throws unless this thread may call MPI now.
inline void require_usable() {
    if (has_ended()) {
        throw FailedPreconditionError(
            "weft: MPI has ended, and cannot start again; keep the weft::mpi::World for longer");
    }
    if (!has_started()) {
        throw FailedPreconditionError(
            "weft: MPI has not started; declare a weft::mpi::World first");
    }
    int is_main = 0;
    MPI_Is_thread_main(&is_main);
    if (is_main == 0 && thread_level() < MPI_THREAD_SERIALIZED) {
        throw FailedPreconditionError(
            "weft: only the thread that started MPI may use it; for another, start MPI with "
            "MPI_THREAD_SERIALIZED or more");
    }
}

/// Returns `calls()`, during which no other thread of weft's is in MPI, as MPI_THREAD_SERIALIZED
/// demands. They must not wait for another rank, whose threads may come in another order.
auto serialized(const auto& calls) noexcept {
    MpiCalls& turns = process_wide().mpi_calls;
    // A mutex is not fair, and a thread that polls would take it again at once.
    while (turns.waiting > 0) std::this_thread::yield();
    ++turns.waiting;
    const std::lock_guard guard(turns.mutex);
    --turns.waiting;
    return calls();
}

/// Lets MPI work on some requests, and says whether all have ended.
inline bool are_done(std::span<MPI_Request> requests) noexcept {
    const auto is_null = [](MPI_Request request) { return request == MPI_REQUEST_NULL; };
    if (std::all_of(requests.begin(), requests.end(), is_null)) return true;
    int flag = 0;
    serialized([&] {
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &flag, MPI_STATUSES_IGNORE);
    });
    return flag != 0;
}

/// In place of `MPI_Waitall`, which would keep other threads out of MPI.
inline void wait_for(std::span<MPI_Request> requests) noexcept {
    while (!are_done(requests)) {
    }
}

/// In place of a blocking call: `start(request)` makes its nonblocking twin, and gives its code.
int complete(const auto& start) noexcept {
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = serialized([&] { return start(&request); });
    wait_for({&request, 1});
    return code;
}

/// Prints the cause, and has the launcher end every rank with a failing status.
[[noreturn, gnu::cold]] inline void end_job(const char* cause) noexcept {
    int rank = 0;
    serialized([&] { MPI_Comm_rank(MPI_COMM_WORLD, &rank); });
    static_cast<void>(std::fprintf(stderr, "%s\nweft: rank %d ends the job\n", cause, rank));
    static_cast<void>(std::fflush(nullptr));
    serialized([] { MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE); });
    std::_Exit(EXIT_FAILURE);
}

/// For code that other ranks wait for, and would wait for forever if it threw.
decltype(auto) or_end_job(const auto& action) noexcept {
    try {
        return action();
    } catch (const std::exception& error) {
        end_job(error.what());
    } catch (...) {
        end_job("weft: an exception that is no std::exception was thrown");
    }
}

}  // namespace weft::detail::mpi
