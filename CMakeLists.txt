cmake_minimum_required(VERSION 3.21...3.31)
project(weft VERSION 0.1.0 DESCRIPTION "Dataflow graphs resolved at compile time" LANGUAGES CXX)

# For <weft/frozen.hpp>, which needs neither threads nor zlib.
add_library(weft_frozen INTERFACE)
add_library(weft::frozen ALIAS weft_frozen)
target_include_directories(weft_frozen INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(weft_frozen INTERFACE cxx_std_20)
# GCC for Windows does not align its stack for AVX, yet spills registers as if it had.
target_compile_options(weft_frozen INTERFACE
    "$<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-muse-unaligned-vector-move,-mbig-obj>")
# MSVC's default limits are too low for a plan, and its preprocessor predates C++11.
target_compile_options(weft_frozen INTERFACE
    "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj;/constexpr:steps100000000;/Zc:preprocessor;/utf-8>")

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_link_libraries(weft INTERFACE weft_frozen)

# For <weft/mpi.hpp>. It is weft::mpi only where MPI is found, and nothing else depends on it.
add_library(weft_mpi INTERFACE)
target_link_libraries(weft_mpi INTERFACE weft)

option(WEFT_WITH_ZLIB "Read gzip files, if zlib is found" ON)
option(WEFT_WITH_MPI "Define weft::mpi, if MPI is found" ON)
option(WEFT_FETCH_DEPENDENCIES "Download Eigen and Boost.Hana, if they are not found" ON)
option(WEFT_INSTALL "Install weft" ${PROJECT_IS_TOP_LEVEL})
include(cmake/Dependencies.cmake)

include(cmake/Compiled.cmake)
include(cmake/Dispatch.cmake)
include(cmake/Bindings.cmake)
include(cmake/AddModel.cmake)
set_property(GLOBAL PROPERTY WEFT_BINDINGS "${PROJECT_SOURCE_DIR}/bindings")
set_property(GLOBAL PROPERTY WEFT_IMPORTER "${PROJECT_SOURCE_DIR}/tools/weft-import")
set_property(GLOBAL PROPERTY WEFT_IMPORTER_PACKAGE "${PROJECT_SOURCE_DIR}/python/weft_import")

if(WEFT_INSTALL)
    include(cmake/Install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
    weft_add_compiled("${PROJECT_SOURCE_DIR}/compiled")
    return()
endif()

include(cmake/Package.cmake)

# Whoever only installs weft needs none of these.
find_package(Catch2 QUIET CONFIG)
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
find_package(benchmark QUIET CONFIG)
set(can_test OFF)
if(Catch2_FOUND AND Python3_FOUND)
    set(can_test ON)
endif()
option(WEFT_BUILD_TESTS "Build the tests (needs Catch2 and Python)" ${can_test})
option(WEFT_BUILD_EXAMPLES "Build the examples" ON)
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" ${benchmark_FOUND})
message(STATUS "weft: WEFT_BUILD_TESTS is ${WEFT_BUILD_TESTS}, "
    "and WEFT_BUILD_BENCHMARKS is ${WEFT_BUILD_BENCHMARKS}")
include(cmake/OwnTargets.cmake)
weft_add_compiled("${PROJECT_SOURCE_DIR}/compiled")
include(cmake/ToolPrograms.cmake)

if(WEFT_BUILD_TESTS)
    enable_testing()
    include(cmake/Tests.cmake)
    include(cmake/CompileErrors.cmake)
endif()
if(WEFT_BUILD_EXAMPLES)
    include(cmake/Examples.cmake)
endif()
if(WEFT_BUILD_BENCHMARKS)
    include(cmake/Benchmarks.cmake)
endif()
if(WEFT_TEST_DEVICE)
    include(cmake/DevicePrograms.cmake)
endif()
if(TARGET weft::mpi)
    include(cmake/MpiPrograms.cmake)
endif()
