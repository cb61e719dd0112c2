# Finds what the targets need, and downloads Eigen and Hana if they are missing.

include("${CMAKE_CURRENT_LIST_DIR}/FindDependencies.cmake")

# The versions that tools/portability tries. The hashes are those of conda-forge's recipes for
# eigen 5.0.1 and libboost-headers 1.91.0.
set(WEFT_EIGEN_URL https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
    CACHE STRING "Where Eigen is downloaded from, if it is missing")
set(WEFT_EIGEN_SHA256 e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec
    CACHE STRING "The hash of that archive")
set(WEFT_BOOST_URL https://archives.boost.io/release/1.91.0/source/boost_1_91_0.tar.bz2
    CACHE STRING "Where Boost is downloaded from, if Hana is missing")
set(WEFT_BOOST_SHA256 de5e6b0e4913395c6bdfa90537febd9028ea4c0735d2cdb0cd9b45d5f51264f5
    CACHE STRING "The hash of that archive")
mark_as_advanced(WEFT_EIGEN_URL WEFT_EIGEN_SHA256 WEFT_BOOST_URL WEFT_BOOST_SHA256)

# Makes `target` of the folder `headers` in an archive. Unlike FetchContent, this unpacks only that,
# which is a hundredth of Boost, and after a failure it can say what is `wanted`.
function(weft_fetch_headers target url sha256 headers wanted)
    string(TOLOWER "${sha256}" sha256)
    set(folder "${PROJECT_BINARY_DIR}/dependencies/${sha256}")
    if(NOT EXISTS "${folder}/include")
        if(NOT WEFT_FETCH_DEPENDENCIES OR FETCHCONTENT_FULLY_DISCONNECTED)
            message(FATAL_ERROR "weft needs ${wanted}.")
        endif()
        message(STATUS "weft: downloading ${url}")
        file(REMOVE_RECURSE "${folder}")
        file(DOWNLOAD "${url}" "${folder}/archive" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
        list(POP_FRONT status code)
        if(NOT code EQUAL 0)
            message(FATAL_ERROR "weft needs ${wanted}. Downloading ${url} failed: ${status}")
        endif()
        file(SHA256 "${folder}/archive" found)
        if(NOT found STREQUAL sha256)
            message(FATAL_ERROR
                "weft needs ${wanted}. The SHA-256 of ${url} is ${found}, not ${sha256}.")
        endif()
        # The pattern also takes unsupported/Eigen, which has the FFT.
        file(ARCHIVE_EXTRACT INPUT "${folder}/archive" DESTINATION "${folder}/unpacked"
            PATTERNS "*/${headers}/*")
        file(GLOB unpacked "${folder}/unpacked/*/${headers}")
        string(REGEX REPLACE "/${headers}$" "" top "${unpacked}")
        # This comes last, so that an interrupted run starts anew.
        file(RENAME "${top}" "${folder}/include")
        file(REMOVE_RECURSE "${folder}/archive" "${folder}/unpacked")
    endif()
    weft_import_headers(${target} "${folder}/include")
endfunction()

weft_find_eigen()
if(NOT TARGET Eigen3::Eigen)
    weft_fetch_headers(Eigen3::Eigen "${WEFT_EIGEN_URL}" "${WEFT_EIGEN_SHA256}" Eigen
        "${weft_how_to_get_eigen}")
endif()
weft_find_hana()
if(NOT TARGET weft::hana)
    weft_fetch_headers(weft::hana "${WEFT_BOOST_URL}" "${WEFT_BOOST_SHA256}" boost/hana
        "${weft_how_to_get_hana}")
endif()
weft_find_system()
weft_find_mpi()

target_link_libraries(weft_frozen INTERFACE Eigen3::Eigen weft::hana)
target_link_libraries(weft INTERFACE weft::system)
target_link_libraries(weft_mpi INTERFACE MPI::MPI_CXX)
if(weft_mpi_FOUND)
    add_library(weft::mpi ALIAS weft_mpi)
endif()
