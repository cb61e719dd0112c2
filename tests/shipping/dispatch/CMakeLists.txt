cmake_minimum_required(VERSION 3.21)
project(dispatch LANGUAGES CXX)
include("${WEFT}/cmake/Dispatch.cmake")
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

# The dispatched objects come first, where a linker would prefer their inline functions.
add_executable(with_objects)
weft_dispatch(with_objects inside.cpp)
target_sources(with_objects PRIVATE outside.cpp)
target_compile_features(with_objects PRIVATE cxx_std_20)

foreach(kind IN ITEMS static shared)
    string(TOUPPER ${kind} type)
    add_library(${kind} ${type})
    weft_dispatch(${kind} inside.cpp)
    target_compile_features(${kind} PUBLIC cxx_std_20)
    add_executable(with_${kind} outside.cpp)
    target_link_libraries(with_${kind} PRIVATE ${kind})
endforeach()
