# weft_add_library(target source... [NAME name])
# weft_add_python_package(target source... [NAME name] [WEIGHTS checkpoint])
#
# A model as a C library, or as a Python package. One of the sources defines weft::library::create,
# and all are compiled by weft_dispatch. The name is the target's by default. docs/shipping.md
# describes both.

include_guard(GLOBAL)
# The functions keep these policies, whichever the calling project has.
cmake_policy(VERSION 3.21...3.31)

# Sets `name`, `bindings` and the given_ variables.
macro(weft_parse_binding function keywords)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "${keywords}" "")
    set(name ${target})
    if(DEFINED given_NAME)
        set(name "${given_NAME}")
    endif()
    if(NOT name MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
        message(FATAL_ERROR "${function}: '${name}' is no identifier; give another with NAME")
    endif()
    if(NOT DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "${function} takes a target, its sources, and a value for each option")
    endif()
    get_property(bindings GLOBAL PROPERTY WEFT_BINDINGS)
endmacro()

function(weft_compile_binding target)
    find_package(Threads REQUIRED)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES weft::frozen Threads::Threads)
    set_target_properties(${target} PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    weft_dispatch(${target} ${ARGN})
endfunction()

# Hidden visibility alone leaves the standard library's templates exported.
function(weft_export_only target pattern)
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR MINGW)
        set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
        file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${pattern}; local: *; };\n")
        target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
    elseif(APPLE)
        target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_${pattern}")
    endif()
endfunction()

function(weft_add_library target)
    weft_parse_binding(weft_add_library NAME)
    set(header "${CMAKE_CURRENT_BINARY_DIR}/${name}.h")
    configure_file("${bindings}/c/model.h.in" "${header}" @ONLY)

    add_library(${target} SHARED "${bindings}/c/library.cpp")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PUBLIC_HEADER "${header}")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>")
    target_compile_definitions(${target} PRIVATE WEFT_NAME=${name} "WEFT_HEADER=\"${name}.h\"")
    weft_export_only(${target} "${name}_*")
    weft_compile_binding(${target} ${given_UNPARSED_ARGUMENTS})
endfunction()

function(weft_add_python_package target)
    weft_parse_binding(weft_add_python_package "NAME;WEIGHTS")
    find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
        OUTPUT_VARIABLE hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind 2.4 REQUIRED CONFIG HINTS "${hint}")

    # Its own domain keeps it apart from other packages that weft has made.
    nanobind_add_module(${target} NB_DOMAIN ${name} NOMINSIZE NB_SUPPRESS_WARNINGS
        "${bindings}/python/module.cpp")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME _native)
    weft_export_only(${target} PyInit__native)
    weft_compile_binding(${target} ${given_UNPARSED_ARGUMENTS})

    install(TARGETS ${target} LIBRARY DESTINATION ${name})
    install(FILES "${bindings}/python/__init__.py" "${bindings}/python/_native.pyi"
        "${bindings}/python/py.typed" DESTINATION ${name})
    if(DEFINED given_WEIGHTS)
        install(FILES "${given_WEIGHTS}" DESTINATION ${name} RENAME model.safetensors)
    endif()
endfunction()
