# A project of its own, which builds what export.py wrote into a program that needs no other file:
#
#   python3 export.py && cmake -B build && cmake --build build
#   build/spiral points.npy -o results

cmake_minimum_required(VERSION 3.21...3.31)
project(spiral LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

# With weft installed, write find_package(weft REQUIRED).
add_subdirectory(../.. weft)

weft_add_model(spiral spiral.onnx EMBED)
