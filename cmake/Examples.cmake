# Each examples/*.cpp is one program. One with a tests/examples/NAME.txt is also a test, labelled
# `examples`, whose output must match that file.

weft_add_programs(examples *.cpp)

if(NOT WEFT_HEADER_ONLY)
    target_link_libraries(fashion_mnist PRIVATE weft::compiled)
endif()

add_subdirectory(examples/c_library)
add_dependencies(examples c_library)
if(WEFT_SANITIZE)
    # The C compiler may be of another family, and the sanitizers' runtime is the C++ compiler's.
    target_compile_options(c_library PRIVATE -fno-sanitize=all)
    set_target_properties(c_library PROPERTIES LINKER_LANGUAGE CXX)
endif()
# These train a real model, which takes minutes in a debug build.
foreach(name IN ITEMS spiral_train train_and_serve)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Debug>:-O2>)
endforeach()

find_library(WEFT_SNDFILE sndfile DOC "libsndfile, for the example amplifier")
if(WEFT_SNDFILE)
    add_executable(amplifier EXCLUDE_FROM_ALL examples/amplifier/amplifier.cpp)
    target_link_libraries(amplifier PRIVATE weft::weft "${WEFT_SNDFILE}")
    set_target_properties(amplifier PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
    add_dependencies(examples amplifier)
endif()

if(NOT WEFT_BUILD_TESTS)
    return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_custom_target(checked_examples)
# These are slow to compile, so they have the label `models`, and a target of their own.
add_custom_target(checked_models)
set(models audio_effect cart_pole char_transformer curve_fit dqn physics_fit sequence_classifier)
file(GLOB outputs CONFIGURE_DEPENDS tests/examples/*.txt)
foreach(output IN LISTS outputs)
    cmake_path(GET output STEM name)
    add_test(NAME examples.${name} COMMAND Python3::Interpreter
        "${PROJECT_SOURCE_DIR}/tests/examples/run.py" $<TARGET_FILE:${name}> "${output}")
    set_tests_properties(examples.${name} PROPERTIES LABELS examples)
    if(name IN_LIST models)
        set_property(TEST examples.${name} APPEND PROPERTY LABELS models)
        add_dependencies(checked_models ${name})
    else()
        add_dependencies(checked_examples ${name})
    endif()
    if(name IN_LIST examples AND NOT name MATCHES "^(fit_line|train_and_serve)$")
        target_link_libraries(${name} PRIVATE weft_test_headers)
        target_precompile_headers(${name} REUSE_FROM weft_test_headers)
    endif()
endforeach()

if(WEFT_SNDFILE)
    add_test(NAME examples.amplifier COMMAND Python3::Interpreter
        "${PROJECT_SOURCE_DIR}/tests/examples/test_amplifier.py" $<TARGET_FILE:amplifier>)
    set_tests_properties(examples.amplifier PROPERTIES LABELS "examples;models")
    add_dependencies(checked_models amplifier)
endif()

foreach(name IN ITEMS coordinator critical_section producer_thread queue_runner)
    set_property(TEST examples.${name} APPEND PROPERTY LABELS threads)
    add_dependencies(threads_tests ${name})
endforeach()

# A whole epoch takes minutes under ThreadSanitizer.
add_test(NAME examples.train_and_serve_briefly
    COMMAND train_and_serve /usr/share/datasets/fashion-mnist 24)
set_tests_properties(examples.train_and_serve_briefly PROPERTIES LABELS "examples;threads")
add_dependencies(threads_tests train_and_serve)
