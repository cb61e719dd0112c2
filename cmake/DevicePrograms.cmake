# What tools/check-gpu builds beside the tests, in a tree with WEFT_TEST_DEVICE.

# The kernels are the device's, but these two are timed, or also train on the CPU.
add_executable(gpu_steps benchmarks/gpu/steps.cpp)
target_link_libraries(gpu_steps PRIVATE weft::weft)
set_target_properties(gpu_steps PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_compile_options(gpu_steps PRIVATE -O2)
target_compile_options(fashion_mnist PRIVATE -O1)

find_path(WEFT_CUDA_HEADERS cuda.h HINTS /usr/local/cuda/include DOC "The CUDA toolkit's headers")
if(WEFT_CUDA_HEADERS)
    target_include_directories(gpu_test SYSTEM PRIVATE "${WEFT_CUDA_HEADERS}")

    # One library, which is loaded under the names of NVIDIA's three.
    add_library(fake_cuda MODULE tests/gpu/fake_cuda.cpp)
    target_link_libraries(fake_cuda PRIVATE weft::weft)
    target_include_directories(fake_cuda SYSTEM PRIVATE "${WEFT_CUDA_HEADERS}")
    set_target_properties(fake_cuda PROPERTIES
        CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
    add_dependencies(gpu_test fake_cuda)
endif()
