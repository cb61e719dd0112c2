#pragma once

// Data-parallel training on MPI, and all of <weft/weft.hpp>. Link `weft::mpi`, or compile with
// mpicxx.

#include <weft/weft.hpp>

// As in weft.hpp.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/mpi/average.hpp>
#include <weft/mpi/averaged.hpp>
#include <weft/mpi/batch_norm.hpp>
#include <weft/mpi/call_hook.hpp>
#include <weft/mpi/collectives.hpp>
#include <weft/mpi/lockstep.hpp>
#include <weft/mpi/peers.hpp>
#include <weft/mpi/session.hpp>
#include <weft/mpi/world.hpp>

#pragma GCC diagnostic pop
