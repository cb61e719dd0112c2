# weft_dispatch(target source...)
#
# Compiles the sources with the target's own flags, and again for each vector unit in WEFT_UNITS.
# The program chooses the best copy when it starts. docs/shipping.md has the rules.

include_guard(GLOBAL)
# The functions keep these policies, whichever the calling project has.
cmake_policy(VERSION 3.21...3.31)

set(WEFT_UNITS "avx2;avx512_vnni" CACHE STRING
    "The vector units for weft_dispatch, among avx2, avx_vnni, avx512 and avx512_vnni")

# Sets `units` to those that are wanted and possible, worst first, and features_UNIT for each.
macro(weft_choose_units)
    set(features_avx2 avx2 fma bmi bmi2)
    set(features_avx_vnni ${features_avx2} avxvnni)
    set(features_avx512 ${features_avx2} avx512f avx512bw avx512dq avx512vl)
    set(features_avx512_vnni ${features_avx512} avx512vnni)
    set(known avx2 avx_vnni avx512 avx512_vnni)
    foreach(unit IN LISTS WEFT_UNITS)
        if(NOT unit IN_LIST known)
            message(FATAL_ERROR "WEFT_UNITS has '${unit}', but the units are ${known}")
        endif()
    endforeach()

    set(units "")
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_SIZEOF_VOID_P EQUAL 8
        AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
        foreach(unit IN LISTS known)
            if(unit IN_LIST WEFT_UNITS)
                list(APPEND units ${unit})
            endif()
        endforeach()
    endif()
endmacro()

# Sets `result` to the path of the GNU tool that goes with the compiler.
function(weft_find_binutil result name)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-prog-name=${name}
        OUTPUT_VARIABLE named OUTPUT_STRIP_TRAILING_WHITESPACE)
    find_program(${result} NAMES "${named}" ${name} DOC "GNU ${name}, for weft_dispatch")
    mark_as_advanced(${result})
    if(NOT ${result})
        message(FATAL_ERROR "weft_dispatch needs ${name} from GNU binutils. Install that, name it "
            "with -D${result}=PATH, or build for one kind of CPU with -DWEFT_UNITS=.")
    endif()
endfunction()

# Runs at the end of the directory, when the target has all its settings.
function(weft_compile_like target copy)
    foreach(property IN ITEMS
            CXX_STANDARD CXX_EXTENSIONS CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN COMPILE_FLAGS)
        get_property(is_set TARGET ${target} PROPERTY ${property} SET)
        if(is_set)
            get_property(value TARGET ${target} PROPERTY ${property})
            set_property(TARGET ${copy} PROPERTY ${property} "${value}")
        endif()
    endforeach()
    foreach(property IN ITEMS
            INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS)
        get_property(own TARGET ${copy} PROPERTY ${property})
        set_property(TARGET ${copy} PROPERTY ${property}
            "$<TARGET_PROPERTY:${target},${property}>" ${own})
    endforeach()
    # These tell which folders are the system's, and what must be built first.
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    set_property(TARGET ${copy} PROPERTY LINK_LIBRARIES ${libraries})
    get_property(dependencies TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
    if(dependencies)
        add_dependencies(${copy} ${dependencies})
    endif()
endfunction()

function(weft_dispatch target)
    if(NOT TARGET "${target}" OR ARGC LESS 2)
        message(FATAL_ERROR "weft_dispatch takes a target that exists, and then its sources")
    endif()
    weft_choose_units()
    if(NOT units)
        target_sources(${target} PRIVATE ${ARGN})
        return()
    endif()
    weft_find_binutil(WEFT_LD ld.bfd)
    weft_find_binutil(WEFT_OBJCOPY objcopy)
    weft_find_binutil(WEFT_READELF readelf)

    string(MD5 digest "${target};${ARGN}")
    string(SUBSTRING "weft_${digest}" 0 13 id)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_${id}/$<CONFIG>")
    set(settings "")
    set(inputs "")
    set(outputs "${folder}/dispatcher.cpp")
    foreach(unit IN ITEMS base ${units})
        set(copy ${target}_${unit}_${id})
        add_library(${copy} OBJECT EXCLUDE_FROM_ALL ${ARGN})
        set_target_properties(${copy} PROPERTIES
            POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
        # Neither the symbols of link-time optimisation nor GCC's unique ones can be made local.
        target_compile_options(${copy} PRIVATE -fno-lto -fno-semantic-interposition
            $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
        if(NOT unit STREQUAL base)
            list(TRANSFORM features_${unit} PREPEND -m OUTPUT_VARIABLE flags)
            # Every CPU with AVX2 has F16C, for which older compilers cannot test.
            target_compile_options(${copy} PRIVATE ${flags} -mf16c)
            target_compile_definitions(${copy} PRIVATE WEFT_WIDER_COPY)
        endif()
        cmake_language(EVAL CODE "cmake_language(DEFER CALL weft_compile_like ${target} ${copy})")

        string(APPEND settings "set(features_${unit} ${features_${unit}})\n"
            "set(objects_${unit} [==[$<TARGET_OBJECTS:${copy}>]==])\n")
        list(APPEND inputs ${copy} $<TARGET_OBJECTS:${copy}>)
        list(APPEND outputs "${folder}/${unit}.o")
    endforeach()
    file(GENERATE OUTPUT "${folder}/settings.cmake" CONTENT "set(id ${id})
set(units base ${units})
set(ld [==[${WEFT_LD}]==])
set(objcopy [==[${WEFT_OBJCOPY}]==])
set(readelf [==[${WEFT_READELF}]==])
${settings}")

    set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dispatch")
    add_custom_command(OUTPUT ${outputs}
        COMMAND "${CMAKE_COMMAND}" -P "${scripts}/Isolate.cmake"
        WORKING_DIRECTORY "${folder}"
        DEPENDS ${inputs} "${folder}/settings.cmake" "${scripts}/Isolate.cmake"
            "${scripts}/dispatcher.cpp.in" "${scripts}/unit.ld"
        COMMENT "Isolating each vector unit's copy of ${target}"
        VERBATIM)
    target_sources(${target} PRIVATE ${outputs})

    # Link-time optimisation would not see the symbols that the dispatcher's assembly defines.
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "${CMAKE_BUILD_TYPE}")
        string(REPLACE "$<CONFIG>" "${configuration}" dispatcher "${folder}/dispatcher.cpp")
        set_source_files_properties("${dispatcher}" PROPERTIES COMPILE_OPTIONS -fno-lto
            SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
    endforeach()
endfunction()
