# A user's project, which tools/compare rebuilds. It links PROGRAM to LIBRARY of the checkout WEFT.

cmake_minimum_required(VERSION 3.21)
project(rebuilt LANGUAGES CXX)

add_subdirectory("${WEFT}" weft)
add_executable(program "${PROGRAM}")
target_link_libraries(program PRIVATE ${LIBRARY})
target_include_directories(program PRIVATE "${WEFT}/examples")
