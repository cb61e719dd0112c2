# Each tests/compile_errors/*.cpp is one test, labelled `compile_errors`. The runner describes them.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS tests/compile_errors/*.cpp)
set(runner Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/compile_errors/run.py")

# Never built: it puts the files' flags into compile_commands.json, for the runner and clang-tidy.
add_library(weft_compile_errors OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(weft_compile_errors PRIVATE weft::weft)

list(GET sources 0 any_source)
add_test(NAME compile_errors.precompile
    COMMAND ${runner} --precompile "${PROJECT_BINARY_DIR}" "${any_source}")
set_tests_properties(compile_errors.precompile PROPERTIES
    FIXTURES_SETUP precompiled_weft LABELS compile_errors)

foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_test(NAME compile_errors.${name} COMMAND ${runner} "${PROJECT_BINARY_DIR}" "${source}")
    set_tests_properties(compile_errors.${name} PROPERTIES
        FIXTURES_REQUIRED precompiled_weft LABELS compile_errors)
endforeach()
