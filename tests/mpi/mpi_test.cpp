// Every rank of a job runs this program. run.py starts the jobs.

#include "mpi/collectives.hpp"
#include "mpi/failures.hpp"
#include "mpi/fit.hpp"
#include "mpi/host.hpp"
#include "mpi/threads.hpp"
#include "mpi/training.hpp"
