# The programs that tools/fuzz and tools/check-formats build. No other build includes them, but their
# flags are in compile_commands.json, for clang-tidy.

# Makes the program `prefix`_NAME, in the build tree's root, of each NAME.cpp in `folder`. Further
# arguments go to both the compiler and the linker.
function(weft_add_tool_programs prefix folder)
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${prefix}_${name} EXCLUDE_FROM_ALL "${source}")
        target_link_libraries(${prefix}_${name} PRIVATE weft::weft)
        target_compile_options(${prefix}_${name} PRIVATE ${ARGN})
        target_link_options(${prefix}_${name} PRIVATE ${ARGN})
    endforeach()
endfunction()

weft_add_tool_programs(check tools/format_checks)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    weft_add_tool_programs(fuzz tests/fuzz -fsanitize=fuzzer)
endif()
