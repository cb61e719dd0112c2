cmake_minimum_required(VERSION 3.21...3.31)
project(weft VERSION 0.1.0 DESCRIPTION "Dataflow graphs resolved at compile time" LANGUAGES CXX)

# For <weft/frozen.hpp>, which needs neither threads nor zlib.
add_library(weft_frozen INTERFACE)
add_library(weft::frozen ALIAS weft_frozen)
target_include_directories(weft_frozen INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(weft_frozen INTERFACE cxx_std_20)

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
include(cmake/Dependencies.cmake)
include(cmake/Mpi.cmake)

include(cmake/AddModel.cmake)
set_property(GLOBAL PROPERTY WEFT_IMPORTER "${PROJECT_SOURCE_DIR}/tools/weft-import")
set_property(GLOBAL PROPERTY WEFT_IMPORTER_PACKAGE "${PROJECT_SOURCE_DIR}/tools/weft_import")

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

include(cmake/Install.cmake)

option(WEFT_BUILD_TESTS "Build the tests (needs Catch2 and Python)" ON)
option(WEFT_BUILD_EXAMPLES "Build the examples" ON)
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" ON)
include(cmake/OwnTargets.cmake)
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
if(TARGET weft::mpi)
    include(cmake/MpiPrograms.cmake)
endif()
