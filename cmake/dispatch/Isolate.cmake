# The build step of weft_dispatch, in the folder of its settings.cmake.
#
# A linker keeps one copy of each inline function, whichever unit that was compiled for. So each
# unit's objects are linked into one, whose symbols are then made local. Its entry points, the
# functions that are not inline, get the unit's name as a suffix, and the dispatcher takes theirs.

cmake_minimum_required(VERSION 3.21...3.31)
include("${CMAKE_CURRENT_BINARY_DIR}/settings.cmake")

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

foreach(unit IN LISTS units)
    run("${ld}" --relocatable --force-group-allocation
        --script "${CMAKE_CURRENT_LIST_DIR}/unit.ld" -o ${unit}.joined ${objects_${unit}})
endforeach()

run("${readelf}" --wide --syms base.joined OUTPUT_FILE symbols.txt)
set(pattern " FUNC +GLOBAL +([A-Z]+) +[0-9]+ ([^ ]+)$")
file(STRINGS symbols.txt rows REGEX "${pattern}" ENCODING UTF-8)
if(NOT rows)
    message(FATAL_ERROR "The sources of weft_dispatch define no function that others could call")
endif()

# A unit's table starts with the bounds that unit.ld defines.
set(table weft_init_begin weft_init_end weft_fini_begin weft_fini_end)
set(assembly "")
set(takes_eigen 0)
foreach(row IN LISTS rows)
    string(REGEX MATCH "${pattern}" row "${row}")
    set(name "${CMAKE_MATCH_2}")
    if(NOT CMAKE_MATCH_1 STREQUAL DEFAULT)
        string(APPEND assembly "    .hidden ${name}\n")
    endif()
    if(name MATCHES "N5Eigen")
        set(takes_eigen 1)
    endif()
    list(LENGTH table position)
    string(APPEND assembly "    entry ${name}, ${position}\n")
    list(APPEND table "${name}")
endforeach()

set(choices "")
foreach(unit IN LISTS units)
    set(suffix .${id}_${unit})
    set(renames "")
    string(APPEND assembly "    table ${id}_${unit}\n")
    foreach(name IN LISTS table)
        string(APPEND renames "${name} ${name}${suffix}\n")
        string(APPEND assembly "    address ${name}${suffix}\n")
    endforeach()
    file(WRITE renames.txt "${renames}")

    # These hold no code. Types must compare equal between copies, and weights be stored once.
    run("${objcopy}" --redefine-syms=renames.txt --wildcard --keep-global-symbol=*${suffix}
        --keep-global-symbol=_ZT[IS]* --weaken-symbol=_ZT[IS]*
        --keep-global-symbol=weft_weights_* ${unit}.joined ${unit}.o)
    file(REMOVE ${unit}.joined)

    if(features_${unit})
        list(TRANSFORM features_${unit} REPLACE "(.+)" [[__builtin_cpu_supports("\1")]])
        list(JOIN features_${unit} " && " is_supported)
        string(APPEND choices "    extern const Unit ${unit} asm(\"${id}_${unit}\");\n"
            "    if (${is_supported}) chosen = &${unit};\n")
    endif()
endforeach()

file(READ "${CMAKE_CURRENT_LIST_DIR}/dispatcher.cpp.in" dispatcher)
string(CONFIGURE "${dispatcher}" dispatcher @ONLY)
file(WRITE dispatcher.cpp "${dispatcher}")
