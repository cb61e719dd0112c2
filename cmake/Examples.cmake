# Each examples/*.cpp is one program. One with a tests/examples/NAME.txt is also a test, labelled
# `examples`, whose output must match that file. One that has a Coordinator is among the tests of
# threads as well.

weft_add_programs(examples *.cpp)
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

    get_target_property(sources ${name} SOURCES)
    list(GET sources 0 source)
    file(STRINGS "${source}" coordinators REGEX "weft::Coordinator")
    if(coordinators)
        set_property(TEST examples.${name} APPEND PROPERTY LABELS threads)
        add_dependencies(threads_tests ${name})
    endif()
endforeach()
