# What weft needs from the machine on which it is used. The checkout and the installed package both
# search with this, so a package holds nothing of the machine that made it. A project's own targets
# come first.

cmake_policy(VERSION 3.21...3.31)

function(weft_import_headers target folder)
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE "${folder}")
endfunction()

# Defines Eigen3::Eigen if it can.
function(weft_find_eigen)
    if(NOT TARGET Eigen3::Eigen)
        # No version is asked for, because Eigen 5 does not answer a request for 3.4.
        find_package(Eigen3 QUIET CONFIG)
    endif()
    if(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
        message(FATAL_ERROR "weft needs Eigen 3.4 or later, but ${Eigen3_DIR} has "
            "${Eigen3_VERSION}. Name another with -DEigen3_DIR=FOLDER.")
    endif()
endfunction()

# Defines weft::hana if it can. Boost's headers often come without its package, and Hana alone does.
function(weft_find_hana)
    if(NOT TARGET Boost::hana AND NOT TARGET Boost::headers AND NOT WEFT_HANA_INCLUDE_DIR)
        find_package(Boost 1.74 QUIET CONFIG)
    endif()
    # Built from source, Boost has a target for each library, and its Boost::headers lacks them.
    foreach(target IN ITEMS Boost::hana Boost::headers)
        if(TARGET ${target})
            add_library(weft::hana INTERFACE IMPORTED)
            target_link_libraries(weft::hana INTERFACE ${target})
            return()
        endif()
    endforeach()
    find_path(WEFT_HANA_INCLUDE_DIR boost/hana/basic_tuple.hpp DOC "The folder that has boost/hana/")
    if(WEFT_HANA_INCLUDE_DIR)
        weft_import_headers(weft::hana "${WEFT_HANA_INCLUDE_DIR}")
    endif()
endfunction()

set(weft_how_to_get_eigen "Eigen 3.4 or later (on Debian, libeigen3-dev): install it, or name its \
prefix with -DCMAKE_PREFIX_PATH=FOLDER")
set(weft_how_to_get_hana "Boost.Hana, of Boost 1.74 or later (on Debian, libboost-dev): install it, \
or name the folder that has boost/hana/ with -DWEFT_HANA_INCLUDE_DIR=FOLDER")

# Defines weft::system: what weft::weft needs beyond weft::frozen.
function(weft_find_system)
    add_library(weft::system INTERFACE IMPORTED)
    find_package(Threads REQUIRED)
    target_link_libraries(weft::system INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
    if(APPLE OR WIN32)  # Elsewhere it is part of the C library.
        find_package(Iconv QUIET)
        target_link_libraries(weft::system INTERFACE $<TARGET_NAME_IF_EXISTS:Iconv::Iconv>)
    endif()

    if(WEFT_WITH_ZLIB OR NOT DEFINED WEFT_WITH_ZLIB)
        if(NOT TARGET ZLIB::ZLIB)
            find_package(ZLIB QUIET)
        endif()
        if(TARGET ZLIB::ZLIB)
            target_link_libraries(weft::system INTERFACE ZLIB::ZLIB)
            target_compile_definitions(weft::system INTERFACE WEFT_WITH_ZLIB)
        endif()
    endif()

    # Before version 20, libc++ keeps std::stop_token behind a flag.
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 20)
        include(CheckCXXSymbolExists)
        set(CMAKE_REQUIRED_QUIET ON)
        check_cxx_symbol_exists(_LIBCPP_VERSION version WEFT_USES_LIBCXX)
        if(WEFT_USES_LIBCXX)
            target_compile_options(weft::system INTERFACE
                $<$<COMPILE_LANGUAGE:CXX>:-fexperimental-library>)
        endif()
    endif()
endfunction()

# A macro, since its caller wants MPIEXEC_EXECUTABLE and the rest. Sets `weft_mpi_FOUND`.
macro(weft_find_mpi)
    set(weft_mpi_FOUND FALSE)
    if(WEFT_WITH_MPI OR NOT DEFINED WEFT_WITH_MPI)
        if(NOT TARGET MPI::MPI_CXX)
            find_package(MPI 3.0 QUIET COMPONENTS CXX)
        endif()
        # A failed search defines the target too. A project's own target comes without the variable.
        if(TARGET MPI::MPI_CXX AND (MPI_CXX_FOUND OR NOT DEFINED MPI_CXX_FOUND))
            set(weft_mpi_FOUND TRUE)
        endif()
    endif()
endmacro()
