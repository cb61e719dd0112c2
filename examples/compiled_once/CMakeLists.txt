# A project of its own, for an installed weft: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX

cmake_minimum_required(VERSION 3.21)
project(compiled_once LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)

# PRIVATE keeps weft, Eigen and Hana from the library's users.
add_library(regressor regressor.cpp)
target_link_libraries(regressor PRIVATE weft::weft)
target_compile_features(regressor PUBLIC cxx_std_20)

add_executable(compiled_once main.cpp)
target_link_libraries(compiled_once PRIVATE regressor)
