# Each examples/*.cpp is one program. One with a tests/examples/NAME.txt is also a test, labelled
# `examples`, whose output must match that file. One that has a Coordinator is among the tests of
# threads as well.

weft_add_programs(examples *.cpp)

add_subdirectory(examples/c_library)
add_dependencies(examples c_library)
# It trains during the build, which takes a minute in a debug build with sanitizers.
target_compile_options(spiral_train PRIVATE $<$<CONFIG:Debug>:-O2>)
if(WEFT_SANITIZE)
    # The C compiler may be of another family, and the sanitizers' runtime is the C++ compiler's.
    target_compile_options(c_library PRIVATE -fno-sanitize=all)
    set_target_properties(c_library PROPERTIES LINKER_LANGUAGE CXX)
endif()

if(NOT WEFT_BUILD_TESTS)
    return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_custom_target(checked_examples)
file(GLOB outputs CONFIGURE_DEPENDS tests/examples/*.txt)
foreach(output IN LISTS outputs)
    cmake_path(GET output STEM name)
    add_test(NAME examples.${name} COMMAND Python3::Interpreter
        "${PROJECT_SOURCE_DIR}/tests/examples/run.py" $<TARGET_FILE:${name}> "${output}")
    set_tests_properties(examples.${name} PROPERTIES LABELS examples)
    # Some train a real model, which takes minutes in a debug build.
    target_compile_options(${name} PRIVATE $<$<CONFIG:Debug>:-O2>)
    add_dependencies(checked_examples ${name})

    get_target_property(source ${name} SOURCES)
    get_target_property(folder ${name} SOURCE_DIR)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    file(STRINGS "${source}" coordinators REGEX "weft::Coordinator")
    if(coordinators)
        set_property(TEST examples.${name} APPEND PROPERTY LABELS threads)
        add_dependencies(threads_tests ${name})
    endif()
endforeach()
