# The example, the benchmark and the tests that need MPI.

# Makes the program `name` in the build tree's folder `group`.
function(weft_add_mpi_program name group source)
    add_executable(${name} "${PROJECT_SOURCE_DIR}/${group}/mpi/${source}")
    target_link_libraries(${name} PRIVATE weft::mpi)
    set_target_properties(${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${group}")
endfunction()

if(WEFT_BUILD_EXAMPLES)
    weft_add_mpi_program(fashion_mnist_mpi examples fashion_mnist.cpp)
    add_dependencies(examples fashion_mnist_mpi)
endif()

if(WEFT_BUILD_BENCHMARKS)
    weft_add_mpi_program(mpi_scaling_benchmark benchmarks scaling.cpp)
    target_link_libraries(mpi_scaling_benchmark PRIVATE benchmark::benchmark)
    target_compile_options(mpi_scaling_benchmark PRIVATE -O3 -march=${WEFT_BENCHMARK_MARCH})
endif()

# The target `mpi_tests` exists only if they can run. The sanitizers would report MPI's own leaks.
if(WEFT_BUILD_TESTS AND MPIEXEC_EXECUTABLE AND NOT WEFT_SANITIZE)
    weft_add_mpi_program(mpi_test tests mpi_test.cpp)
    target_link_libraries(mpi_test PRIVATE weft_test_main)
    # Its models are tiny, so optimising would cost far more time than it saves.
    target_compile_options(mpi_test PRIVATE -O0)

    set(programs $<TARGET_FILE:mpi_test>)
    add_custom_target(mpi_tests)
    add_dependencies(mpi_tests mpi_test)
    if(WEFT_BUILD_EXAMPLES)
        list(APPEND programs $<TARGET_FILE:fashion_mnist_mpi>)
        add_dependencies(mpi_tests fashion_mnist_mpi)
    endif()

    add_test(NAME mpi
        COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tests/mpi/run.py" ${programs})
    set_tests_properties(mpi PROPERTIES
        LABELS mpi ENVIRONMENT "WEFT_MPIEXEC=${MPIEXEC_EXECUTABLE}")
    add_dependencies(tests mpi_tests)
endif()
