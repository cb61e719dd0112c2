# weft::mpi, for <weft/mpi.hpp>. It exists only if MPI is found, and nothing else depends on it.

option(WEFT_WITH_MPI "Define weft::mpi, if MPI is found" ON)
if(WEFT_WITH_MPI AND NOT TARGET MPI::MPI_CXX)
    find_package(MPI 3.0 QUIET COMPONENTS CXX)
endif()
if(WEFT_WITH_MPI AND TARGET MPI::MPI_CXX)
    add_library(weft_mpi INTERFACE)
    add_library(weft::mpi ALIAS weft_mpi)
    target_link_libraries(weft_mpi INTERFACE weft MPI::MPI_CXX)
endif()
