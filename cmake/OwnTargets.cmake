# How weft's own tests, examples and benchmarks are built. None of this reaches users of weft::weft.

option(WEFT_NATIVE "Build the tests and examples with -march=native" OFF)
option(WEFT_HEADER_ONLY "Build the tests and examples without weft::compiled" OFF)
option(WEFT_TEST_DEVICE "Build the tests for a GPU, as tools/check-gpu does" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20 CACHE STRING "The C++ standard")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
if(WEFT_NATIVE)
    add_compile_options(-march=native)
endif()
if(WEFT_SANITIZE)
    add_compile_options(
        -fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

# Makes a program of each file that matches `pattern`, named after the file and placed in the build
# tree's folder `group`. The target `group` builds them all; the variable `group` lists them.
# Further arguments name programs to leave out.
function(weft_add_programs group pattern)
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${group}/${pattern}")
    add_custom_target(${group})
    set(programs "")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        if(name IN_LIST ARGN)
            continue()
        endif()
        add_executable(${name} "${source}")
        target_link_libraries(${name} PRIVATE weft::weft)
        set_target_properties(${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${group}")
        add_dependencies(${group} ${name})
        list(APPEND programs ${name})
    endforeach()
    set(${group} ${programs} PARENT_SCOPE)
endfunction()
