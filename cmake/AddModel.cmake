# weft_add_model(target MODEL.onnx [EMBED] [NAMESPACE name] [ROWS n] [DIMS name=size...]
#                [BATCH name...] [WEIGHTS format])
#
# Imports the model while building, and again whenever it or its external data changes. A new target
# becomes the model's program, for every CPU. An existing one gets model.hpp on its include path.
# Either way, the target's property WEFT_WEIGHTS lists the checkpoint. docs/onnx.md has the options.

include_guard(GLOBAL)
# The functions keep these policies, whichever the calling project has.
cmake_policy(VERSION 3.21...3.31)

# Sets WEFT_PYTHON, unless the user has, to the first Python that can run the importer.
function(weft_find_python_with_onnx importer)
    if(WEFT_PYTHON)
        return()
    endif()
    find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
    find_program(on_path NAMES python3 python NO_CACHE)
    foreach(python IN ITEMS "${Python3_EXECUTABLE}" "${on_path}")
        if(python)
            execute_process(COMMAND "${python}" "${importer}" --help
                RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
            if(status EQUAL 0)
                set(WEFT_PYTHON "${python}" CACHE FILEPATH "A Python with the onnx package" FORCE)
                return()
            endif()
        endif()
    endforeach()
    message(FATAL_ERROR "weft_add_model needs Python 3 with the package onnx 1.19 or later. "
        "Install that, or name such a Python with -DWEFT_PYTHON=PATH.")
endfunction()

function(weft_add_model target model)
    cmake_parse_arguments(PARSE_ARGV 2 given "EMBED" "NAMESPACE;ROWS;WEIGHTS" "DIMS;BATCH")
    if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "weft_add_model takes a target, a model, and then EMBED, "
            "NAMESPACE name, ROWS n, WEIGHTS format, DIMS name=size... or BATCH name..., but it was given: ${ARGN}")
    endif()
    get_property(importer GLOBAL PROPERTY WEFT_IMPORTER)
    weft_find_python_with_onnx("${importer}")
    get_property(package GLOBAL PROPERTY WEFT_IMPORTER_PACKAGE)
    file(GLOB_RECURSE modules "${package}/*.py")
    cmake_path(ABSOLUTE_PATH model BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" NORMALIZE)

    if(NOT DEFINED given_NAMESPACE)
        set(given_NAMESPACE model)
    endif()
    string(MAKE_C_IDENTIFIER "${given_NAMESPACE}" name)
    set(folders "${CMAKE_CURRENT_BINARY_DIR}/${target}_onnx")
    set(folder "${folders}/${name}")

    list(TRANSFORM given_DIMS PREPEND "--dim=")
    list(TRANSFORM given_BATCH PREPEND "--batch=")
    list(TRANSFORM given_ROWS PREPEND "--rows=")
    list(TRANSFORM given_WEIGHTS PREPEND "--weights=")
    set(options "--namespace=${given_NAMESPACE}" ${given_DIMS} ${given_BATCH} ${given_ROWS}
        ${given_WEIGHTS})
    set(weights "${folder}/model.safetensors")
    if(given_EMBED)
        list(APPEND options --embed)
        set(weights "${folder}/weights.hpp")
    endif()

    add_custom_command(
        OUTPUT "${folder}/model.hpp" "${folder}/main.cpp" "${weights}"
        COMMAND "${WEFT_PYTHON}" "${importer}" "${model}" -o "${folder}" --depfile ${options}
        DEPENDS "${model}" "${importer}" ${modules}
        DEPFILE "${folder}/model.d"
        COMMENT "Importing the model of ${target}"
        VERBATIM)
    add_custom_target(${target}_${name}_import DEPENDS "${folder}/model.hpp")

    if(NOT TARGET ${target})
        add_executable(${target})
        weft_dispatch(${target} "${folder}/main.cpp")
        find_package(Threads REQUIRED)
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Threads::Threads)
        if(NOT given_EMBED)
            add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E copy
                "${weights}" "$<TARGET_FILE_DIR:${target}>/${target}.safetensors")
        endif()
    endif()
    add_dependencies(${target} ${target}_${name}_import)
    target_include_directories(${target} PRIVATE "${folder}" "${folders}")
    # As a property, this goes with either form of the user's own target_link_libraries.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES weft::frozen)
    if(NOT given_EMBED)
        set_property(TARGET ${target} APPEND PROPERTY WEFT_WEIGHTS "${weights}")
    endif()
endfunction()
