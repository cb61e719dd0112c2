# Each tests/*_test.cpp is one program and one test. Those named *threads_test.cpp also carry the
# label `threads`, and the target `threads_tests` builds only them, for ThreadSanitizer.

find_package(Catch2 REQUIRED CONFIG)

add_library(weft_test_main OBJECT tests/support/main.cpp)
target_link_libraries(weft_test_main PUBLIC Catch2::Catch2)
# Optimising Catch2 would take half a minute in each build tree.
target_compile_options(weft_test_main PRIVATE -O0)
target_include_directories(weft_test_main PUBLIC tests)
if(WEFT_TEST_DEVICE)
    # These programs may be taken to another machine, and are run from the checkout's root.
    target_compile_definitions(weft_test_main PUBLIC WEFT_TEST_DEVICE WEFT_TEST_DATA="tests/data")
else()
    target_compile_definitions(weft_test_main
        PUBLIC WEFT_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
endif()

# Parsing weft and Catch2 once saves each test several seconds. GCC then loses the pragma that keeps
# its -Wshadow out of templates; Clang, the demo and the compile-error tests still check that.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(weft_test_headers OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
target_link_libraries(weft_test_headers PUBLIC weft_test_main weft::weft)
target_compile_options(weft_test_headers PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-shadow>)
target_precompile_headers(weft_test_headers PRIVATE <weft/weft.hpp> tests/support/catch.hpp)
if(WEFT_TEST_DEVICE)
    target_precompile_headers(weft_test_headers PRIVATE <weft/gpu.hpp>)
endif()
if(NOT WEFT_HEADER_ONLY)
    # The parts of weft::compiled. Linked as a whole, it would parse weft again for each program.
    add_library(weft_test_kernels STATIC compiled/kernels.cpp)
    target_link_libraries(weft_test_kernels PRIVATE weft::weft)
    target_link_libraries(weft_test_headers PUBLIC weft_test_kernels weft_runtime)
    target_precompile_headers(weft_test_headers PRIVATE compiled/precompiled.hpp)
endif()

weft_add_programs(tests *_test.cpp gpu_test)
add_custom_target(threads_tests)
foreach(name IN LISTS tests)
    target_link_libraries(${name} PRIVATE weft_test_main)
    if(name STREQUAL kernels_test)
        # It sweeps many sizes, which takes minutes in a debug build.
        target_compile_options(${name} PRIVATE $<$<CONFIG:Debug>:-O1>)
    else()
        target_link_libraries(${name} PRIVATE weft_test_headers)
        target_precompile_headers(${name} REUSE_FROM weft_test_headers)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    if(name MATCHES "threads_test$")
        set_tests_properties(${name} PROPERTIES LABELS threads)
        add_dependencies(threads_tests ${name})
    endif()
endforeach()

# It needs a device, so it is built only when it is named, and is no test of CTest's.
add_executable(gpu_test EXCLUDE_FROM_ALL tests/gpu_test.cpp)
target_link_libraries(gpu_test PRIVATE weft_test_main weft_test_headers)
target_precompile_headers(gpu_test REUSE_FROM weft_test_headers)
set_target_properties(gpu_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# One file that includes every header, so that the compiler and clang-tidy also see those that no
# test includes.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" include/*.hpp)
if(NOT TARGET weft::mpi)
    list(FILTER headers EXCLUDE REGEX "^weft/mpi[/.]")
endif()
list(TRANSFORM headers REPLACE "(.+)" "#include <\\1>\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_library(weft_all_headers OBJECT "${PROJECT_BINARY_DIR}/all_headers.cpp")
target_link_libraries(weft_all_headers PRIVATE weft::weft $<TARGET_NAME_IF_EXISTS:weft::mpi>)
add_dependencies(tests weft_all_headers)

# The logic of tools/compare, which needs none of its peers.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME comparison
    COMMAND Python3::Interpreter -B -m unittest discover -s "${PROJECT_SOURCE_DIR}/tests/comparison"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tools")
