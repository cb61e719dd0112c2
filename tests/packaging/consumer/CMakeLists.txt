# A user's project, which takes weft from CHECKOUT, from REPOSITORY, or else as a package.

cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()

if(CHECKOUT)
    add_subdirectory("${CHECKOUT}" weft)
elseif(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(weft GIT_REPOSITORY "${REPOSITORY}" GIT_TAG release)
    FetchContent_MakeAvailable(weft)
else()
    find_package(weft 0.1 REQUIRED ${COMPONENTS})
    # Several parts of a project may ask for it, and one may have been written for an older release.
    find_package(weft 0.0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
set(LIBRARY weft::weft CACHE STRING "The target to link")
target_link_libraries(consumer PRIVATE ${LIBRARY})

if(TARGET weft::mpi)
    add_executable(with_mpi EXCLUDE_FROM_ALL main.cpp)
    target_link_libraries(with_mpi PRIVATE weft::mpi)
endif()
