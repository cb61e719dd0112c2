#pragma once

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <string>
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
#include <weft/core/phrase.hpp>

// The MPI library as a whole: its types, its state, and the end of a job.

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
        static_assert(std::integral<T> && sizeof(T) == sizeof(std::int64_t));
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

/// Prints the cause, and has the launcher end every rank with a failing status.
[[noreturn, gnu::cold]] inline void end_job(const char* cause) noexcept {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static_cast<void>(std::fprintf(stderr, "%s\nweft: rank %d ends the job\n", cause, rank));
    static_cast<void>(std::fflush(nullptr));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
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
