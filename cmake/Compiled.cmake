# weft::compiled: weft::weft, with the headers precompiled and with what depends on no graph compiled
# once. Nothing is built until a target links it, and then by that project's compiler.

# `folder` holds the sources, and `weft::weft` must exist.
function(weft_add_compiled folder)
    add_library(weft_runtime STATIC EXCLUDE_FROM_ALL
        "${folder}/files.cpp" "${folder}/runtime.cpp" "${folder}/training.cpp")
    target_link_libraries(weft_runtime PRIVATE weft::weft)
    set_target_properties(weft_runtime PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF
        EXPORT_COMPILE_COMMANDS OFF)
    # A project without a build type may give only its own targets -O3.
    target_compile_options(weft_runtime PRIVATE $<$<CONFIG:>:-O2>)

    # It is imported, so that a library that links it can still be exported.
    add_library(weft::compiled INTERFACE IMPORTED GLOBAL)
    target_link_libraries(weft::compiled INTERFACE weft_runtime weft::weft)
    target_sources(weft::compiled INTERFACE "${folder}/kernels.cpp")
    target_precompile_headers(weft::compiled INTERFACE
        "$<$<COMPILE_LANGUAGE:CXX>:${folder}/precompiled.hpp>")
endfunction()
