# The smoke test as a user's project. tools/portability builds it.

cmake_minimum_required(VERSION 3.21)
project(smoke LANGUAGES CXX)

add_subdirectory(../.. weft)

add_executable(smoke smoke.cpp)
target_link_libraries(smoke PRIVATE weft::weft)
target_compile_options(smoke PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
